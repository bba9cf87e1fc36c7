package sheets

import (
	"encoding/csv"
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/rundesk/rundesk/internal/testkit/leaktest"
)

func TestMain(m *testing.M) {
	// A fixed seed makes every run the same; -rapid.seed overrides it.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(leaktest.Check(m.Run()))
}

// exported is each cell with its field in CSV and its type and display in a workbook.
var exported = []struct {
	cell   Cell
	field  string
	isText bool
	shown  string
}{
	{Cell{Text: "=SUM(1+1)"}, "'=SUM(1+1)", true, "=SUM(1+1)"},
	{Cell{Text: "+4412345"}, "'+4412345", true, "+4412345"},
	{Cell{Text: "00099"}, "'00099", true, "00099"},
	{Cell{Text: " @home"}, "' @home", true, " @home"},
	{Cell{Text: "MARCH1"}, "'MARCH1", true, "MARCH1"},
	{Cell{Text: "1/2"}, "'1/2", true, "1/2"},
	{Cell{Text: "'=1"}, "''=1", true, "'=1"},
	{Cell{Text: "'Tis; <b>"}, "'Tis; <b>", true, "'Tis; <b>"},
	{Cell{Text: "-75.63", Kind: Number}, "-75.63", false, "-75.63"},
	{Cell{Text: "1.255", Kind: Number}, "1.2550", false, "1.255"},
	{Cell{Text: "1234567890123456", Kind: Number}, "1234567890123456", true, "1234567890123456"},
	{Cell{Text: "=1", Kind: Number}, "'=1", true, "=1"},
	{Cell{Text: "2026-03-04", Kind: Date}, "2026-03-04", false, "2026-03-04"},
	{Cell{Text: "1850-03-04", Kind: Date}, "1850-03-04", true, "1850-03-04"},
	{Cell{Text: "2026-03-04T14:30:00+01:00", Kind: Time}, "2026-03-04T14:30:00+01:00", true, "2026-03-04T14:30:00+01:00"},
	{Cell{Text: "true", Kind: Bool}, "true", false, "TRUE"},
}

func TestOtherProgramsSeeTextAsTextAndNumbersAsNumbers(t *testing.T) {
	for _, c := range exported {
		records, err := csv.NewReader(strings.NewReader(write(t, CSV, []string{"a"}, []Cell{c.cell}))).ReadAll()
		must(t, err)
		if got := records[1][0]; got != c.field {
			t.Errorf("CSV has %q, want %q", got, c.field)
		}

		book, err := excelize.OpenReader(strings.NewReader(write(t, XLSX, []string{"a"}, []Cell{c.cell})))
		must(t, err)
		shown, err := book.GetCellValue("Sheet1", "A2")
		must(t, err)
		kind, err := book.GetCellType("Sheet1", "A2")
		must(t, err)
		if shown != c.shown || (kind == excelize.CellTypeInlineString) != c.isText {
			t.Errorf("%+v: the workbook shows %q, of type %v", c.cell, shown, kind)
		}
		must(t, book.Close())
	}
}

var awkwardText = rapid.OneOf(rapid.String(), rapid.Custom(func(t *rapid.T) string {
	pieces := strings.Split("'~\"~=~+~-~,~;~|~\t~\r~\n~ ~0~1~.~E~_x000D~_~&amp;~]]>~#N/A~sep=~Mar~\x00~\x1a~\ufeff~\uffff~😀", "~")
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
}))

func TestTextReadsBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		header := []string{"sku", "name", "price"}[:rapid.IntRange(1, 3).Draw(t, "columns")]
		var want, got [][]string
		var rows [][]Cell
		for _, texts := range rapid.SliceOf(rapid.SliceOfN(awkwardText, len(header), len(header))).Draw(t, "rows") {
			var row Row
			for _, text := range texts {
				row.Cells = append(row.Cells, Cell{Text: text})
			}
			if rows = append(rows, row.Cells); row.filledCount() > 0 {
				want = append(want, texts)
			}
		}
		for _, format := range []string{CSV, XLSX} {
			s, read, err := readAll(write(t, format, header, rows...), Options{}, knowsProducts)
			must(t, err)
			got = nil
			for _, row := range read {
				got = append(got, textsOf(row.Cells))
			}
			if diff := cmp.Diff(want, got); diff != "" || !slices.Equal(s.Header(), header) {
				t.Fatalf("%s, header %q: %s", format, s.Header(), diff)
			}
		}
	})
}

func TestValuesReadBackUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := decimal.New(rapid.Int64().Draw(t, "digits"), rapid.Int32Range(-20, 5).Draw(t, "exponent"))
		moment := time.UnixMilli(rapid.Int64Range(-5e12, 2e14).Draw(t, "moment")).UTC()
		cells := []Cell{
			{Text: number.String(), Kind: Number},
			{Text: moment.Format(time.DateOnly), Kind: Date},
			{Text: moment.Format(localTime), Kind: Time},
			{Text: moment.In(time.FixedZone("", 19800)).Format(time.RFC3339Nano), Kind: Time},
		}
		for _, format := range []string{CSV, XLSX} {
			_, rows, err := readAll(write(t, format, []string{"a", "b", "c", "d"}, cells), Options{}, nil)
			must(t, err)
			got := textsOf(rows[0].Cells)
			if !decimal.RequireFromString(got[0]).Equal(number) || !slices.Equal(got[1:], textsOf(cells[1:])) {
				t.Fatalf("%s: wrote %q, read %q", format, textsOf(cells), got)
			}
		}
	})
}

func TestWhatAWorkbookCannotHoldIsRefused(t *testing.T) {
	w, err := NewWriter(io.Discard, XLSX, []string{"a"})
	must(t, err)
	must(t, w.Write([]Cell{{Text: strings.Repeat("é", MaxWorksheetCellLength)}}))
	wantRefusal(t, w.Write([]Cell{{Text: strings.Repeat("x", MaxWorksheetCellLength+1)}}), "Row 3, column A")

	w.out.(*xlsxWriter).written = MaxWorksheetRows
	must(t, w.Write(nil))
	wantRefusal(t, w.Write(nil), "1,048,575 rows")
}
