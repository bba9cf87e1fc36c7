package sheets

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"
)

// checkDetection holds for any bytes: they are refused in words, or read the
// same again with the options that were detected.
func checkDetection(t *testing.T, file string) {
	s, rows, err := readAll(file, Options{}, knowsProducts)
	if _, worded := errors.AsType[*Error](err); worded {
		return
	}
	must(t, err)
	last := s.Detected().HeaderRow
	for _, row := range rows {
		invalid := slices.ContainsFunc(row.Cells, func(c Cell) bool { return !utf8.ValidString(c.Text) })
		if row.Number <= last || len(row.Cells) < len(s.Header()) || row.filledCount() == 0 || invalid {
			t.Fatalf("after row %d came %+v", last, row)
		}
		last = row.Number
	}
	again, same, err := readAll(file, s.Detected().Options, nil)
	must(t, err)
	if !slices.Equal(again.Header(), s.Header()) || !reflect.DeepEqual(same, rows) {
		t.Fatalf("read %q, and with %+v %q", sketch(s, rows), s.Detected(), sketch(again, same))
	}
}

func FuzzDetection(f *testing.F) {
	for _, c := range layouts {
		f.Add(c.file)
	}
	f.Add("\xff\xfea\x00,\x00b\x00")
	f.Add("sku\ncaf\xe9")
	f.Fuzz(checkDetection)
}

func FuzzWorksheet(f *testing.F) {
	for cell := range rawCells {
		f.Add(`<row r="3">`+cell+`<c r="C3" s="4"><v>46085.5</v></c></row>`, richString)
	}
	f.Fuzz(func(t *testing.T, rows, shared string) { checkDetection(t, bookOf(t, headerRowXML+rows, shared)) })
}

func FuzzTextRoundTrip(f *testing.F) {
	for _, c := range exported {
		f.Add(c.cell.Text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > MaxWorksheetCellLength {
			t.Skip("not text that a cell holds")
		}
		for _, format := range []string{CSV, XLSX} {
			_, rows, err := readAll(write(t, format, []string{"sku", "name"}, []Cell{{Text: text}, {Text: "x"}}), Options{}, nil)
			must(t, err)
			if len(rows) != 1 || rows[0].Cells[0].Text != text {
				t.Fatalf("%s: got %+v", format, rows)
			}
		}
	})
}
