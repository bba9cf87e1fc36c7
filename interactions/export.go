package interactions

import (
	"context"
	"fmt"
	"io"
	"iter"
	"reflect"
	"regexp"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/export"
	"github.com/rundesk/rundesk/models"
)

// Collect declares work that reads a selection and gives one result, such as a
// file. It is [Opaque] work with targets: no transaction is open, and the
// records are not locked.
//
// records yields them in key order, a thousand at a time through the actor's
// scope, with a heartbeat before each thousand. One that is missing or refused
// is listed on the run's page, and not yielded. It can be ranged over once,
// also inside a [Download]. Return any error that it gives.
//
// Records with no key cannot be frozen, so the work gets those that match when it starts, in no order.
//
// It takes the options [Repeatable], [Queue], [Timeout] and [StallAfter].
func Collect[T, In any](name string, work func(ctx context.Context, r *Run[In], records iter.Seq2[*T, error]) (Result, error), options ...Option) RunType[T, In] {
	if work == nil {
		return RunType[T, In]{}
	}
	erased := newWork(models.Opaque, name, work, options)
	erased.Collects, erased.OnFailure = true, models.Continue
	erased.Whole = func(ctx context.Context, env *catalog.Env, _ []any) (catalog.Result, error) {
		result, err := work(ctx, newRun[In](env), func(yield func(*T, error) bool) {
			for record, err := range env.Targets {
				typed, _ := record.(*T)
				if !yield(typed, err) {
					return
				}
			}
		})
		return result.erase(), err
	}
	return RunType[T, In]{erased}
}

// exporting is the input of an export.
type exporting struct {
	Format     exportFormat     `form:"format,required,translate" default:"csv"`
	Columns    []exportColumn   `form:"columns,translate" help:"With none chosen, the file has them all."`
	References exportReferences `form:"references,translate" label:"Give other records by" help:"Left empty, by their keys. An import takes titles and codes too."`
}

// exportColumn is the name of a column that the actor may see.
type exportColumn string

func (exportColumn) Choices(_ context.Context, f Form) (choices []Choice, _ error) {
	for _, column := range f.context.View.Columns() {
		choices = append(choices, Choice{column.Name, column.Label})
	}
	return choices, nil
}

// exportReferences says how a column that refers to another resource is written.
type exportReferences string

func (exportReferences) Choices(_ context.Context, f Form) ([]Choice, error) {
	choices := []Choice{{export.ByKey, "Key"}, {export.ByTitle, "Title"}}
	if export.HasCodes(f.context.View.Resource) {
		choices = append(choices, Choice{export.ByCode, "Code, or title where there is none"})
	}
	return choices, nil
}

// exportFormat is "csv" or "xlsx".
type exportFormat string

func (exportFormat) Choices(context.Context, Form) ([]Choice, error) {
	return []Choice{{sheets.CSV, "CSV"}, {sheets.XLSX, "Excel workbook (XLSX)"}}, nil
}

func (e exporting) Validate(_ context.Context, f Form) error {
	if e.Format == sheets.XLSX && f.Targets > sheets.MaxWorksheetRows {
		return Invalid("format", "cannot be XLSX for %s records: a worksheet holds at most %s. Choose CSV",
			message.Number(f.Targets), message.Number(sheets.MaxWorksheetRows))
	}
	return nil
}

var notInRunType = regexp.MustCompile(`[^a-zA-Z0-9._-]`)

// Export returns the bulk action "export", which writes a selection to CSV or
// XLSX in the background. The file has the Columns that the actor may see, under
// their names and as they are stored; a column with Text has that text. Its form offers
// a choice of those, and of titles or codes in place of the keys of other records.
// The action is an ordinary value, so its fields can be changed.
//
// With titles or codes, "customer_id" is headed "customer", as [Import] takes it, and a record that the actor cannot
// reach leaves its cell empty. Times carry their offset. In CSV, text that a spreadsheet in English or German would
// take for a value has an apostrophe in front; a script's CSV guards only what English would.
//
// An export imports unchanged, also once LibreOffice has saved it. But importing trims text and turns its line breaks
// into LF, and a workbook that is saved as CSV loses its marks, so that text such as #N/A then fails its row.
func Export[T any](allow func(Actor) bool) Action[T] {
	name := "export." + notInRunType.ReplaceAllString(reflect.TypeFor[T]().String(), "_")
	exporter := Collect(name, writeExport[T], Repeatable())
	exporter.work.Exports, exporter.work.Bind = true, export.Bind
	return Action[T]{Name: "export", Icon: "download", Allow: allow, Do: Async(exporter)}
}

// writeExport is the work of [Export].
func writeExport[T any](_ context.Context, r *Run[exporting], _ iter.Seq2[*T, error]) (Result, error) {
	resource, format := r.env.View.Resource, string(r.Input.Format)
	name := fmt.Sprintf("%s-%s.%s", resource.Name, time.Now().In(r.Actor.Zone).Format("2006-01-02-1504"), format)
	options := export.Options{FileName: name, Format: format, References: string(r.Input.References)}
	for _, column := range r.Input.Columns {
		options.Columns = append(options.Columns, string(column))
	}
	return Download(name, sheets.ContentTypes[format], func(w io.Writer) error { return export.Write(w, options, r.env) }), nil
}
