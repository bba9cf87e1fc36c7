package importer

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/testkit/leaktest"
	"github.com/rundesk/rundesk/internal/text/message"
)

func TestMain(m *testing.M) {
	// A fixed seed makes every run the same; -rapid.seed overrides it.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(leaktest.Check(m.Run()))
}

type product struct {
	SKU         string           `form:"sku,required" aliases:"item code|Artikel-Nr."`
	Name        string           `form:"name"`
	Price       *decimal.Decimal `form:"price,scale=2"`
	Stock       *int             `form:"stock,min=0"`
	AvailableOn *time.Time       `form:"available_on,date"`
	Weight      *decimal.Decimal `form:"weight"`
}

type upload struct{}

func formOf[T any]() *forms.Form {
	form, faults := forms.Compile(reflect.TypeFor[T](), forms.Types{File: reflect.TypeFor[upload]()})
	if faults != nil {
		panic(fmt.Sprint(faults))
	}
	return form
}

var products = formOf[product]()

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

// inspect takes its options as a query string.
func inspect(t failer, form *forms.Form, file, options string) *Report {
	t.Helper()
	values, err := url.ParseQuery(options)
	must(t, err)
	choices, err := ParseChoices(values)
	must(t, err)
	report, err := Inspect(context.Background(), strings.NewReader(file), int64(len(file)), form, time.UTC, choices)
	must(t, err)
	return report
}

// open passes the plan through JSON, as it travels to a worker.
func open(t failer, form *forms.Form, file, options string) *Reader {
	t.Helper()
	report := inspect(t, form, file, options)
	if !report.Ready() {
		t.Fatal("not ready: ", report.Questions, report.Blockers, file)
	}
	stored, err := json.Marshal(report.Plan)
	must(t, err)
	var plan Plan
	must(t, json.Unmarshal(stored, &plan))
	reader, err := Read(strings.NewReader(file), int64(len(file)), form, time.UTC, plan)
	must(t, err)
	return reader
}

// imported gives each row as its parsed values, "T1¦12.50", or as "row 3: " and its problem.
func imported(t failer, form *forms.Form, file, options string) []string {
	t.Helper()
	reader := open(t, form, file, options)
	defer reader.Close()
	var rows []string
	for row, err := range reader.Rows() {
		must(t, err)
		parsed, invalid, err := form.Parse(context.Background(), reader.Values(row), forms.Env{})
		must(t, err)
		if row.Problem.IsZero() {
			row.Problem = reader.Describe(invalid)
		}
		if !row.Problem.IsZero() {
			rows = append(rows, fmt.Sprintf("row %d: %s", row.Number, row.Problem))
			continue
		}
		var values []string
		for _, field := range form.Fields {
			values = append(values, parsed.Values[field.Name]...)
		}
		rows = append(rows, strings.Join(values, "¦"))
	}
	return rows
}

// wantRows compares exactly, but a wanted problem need only be a prefix.
func wantRows(t *testing.T, got []string, want ...string) {
	t.Helper()
	same := len(got) == len(want)
	for i := 0; same && i < len(got); i++ {
		same = got[i] == want[i] || strings.HasPrefix(want[i], "row ") && strings.HasPrefix(got[i], want[i])
	}
	if !same {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func export(t failer, format string, header []string, rows ...[]sheets.Cell) string {
	t.Helper()
	var file strings.Builder
	w, err := sheets.NewWriter(&file, format, header)
	must(t, err)
	for _, row := range rows {
		must(t, w.Write(row))
	}
	must(t, w.Close())
	return file.String()
}

func failedFile(t failer, form *forms.Form, file, options string, numbers ...int) string {
	t.Helper()
	reader := open(t, form, file, options)
	defer reader.Close()
	var out strings.Builder
	must(t, reader.WriteFailed(&out, failures(numbers...)))
	return out.String()
}

func failures(numbers ...int) func(func(Failed, error) bool) {
	return func(yield func(Failed, error) bool) {
		for _, number := range numbers {
			if !yield(Failed{number, message.New("=No.")}, nil) {
				return
			}
		}
	}
}

var formats = []string{sheets.CSV, sheets.XLSX}

// Inspect makes both passes over a file.
func Inspect(ctx context.Context, file io.ReaderAt, size int64, form *forms.Form, zone *time.Location, c Choices) (*Report, error) {
	inspection, err := Survey(ctx, file, size, form, zone, c, new(atomic.Int64))
	if err != nil {
		return nil, err
	}
	defer inspection.Close()
	for _, err := range inspection.Rows(ctx) {
		if err != nil {
			return nil, err
		}
	}
	return inspection.Report, nil
}
