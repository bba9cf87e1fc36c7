package importer

import (
	"cmp"
	"context"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Reader reads a file by a plan. It is not safe for concurrent use.
type Reader struct {
	sheet   *sheets.Sheet
	form    *forms.Form
	zone    *time.Location
	columns []*column // one for each field
	// width and repeated are as in Plan.
	width    int
	repeated map[int]int
	// tenantCells is set while a file is inspected, as Plan.TenantCells gives it.
	tenantCells []int
	// lastWins is set while it is inspected, as in Choices.
	lastWins bool
}

// Row is one row of the file below the header, read as the values of a form.
type Row struct {
	Number int // as a spreadsheet shows it
	Cells  []sheets.Cell
	// Typed has the texts of each field, in the form's order. It is nil if there is a Problem.
	Typed   [][]string
	Problem message.Text
	// Canonical has the value of each field that stands alone, in the form's order, and Invalid what is wrong with
	// any. Only ValidatedRows sets them.
	Canonical [][]string
	Invalid   forms.Errors
	// Broken is the error of a field type's own method, if that has failed.
	Broken error
}

// Read opens the file for which p was made. It returns a *sheets.Error if the
// file or the form no longer fits the plan.
func Read(file io.ReaderAt, size int64, form *forms.Form, zone *time.Location, p Plan) (*Reader, error) {
	if !p.Fits(form) {
		return nil, errorf("The import has changed since this file was checked. Upload the file again.")
	}
	options := p.Choices.Options
	if p.Revision == 0 {
		options.Quote, options.Released = sheets.DoubleQuotes, true
	}
	sheet, err := sheets.Open(file, size, options, nil)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(storableHeader(sheet), p.Header) {
		_ = sheet.Close() // the refusal says more
		return nil, errorf("This is not the file that was checked. Upload it again.")
	}
	return newReader(sheet, form, zone, p), nil
}

// Fits reports whether the plan can still be followed, since a deploy may have changed the form.
func (p Plan) Fits(form *forms.Form) bool {
	if p.Revision > revision || checkChoices(form, p.Choices) != nil {
		return false
	}
	for _, field := range form.Fields {
		column := p.Choices.Columns[field.Name]
		isMissing := column < 1 && needsColumn(form, field)
		if isMissing || column > len(p.Header) {
			return false
		}
	}
	return true
}

// storableHeader is the header without NUL, which jsonb refuses.
func storableHeader(sheet *sheets.Sheet) []string {
	header := slices.Clone(sheet.Header())
	for i, name := range header {
		header[i] = strings.ReplaceAll(name, "\x00", "")
	}
	return header
}

func newReader(sheet *sheets.Sheet, form *forms.Form, zone *time.Location, p Plan) *Reader {
	r := &Reader{sheet: sheet, form: form, zone: zone, width: p.Width, repeated: p.Repeated}
	defaults := form.Defaults(zone)
	for _, field := range form.Fields {
		c := &column{
			field: field, number: None, name: message.Label(field.Label),
			convention: p.Choices.Conventions[field.Name], defaults: defaults[field.Name], revision: p.Revision,
		}
		if number := p.Choices.Columns[field.Name]; number > 0 {
			c.number, c.name = number, columnName(p.Header, number)
		}
		r.columns = append(r.columns, c)
	}
	return r
}

// Form returns the form whose rows it reads.
func (r *Reader) Form() *forms.Form { return r.form }

// IndexOf returns the place of a field in a row's Typed and Canonical, or -1.
func (r *Reader) IndexOf(field string) int {
	return slices.IndexFunc(r.columns, func(c *column) bool { return c.field.Name == field })
}

// Values returns what a row has for Form.Parse.
func (r *Reader) Values(row Row) forms.Values {
	values := make(forms.Values, len(row.Typed))
	for i, texts := range row.Typed {
		if len(texts) > 0 {
			values[r.columns[i].field.Name] = texts
		}
	}
	return values
}

// Close removes temporary files. It does not close the file given to Read.
func (r *Reader) Close() error { return r.sheet.Close() }

// Rows yields every record, from the start on each call. An error ends it.
func (r *Reader) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for source, err := range r.sheet.Rows() {
			if err != nil {
				yield(Row{}, err)
				return
			}
			row, unreadable := r.readRow(source)
			if !yield(r.withProblems(row, unreadable), nil) {
				return
			}
		}
	}
}

// ValidatedRows is Rows, with each field that stands alone checked by its rules.
func (r *Reader) ValidatedRows(ctx context.Context) iter.Seq2[Row, error] {
	return r.validatedRows(ctx, func(Row, forms.Errors) {})
}

// validatedRows shows each row to observe first, with the values that can be read even if others cannot.
func (r *Reader) validatedRows(ctx context.Context, observe func(row Row, unreadable forms.Errors)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for source, err := range r.sheet.Rows() {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(Row{}, err)
				return
			}
			row, unreadable := r.readRow(source)
			if row.Problem.IsZero() {
				// A field's type may have methods of its own, which may be broken.
				row.Broken = fault.Catch(func() error { return r.validate(ctx, &row) })
			}
			observe(row, unreadable)
			if !yield(r.withProblems(row, unreadable), nil) {
				return
			}
		}
	}
}

// validate sets a row's Canonical and Invalid.
func (r *Reader) validate(ctx context.Context, row *Row) error {
	row.Canonical = make([][]string, len(r.columns))
	for i, c := range r.columns {
		// A missing column is a blocker, and would only be repeated for each row.
		if !c.field.StandsAlone() || c.number < 1 {
			continue
		}
		canonical, invalid, err := c.field.ReadAlone(ctx, row.Typed[i], r.zone)
		if err != nil {
			return err
		}
		row.Canonical[i] = canonical
		row.Invalid = withError(row.Invalid, c.field.Name, invalid)
	}
	return nil
}

// withError adds a field's problem, if it has one, to errors that may be nil.
func withError(problems forms.Errors, name string, problem message.Text) forms.Errors {
	if problem.IsZero() {
		return problems
	}
	if problems == nil {
		problems = forms.Errors{}
	}
	problems[name] = problem
	return problems
}

// readRow returns a record with the values that can be read, and a sentence for each other field. Any other row has its Problem.
func (r *Reader) readRow(source sheets.Row) (row Row, unreadable forms.Errors) {
	row = Row{Number: source.Number, Cells: source.Cells, Problem: r.checkIsRecord(source)}
	if !row.Problem.IsZero() {
		return row, nil
	}
	row.Typed = make([][]string, len(r.columns))
	// Most fields have one text, so they share one allocation.
	shared := make([]string, len(r.columns))
	for i, c := range r.columns {
		var problem message.Text
		row.Typed[i], problem = c.read(shared[i:i:i+1], c.cell(source.Cells))
		unreadable = withError(unreadable, c.field.Name, problem)
	}
	return row, unreadable
}

// withProblems gives a row that has unreadable cells all their problems, in the order of the fields, in place of its values.
func (r *Reader) withProblems(row Row, unreadable forms.Errors) Row {
	if len(unreadable) == 0 {
		return row
	}
	var sentences []message.Text
	for _, c := range r.columns {
		sentences = append(sentences, unreadable[c.field.Name])
	}
	return Row{Number: row.Number, Cells: row.Cells, Problem: message.Join(" ", sentences...)}
}

// Describe puts the errors of Form.Parse into sentences that name the sheet's columns.
func (r *Reader) Describe(problems forms.Errors) message.Text {
	var sentences []message.Text
	for _, c := range r.columns {
		if problem, ok := problems[c.field.Name]; ok {
			sentences = append(sentences, message.Sentence(c.name, problem))
		}
	}
	// An author's own validation may speak of the row as a whole.
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		if r.form.Field(name) == nil {
			sentences = append(sentences, message.Sentence(message.Label(forms.Humanize(name)), problems[name]))
		}
	}
	return message.Join(" ", sentences...)
}
