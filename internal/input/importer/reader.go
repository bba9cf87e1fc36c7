package importer

import (
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Reader reads a file by a plan. It is not safe for concurrent use.
type Reader struct {
	sheet   *sheets.Sheet
	form    *forms.Form
	columns []*column // one for each field
	// width and repeated are as in Plan.
	width    int
	repeated map[int]int
	// tenantCells is set while a file is inspected, as Plan.TenantCells gives it.
	tenantCells []int
}

// Row is one row of the file below the header, read as the values of a form.
type Row struct {
	Number  int // as a spreadsheet shows it
	Cells   []sheets.Cell
	Values  forms.Values // for Form.Parse; nil if there is a Problem
	Problem message.Text
}

// Read opens the file for which p was made. It returns a *sheets.Error if the
// file or the form no longer fits the plan.
func Read(file io.ReaderAt, size int64, form *forms.Form, zone *time.Location, p Plan) (*Reader, error) {
	if !p.fits(form) {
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

// fits reports whether the plan can still be followed, since a deploy may have changed the form.
func (p Plan) fits(form *forms.Form) bool {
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
	r := &Reader{sheet: sheet, form: form, width: p.Width, repeated: p.Repeated}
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
			if !yield(r.readRow(source), nil) {
				return
			}
		}
	}
}

// readRow gives a row either its values or, in the order of the fields, all its problems.
func (r *Reader) readRow(source sheets.Row) Row {
	row := Row{Number: source.Number, Cells: source.Cells, Problem: r.checkIsRecord(source)}
	if !row.Problem.IsZero() {
		return row
	}
	values, problems := r.readCells(source.Cells)
	if len(problems) == 0 {
		row.Values = values
		return row
	}
	var sentences []message.Text
	for _, c := range r.columns {
		sentences = append(sentences, problems[c.field.Name])
	}
	row.Problem = message.Join(" ", sentences...)
	return row
}

// readCells returns the values that can be read, and a sentence for each other field.
func (r *Reader) readCells(cells []sheets.Cell) (values forms.Values, problems map[string]message.Text) {
	values = make(forms.Values, len(r.columns))
	problems = map[string]message.Text{}
	for _, c := range r.columns {
		texts, problem := c.read(c.cell(cells))
		switch {
		case !problem.IsZero():
			problems[c.field.Name] = problem
		case len(texts) > 0:
			values[c.field.Name] = texts
		}
	}
	return values, problems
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
