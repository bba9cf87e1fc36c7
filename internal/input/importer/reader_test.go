package importer

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, c := range []struct {
		name, file, options string
		want                []string
	}{
		{"byte order mark", "\ufeffsku,price\nT1,5", "", []string{"T1¦5"}},
		{"Windows-1252", "sku,name\nT1,Concei\xe7\xe3o", "", []string{"T1¦Conceição"}},
		{"decimal comma", "sku;price\nT1;1.000,99", "", []string{"T1¦1000.99"}},
		{"line breaks", "sku,name,stock\nT1,\"a\r\nb\",1\nT2,c,x", "", []string{"T1¦a\nb¦1", `row 3: stock (column C): "x" is not a number.`}},
		{"title and empty rows", "Price list\n\nsku,price\nT1,5\n\n,\n", "", []string{"T1¦5"}},
		{"headers", "AVAILABLE  ON,id, Price* ,artikel nr\n2026-03-04,7,5,00099", "", []string{"00099¦5¦2026-03-04"}},
		{"a later row settles dates", "sku,available_on\nA,03/04/2026\nB,04/13/2026", "", []string{"A¦2026-03-04", "B¦2026-04-13"}},
		{"a later row settles numbers", "sku;price\nA;1.250\nB;2,5", "", []string{"A¦1250", "B¦2.5"}},
		{"each column by itself", "sku;price;weight\nA;1,5;2.5\nB;1.250;1.250", "", []string{"A¦1.5¦2.5", "B¦1250¦1.250"}},
		{"prices settle a count", "sku,price,stock\nA,2.50,\"1,200\"", "", []string{"A¦2.50¦1200"}},
		{"answers", "sku,price,available_on\nA,1.250,03/04/2026", "format.price=decimal-point&format.available_on=day-first", []string{"A¦1.25¦2026-04-03"}},
		{"against the answer", "sku,available_on\nA,04/13/2026", "format.available_on=day-first", []string{`row 2: available_on (column B): "04/13/2026" does not fit`}},
		{"chosen columns", "ref,price,cost\nA,1,2", "column.sku=A&column.price=3", []string{"A¦2"}},
		{"validation", "sku,Price,stock\n,1.2345,-1", "", []string{"row 2: sku (column A) is required. Price (column B) must have at most 2 decimal places. stock (column C) must be at least 0."}},
		{"unquoted comma", "sku,price,stock\nA,1,2\nB,12,50,\nC,12,50,3", "", []string{"A¦1¦2", "row 3: The row has more cells", "row 4: The row has more cells"}},
		{"a delimiter after every row", "sku,price\nA,1,\nB,2,", "", []string{"A¦1", "B¦2"}},
		{"totals", "sku,name,price\nTotal,Oil,1\nTotal,,1", "", []string{"Total¦Oil¦1", "row 3: The row holds totals"}},
		{"joined files", "sku,name\nA,x\nsku,name\nB,y", "", []string{"A¦x", "row 3: The row repeats", "B¦y"}},
	} {
		t.Run(c.name, func(t *testing.T) { wantRows(t, imported(t, products, c.file, c.options), c.want...) })
	}
}

func TestWhatASpreadsheetDamagedFailsItsRow(t *testing.T) {
	for _, c := range []struct{ field, cell, want string }{
		{"name", "1.23E+11", "shortened"},
		{"name", "1,23457E+12", "shortened"},
		{"stock", "1.23E+11", "shortened"},
		{"name", "01-Mar", "turned into a date"},
		{"name", "#N/A", "spreadsheet error"},
		{"price", "#DIV/0!", "spreadsheet error"},
		{"available_on", "########", "cannot show"},
		{"name", "caf\ufffd", "lost in another encoding"},
		{"available_on", "46085", "is a number"},
		{"available_on", "2026-03-04 14:30", "time of day"},
		{"available_on", "13/04/45", "either century"},
		{"stock", "1.5", "whole number"},
	} {
		got := imported(t, products, "sku\t"+c.field+"\nA\t"+c.cell, "")[0]
		if !strings.HasPrefix(got, "row 2: "+c.field+" (column B)") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.cell, got, c.want)
		}
	}
}

// typedBook has a row for each kind of typed cell.
func typedBook(t *testing.T) string {
	day, tenth := time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC), 0.1
	book := excelize.NewFile()
	defer book.Close()
	for i, row := range [][]any{
		{"sku", "price", "available_on"},
		{99, 1.25, day, "a note beside the table"},
		{123456789012, tenth + 0.2, "4 Mar 2026"},
		{day}, {1.2345678901234567e19}, {"A", day}, {"A", 0.15}, {"A"}, {"1.23E+11"}, {5}, {0.5},
	} {
		at, _ := excelize.CoordinatesToCellName(1, i+1)
		must(t, book.SetSheetRow("Sheet1", at, &row))
	}
	for at, format := range map[string]string{"A2": "00000", "B7": "0%", "A10": "d-mmm", "A11": "h:mm"} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		must(t, err)
		must(t, book.SetCellStyle("Sheet1", at, at, style))
	}
	must(t, book.SetCellFormula("Sheet1", "B8", "1+1"))
	file, err := book.WriteToBuffer()
	must(t, err)
	return file.String()
}

func TestTypedCells(t *testing.T) {
	want := []string{
		"00099¦1.25¦2026-03-04", "123456789012¦0.3¦2026-03-04",
		`row 4: sku (column A): "2026-03-04" was turned into a date`,
		`row 5: sku (column A): "12345678901234500000" has more than the 15 digits`,
		`row 6: price (column B): "2026-03-04" is a date`,
		`row 7: price (column B): "0.15" is shown as a percentage`,
		`row 8: price (column B): "=1+1" is a formula with no saved result`,
		`row 9: sku (column A): "1.23E+11" was shortened`,
		`row 10: sku (column A): "1900-01-05" was turned into a date`,
		`row 11: sku (column A): "12:00:00" was turned into a date`,
	}
	file := typedBook(t)
	wantRows(t, imported(t, products, file, ""), want...)

	want[6] = `row 8: price (column B): "#N/A"`
	wantRows(t, imported(t, products, failedFile(t, products, file, "", 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), ""), want...)
}

func TestOtherKindsOfField(t *testing.T) {
	form := formOf[struct {
		Active bool      `default:"true"`
		Status string    `form:"status,required,choices=on_hold|open" default:"open"`
		At     time.Time `form:"at"`
		Sizes  []int
	}]()
	file := "active;status;at;sizes\nNein;On hold;31.12.2026 2:30 p.m.;\"1\n2,0\"\n;;2026-12-31T14:30:00+01:00;\nmaybe;;;"
	wantRows(t, imported(t, form, file, ""),
		"false¦on_hold¦2026-12-31T14:30:00Z[UTC]¦1¦2", "true¦open¦2026-12-31T13:30:00Z[UTC]", `row 4: active (column A): "maybe" is not yes or no.`)
	wantRows(t, imported(t, form, "active\nY", ""), "true¦open")
}

func TestDescribeCoversWhatHasNoColumn(t *testing.T) {
	got := open(t, products, "Item code\nA", "").Describe(forms.Errors{"sku": message.New("is taken"), "price": message.New("is too low"), "": message.New("Not today.")})
	if want := "Item code (column A) is taken. Price is too low. Not today."; got.String() != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPlanFitsOnlyItsFileAndItsForm(t *testing.T) {
	plan := inspect(t, products, "sku,price\nA,1", "").Plan
	for file, form := range map[string]*forms.Form{"price,sku\n1,A": products, "sku,price\nA,1": formOf[struct{ SKU string }]()} {
		_, err := Read(strings.NewReader(file), int64(len(file)), form, nil, plan)
		if _, ok := errors.AsType[*sheets.Error](err); !ok {
			t.Errorf("%q: got %v", file, err)
		}
	}
}
