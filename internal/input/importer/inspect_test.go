package importer

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

func TestWhatIsAmbiguousIsAsked(t *testing.T) {
	for _, c := range []struct{ file, name, text string }{
		{"sku,available_on\nA,01/01/2026\nB,03/04/2026", "format.available_on", `available_on (column B) is ambiguous: "03/04/2026" in row 3 could be 2026-04-03 (day first) or 2026-03-04 (month first)`},
		{"sku,available_on\nA,26-03-04", "format.available_on", "2004-03-26 (day first) or 2026-03-04 (year first)"},
		{"sku,available_on\nA,13/04/2026\nB,04/13/2026", "format.available_on", `mixes formats: "13/04/2026" in row 2, but "04/13/2026" in row 3`},
		{"sku,price\nA,1.250\nB,7", "format.price", "1.25 (decimal point) or 1250 (decimal comma)"},
		{"sku;price;weight\nA;1,250;2.5", "format.price", "1250 (decimal point) or 1.25 (decimal comma)"},
		{"sku;price\nA;1,5\nB;2.5", "format.price", "mixes formats"},
		{"sku,price,stock\nA,2.50,1.000", "format.stock", "1 (decimal point) or 1000 (decimal comma)"},
		{"sku,name\nA,\xcc\xee\xf1\xea\xe2\xe0", "encoding", "Choose its encoding"},
	} {
		report := inspect(t, products, c.file, "")
		if report.Ready() || len(report.Questions) != 1 || report.Questions[0].Name != c.name || !strings.Contains(report.Questions[0].Text.String(), c.text) {
			t.Errorf("%q: got %+v", c.file, report.Questions)
			continue
		}
		if answered := inspect(t, products, c.file, c.name+"="+report.Questions[0].Answers[1].Value); len(answered.Questions) > 0 {
			t.Errorf("%q: after an answer, got %+v", c.file, answered.Questions)
		}
	}
}

func TestBlockers(t *testing.T) {
	for _, c := range []struct{ file, options, want string }{
		{"name,price\nx,1", "", `The required column "sku" is missing`},
		{"sku,price\nA,1", "column.sku=none", `The required column "sku" is missing`},
		{"SKU,Item code\nA,B", "", "Both SKU (column A) and Item code (column B) could be SKU"},
		{"sku,x\nA,1", "column.price=2&column.stock=B", "Column B is chosen for both Price and Stock"},
		{"sku,x\nA,1", "column.price=9", "no column I"},
		{"sku,price\n\n", "", "no rows"},
		{"sku,price\nA,$5\nB,6 USD\nC,€7", "", `mixes currencies: "$5" in row 2, but "€7" in row 4`},
	} {
		if report := inspect(t, products, c.file, c.options); report.Ready() || len(report.Blockers) != 1 || !strings.Contains(report.Blockers[0].Text.String(), c.want) {
			t.Errorf("%q: got %q, want %q", c.file, report.Blockers, c.want)
		}
	}
}

func TestReport(t *testing.T) {
	form := formOf[struct {
		Price float64 `form:"price,required,min=0"`
		Shop  int     `form:"shop,pick=shops"`
		Note  string
	}]()
	report := inspect(t, form, "List\nid;shop;price\n1;7;1.000,50\n"+strings.Repeat("2;7;-1\n", 60), "")
	tooLow := message.Literal("price (column C) must be at least 0.")
	want := &Report{
		Plan: Plan{
			Choices: Choices{
				Options:     sheets.Options{Encoding: "utf-8", Delimiter: "semicolon", Quote: "double", HeaderRow: 2},
				Columns:     map[string]int{"price": 3, "shop": 2, "note": None},
				Conventions: map[string]notation.Convention{"price": notation.DecimalComma},
			},
			Header: []string{"id", "shop", "price"}, Rows: 61, Width: 3,
			Revision: 1, Failing: 60, SoundAtStart: 1, Warnings: []message.Text{message.Literal("Not imported: id.")},
		},
		Columns: []Column{
			{"price", "Price", true, 3, "decimal-comma", conventionMenu(notation.NumberConventions)},
			{Field: "shop", Label: "Shop", Column: 2}, {Field: "note", Label: "Note"},
		},
		Ignored:     []string{"id"},
		Preview:     []PreviewRow{{3, []string{"1000.50", "7", ""}, message.Text{}, nil}},
		ProblemRows: 60,
		FirstRow:    []string{"1", "7", "1.000,50"},
	}
	want.Detected = sheets.Detected{Format: sheets.CSV, Options: want.Plan.Choices.Options}
	for i := range MaxProblems {
		want.Problems = append(want.Problems, Problem{4 + i, message.Literal("price (column C)"), tooLow})
		if len(want.Preview) < PreviewRows {
			want.Preview = append(want.Preview, PreviewRow{4 + i, []string{"-1", "7", ""}, tooLow, nil})
		}
	}
	want.Mapping = Mapping{HeaderDigest: want.Plan.HeaderDigest(), Columns: map[string]int{}, Headers: map[string]string{}}
	inEnglish := cmp.Transformer("English", message.Text.String)
	if diff := cmp.Diff(want, report, inEnglish); diff != "" {
		t.Error(diff)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for _, option := range []string{
		"colour=red", "encoding=x", "delimiter=x", "header_row=0", "column.sku=sku", "column.=1", "format.price=x",
		"worksheet=a&worksheet=b", "column.nope=1", "format.nope=day-first", "format.sku=day-first", "format.price=day-first",
	} {
		values, _ := url.ParseQuery(option)
		choices, err := ParseChoices(values)
		if err == nil {
			_, err = Inspect(t.Context(), strings.NewReader("sku\nA"), 5, products, nil, choices)
		}
		name, _, _ := strings.Cut(option, "=")
		if fault, ok := errors.AsType[*sheets.Error](err); !ok || !strings.Contains(fault.Message.String(), name) {
			t.Errorf("%s: got %v", option, err)
		}
	}
}

func TestEmptyOptionsMeanDetect(t *testing.T) {
	wantRows(t, imported(t, products, "sku|price\nA|1", "encoding=&delimiter=|&header_row=&column.sku=&format.price="), "A¦1")
}

func TestInspectStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Inspect(ctx, strings.NewReader("sku\nA"), 5, products, nil, Choices{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// heapWatch notes the most memory in use at any read of a megabyte further on.
type heapWatch struct {
	*strings.Reader
	read int
	most uint64
}

func (w *heapWatch) ReadAt(p []byte, offset int64) (int, error) {
	if w.read += len(p); w.read > 1<<20 {
		w.read, w.most = 0, max(w.most, liveBytes())
	}
	return w.Reader.ReadAt(p, offset)
}

func liveBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestInspectKeepsMemoryFlat(t *testing.T) {
	const rows = 12_000
	file := &heapWatch{Reader: strings.NewReader("\ufeffsku,price\n" + strings.Repeat(strings.Repeat("x", 250)+",bad\n", rows))}
	before := liveBytes()
	report, err := Inspect(t.Context(), file, file.Size(), products, nil, Choices{})
	must(t, err)
	if report.ProblemRows != rows || file.most > before+1<<20 {
		t.Errorf("%d problems; memory went from %d to %d bytes", report.ProblemRows, before, file.most)
	}
}

func TestCheck(t *testing.T) {
	got := fmt.Sprint(Check(formOf[struct {
		Photo         upload
		PIN           string `form:"pin,secret"`
		Code          string `aliases:"Item No|--"`
		ItemNo        string
		FailureReason string
		Title         string `label:"Code"`
	}]()))
	for _, want := range []string{
		"photo: a cell cannot hold a file", "pin: a row cannot have a secret", `"--" has no letter`,
		`"item_no" also names field code`, `"failure_reason" is reserved`, `label "Code" is also a header of field code`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %s", want, got)
		}
	}
	if faults := Check(products); faults != nil {
		t.Error(faults)
	}
}
