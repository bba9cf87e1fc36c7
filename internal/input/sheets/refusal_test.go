package sheets

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestRefusalsSayWhatToDo(t *testing.T) {
	book := write(t, XLSX, []string{"sku"})
	for _, c := range []struct {
		name, file string
		o          Options
		want       string
	}{
		{"empty", "", Options{}, "empty"},
		{"blank", "\n,,\n", Options{Delimiter: "comma"}, "empty"},
		{"open quote", "sku,name\nA,x\nB,\"y\nC,z", Options{}, "Row 3, column B"},
		{"quote that swallows a row", "sku,name\nA,\"x\nB,\"y\"", Options{}, "Row 2, column B"},
		{"bad UTF-8", "\ufeffsku\nA\n\xe9", Options{}, "Row 3"},
		{"UTF-32", "\xff\xfe\x00\x00a\x00\x00\x00", Options{}, "UTF-32"},
		{"xls", "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + strings.Repeat("\x00", 600), Options{}, ".xls"},
		{"encrypted", saved(t, excelize.NewFile(), excelize.Options{Password: "x"}), Options{}, "remove the password"},
		{"ods", zipOf(t, map[string]string{"content.xml": ""}), Options{}, ".ods"},
		{"zip", zipOf(t, map[string]string{"a.csv": "a"}), Options{}, "not a CSV file"},
		{"pdf", "%PDF-1.7", Options{}, "not a CSV file"},
		{"web page", "\n<html><table>", Options{}, "web page"},
		{"cut workbook", book[:len(book)/2], Options{}, "damaged"},
		{"cut worksheet", bookOf(t, headerRowXML+"<row><c><v>1", ""), Options{}, "damaged"},
		{"rows out of order", bookOf(t, `<row r="5"><c><v>1</v></c></row><row r="2"/>`, ""), Options{}, "damaged"},
		{"missing string", bookOf(t, `<row><c t="s"><v>0</v></c></row>`, ""), Options{}, "damaged"},
		{"no such worksheet", book, Options{Worksheet: "May"}, "Choose one of: Sheet1"},
		{"empty header row", "a\n\nb", Options{HeaderRow: 2}, "Row 2 is empty"},
		{"bad option", "a", Options{Encoding: "ebcdic"}, "encoding"},
		{"columns", strings.Repeat("a,", MaxColumns+1), Options{Delimiter: "comma"}, "2,000 columns"},
		{"columns, with no delimiter chosen", strings.Repeat("sku,", MaxColumns+50) + "\nA", Options{}, "2,000 columns"},
		{"columns below a title", "Stock\n" + strings.Repeat("sku;", MaxColumns+50), Options{}, "2,000 columns"},
		{"workbook columns", bookOf(t, `<row><c r="XFD1"><v>1</v></c></row>`, ""), Options{}, "2,000 columns"},
		{"cell", strings.Repeat("x", MaxCellSize+1), Options{Encoding: "utf-8", Delimiter: "comma"}, "cell of more than 1 MB"},
		{"workbook cell", bookOf(t, "", "<si><t>"+strings.Repeat("x", MaxCellSize+1)+"</t></si>"), Options{}, "cell of more than 1 MB"},
		{"row", strings.Repeat(strings.Repeat("x", MaxCellSize)+",", 4), Options{Encoding: "utf-8", Delimiter: "comma"}, "more than 4 MB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			_, _, err := readAll(c.file, c.o, knowsProducts)
			wantRefusal(t, err, c.want)
		})
	}
}

func TestSizesAreRefusedBeforeReading(t *testing.T) {
	_, err := Open(brokenDisk{}, MaxFileSize+1, Options{}, nil)
	wantRefusal(t, err, "larger than 1 GB")

	var bomb strings.Builder
	archive := zip.NewWriter(&bomb)
	_, err = archive.CreateRaw(&zip.FileHeader{Name: worksheetPart, Method: zip.Deflate, UncompressedSize64: MaxUnpackedSize + 1})
	must(t, err)
	must(t, archive.Close())
	_, _, err = readAll(bomb.String(), Options{}, nil)
	wantRefusal(t, err, "unpacks to more than 4 GB")

	parts := map[string]string{}
	for i := range 100 {
		parts[fmt.Sprint(i, strings.Repeat("x", maxDirectorySize/99))] = ""
	}
	_, _, err = readAll(zipOf(t, parts), Options{}, nil)
	wantRefusal(t, err, "too many parts")
}
