package importer

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/rundesk/rundesk/internal/input/sheets"
)

func TestAnExportAndItsFailuresImportUnchanged(t *testing.T) {
	for _, format := range formats {
		for _, price := range [][2]string{{"-75.63", "-75.63"}, {"1.250", "1.25"}, {"12.750", "12.75"}} {
			var rows [][]sheets.Cell
			var want []string
			var numbers []int
			for i, sku := range []string{"=SUM(1+1)", "+4412345", "00099", "'00099", "'Tis", "1.23E+11", "#N/A", "####", "1-Mar", "Err:502", "2026-03-04", "\ufffd"} {
				rows = append(rows, []sheets.Cell{{Text: "7", Kind: sheets.Number}, {Text: sku}, {Text: price[0], Kind: sheets.Number}})
				want, numbers = append(want, sku+"¦"+price[1]), append(numbers, i+2)
			}
			file := export(t, format, []string{"id", "sku", "price"}, rows...)
			wantRows(t, imported(t, products, file, ""), want...)
			wantRows(t, imported(t, products, failedFile(t, products, file, "", numbers...), ""), want...)
		}
	}
}

func TestAnyExportImportsUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sku := rapid.StringMatching(`[-'=+#"0-9A-Za-zé][-'=+#"0-9EMar.,; ]{0,8}[0-9a-z!]`).Draw(t, "sku")
		weight := decimal.New(rapid.Int64Range(-1e17, 1e17).Draw(t, "digits"), rapid.Int32Range(-6, 0).Draw(t, "exponent"))
		day := time.Unix(rapid.Int64Range(-1e10, 1e11).Draw(t, "day"), 0).UTC().Format(time.DateOnly)
		for _, format := range formats {
			file := export(t, format, []string{"sku", "weight", "available_on"},
				[]sheets.Cell{{Text: sku}, {Text: weight.StringFixed(-weight.Exponent()), Kind: sheets.Number}, {Text: day, Kind: sheets.Date}})
			got := strings.Split(imported(t, products, file, "")[0], "¦")
			if len(got) != 3 || got[0] != sku || got[1] != day || !decimal.RequireFromString(got[2]).Equal(weight) {
				t.Fatalf("%s: got %q", format, got)
			}
		}
	})
}

func TestTheFileOfFailedRows(t *testing.T) {
	const file = "Stock list\nref;price;Price;available_on;id\n" +
		"A;9;2,50;31/01/2026;1\n007;9;1.250;03/04/2026;2\n1.23E+11;9;1.000,99;;=A1\nD;9;1;2;;4\n"
	const want = "\ufeffref;price;Price;available_on;id;Failure reason " +
		"[column.price=Price&column.sku=ref&format.available_on=day-first&format.price=decimal-comma]\r\n" +
		"007;9;1.250;03/04/2026;2;'=No.\r\n1.23E+11;9;1.000,99;;'=A1;'=No.\r\nD;9;1;2;;4;'=No.\r\n"
	got := failedFile(t, products, file, "column.sku=1&column.price=3", 4, 5, 6)
	if got != want {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
	wantRows(t, imported(t, products, got, ""), "007¦1250¦2026-04-03", "row 3: ref (column A)", "row 4: The row has more cells")
	if ignored := inspect(t, products, got, "").Ignored; slices.ContainsFunc(ignored, isReasonHeader) {
		t.Errorf("the reasons are listed in %q", ignored)
	}
	if again := failedFile(t, products, got, "", 2, 3); !strings.HasPrefix(want, again) {
		t.Errorf("failing again gave %q", again)
	}
}

func TestFailedRowsKeepTheirHeadersAndCells(t *testing.T) {
	const file = "Item code,Price (EUR),colour\r\n007,\"1,200.50\",red\r\n"
	want := "\ufeffItem code,Price (EUR),colour,Failure reason\r\n007,\"1,200.50\",red,'=No.\r\n"
	if got := failedFile(t, products, file, "", 2); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestFailedRowsAreReadAsTheirUploadWas(t *testing.T) {
	wantRows(t, imported(t, products, failedFile(t, products, "sku,stock\nA,5", "column.stock=none", 2), ""), "A")
	wantRows(t, imported(t, products, failedFile(t, products, "A,5\nB,6", "header_row=none&column.sku=A&column.stock=B", 1), ""), "A¦5")

	// The note follows a column that is moved, and gives way to a choice.
	const moved = "new,cost,price,sku,Failure reason [column.price=cost]\nx,1,2,A,"
	wantRows(t, imported(t, products, moved, ""), "A¦1")
	wantRows(t, imported(t, products, moved, "column.price=C"), "A¦2")
	wantRows(t, imported(t, products, moved, "column.stock=B"), "A¦2¦1")

	mixed := failedFile(t, products, "sku,available_on\nA,04/13/2026\nB,03/04/2026", "format.available_on=day-first", 2, 3)
	if questions := inspect(t, products, mixed, "").Questions; len(questions) != 1 || questions[0].Name != "format.available_on" {
		t.Errorf("a row that did not fit day-first has settled the other: %v", questions)
	}
}

func TestAnySubsetOfRowsReadsAsItDidInTheWhole(t *testing.T) {
	oneOf := func(t *rapid.T, cells string) string {
		return rapid.SampledFrom(strings.Split(cells, "~")).Draw(t, "cell")
	}
	rapid.Check(t, func(t *rapid.T) {
		marks := strings.NewReplacer()
		if rapid.Bool().Draw(t, "decimal comma") {
			marks = strings.NewReplacer(".", ",", ",", ".")
		}
		file := "sku;weight;available_on\n" + marks.Replace("A;0.5;") + oneOf(t, "31/01/2026~01/31/2026") + "\n"
		var subset []int
		for i := range rapid.IntRange(1, 6).Draw(t, "rows") {
			file += fmt.Sprintf("%s;%s;%s%s\n", oneOf(t, "B~007~=1~'=1~1E+12~#N/A~-x"),
				marks.Replace(oneOf(t, "1,250~1.255~-1.255~(12,345)~$1,000~1,000.5~+3~x~")),
				oneOf(t, "03/04/2026~03/04/26~3.4.2026 0:00~2026-04-03~soon~"), oneOf(t, "~~~~;~;x"))
			if i == 0 || rapid.Bool().Draw(t, "failed") {
				subset = append(subset, i+3)
			}
		}
		whole := imported(t, products, file, "")
		for i, got := range imported(t, products, failedFile(t, products, file, "", subset...), "") {
			if want := whole[subset[i]-2]; outcome(got) != outcome(want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

// outcome drops what may differ: the number of a failed row, and trailing zeros.
func outcome(row string) string {
	if strings.HasPrefix(row, "row ") {
		_, problem, _ := strings.Cut(row, ": ")
		return problem
	}
	return strings.TrimRight(row, "0") + fmt.Sprint(strings.Index(row+".", "."))
}

func TestAYearThatFailedStaysInDoubt(t *testing.T) {
	file := failedFile(t, products, "sku,available_on\nA,03/04/45", "format.available_on=day-first", 2)
	wantRows(t, imported(t, products, file, ""), `row 2: available_on (column B): "03/04/45" could be in either century`)
}

func TestFailedRowsMustBeRowsOfTheFileInOrder(t *testing.T) {
	for _, numbers := range [][]int{{4, 2}, {2, 2}, {3}, {9}, {0}} {
		if err := open(t, products, "sku\nA\n\nB", "").WriteFailed(io.Discard, failures(numbers...)); err == nil {
			t.Errorf("%v was accepted", numbers)
		}
	}
}

func TestTemplate(t *testing.T) {
	var text, binary strings.Builder
	must(t, Template(&text, sheets.CSV, products))
	wantRows(t, imported(t, products, text.String()+"A,x,1,2,2026-03-04,3", ""), "A¦x¦1¦2¦2026-03-04¦3")

	must(t, Template(&binary, sheets.XLSX, products))
	book, err := excelize.OpenReader(strings.NewReader(binary.String()))
	must(t, err)
	defer book.Close()
	for column, isText := range map[string]bool{"A": true, "C": false} {
		id, err := book.GetColStyle("Sheet1", column)
		must(t, err)
		style, err := book.GetStyle(id)
		must(t, err)
		if (style.NumFmt == 49) != isText {
			t.Errorf("column %s has number format %d", column, style.NumFmt)
		}
	}
	must(t, book.SetSheetRow("Sheet1", "A2", &[]any{"007", "x", 1.5}))
	filled, err := book.WriteToBuffer()
	must(t, err)
	wantRows(t, imported(t, products, filled.String(), ""), "007¦x¦1.5")
}
