package sheets

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

type failer interface {
	Helper()
	Fatal(args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func knowsProducts(header string) bool {
	return slices.Contains([]string{"sku", "name", "price"}, header)
}

// readAll returns a closed sheet and its rows.
func readAll(file string, o Options, known func(string) bool) (*Sheet, []Row, error) {
	s, err := Open(strings.NewReader(file), int64(len(file)), o, known)
	if err != nil {
		return nil, nil, err
	}
	defer s.Close()
	var rows []Row
	for row, err := range s.Rows() {
		if err != nil {
			return nil, nil, err
		}
		rows = append(rows, row)
	}
	return s, rows, nil
}

// sketch writes a table on one line: "1:a¦b 2:x¦y".
func sketch(s *Sheet, rows []Row) string {
	text := fmt.Sprintf("%d:%s", s.Detected().HeaderRow, strings.Join(s.Header(), "¦"))
	for _, row := range rows {
		text += fmt.Sprintf(" %d:%s", row.Number, strings.Join(textsOf(row.Cells), "¦"))
	}
	return text
}

func textsOf(cells []Cell) []string {
	var texts []string
	for _, cell := range cells {
		texts = append(texts, cell.Text)
	}
	return texts
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if fault, ok := errors.AsType[*Error](err); !ok || !strings.Contains(fault.Message.String(), want) {
		t.Errorf("got %v, want an *Error with %q", err, want)
	}
}

func write(t failer, format string, header []string, rows ...[]Cell) string {
	t.Helper()
	var file strings.Builder
	w, err := NewWriter(&file, format, header)
	must(t, err)
	for _, row := range rows {
		must(t, w.Write(row))
	}
	must(t, w.Close())
	return file.String()
}

func zipOf(t failer, parts map[string]string) string {
	t.Helper()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		must(t, err)
		_, err = io.WriteString(part, content)
		must(t, err)
	}
	must(t, archive.Close())
	return file.String()
}

// bookOf makes a workbook of raw rows and shared strings, for what no library would write.
func bookOf(t failer, rows, sharedStrings string) string {
	t.Helper()
	return zipOf(t, bookParts(rows, sharedStrings))
}

func bookParts(rows, sharedStrings string) map[string]string {
	parts := map[string]string{
		worksheetPart:          "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
		"xl/sharedStrings.xml": "<sst>" + sharedStrings + "</sst>",
	}
	for _, part := range fixedParts {
		parts[part.name] = part.content
	}
	const links = "xl/_rels/workbook.xml.rels"
	parts[links] = strings.Replace(parts[links], "</", `<Relationship Id="s" Type="x/sharedStrings" Target="/xl/SharedStrings.xml"/></`, 1)
	return parts
}

const headerRowXML = `<row><c t="str"><v>sku</v></c></row>`
