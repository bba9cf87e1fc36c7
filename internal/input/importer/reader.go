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
	width   int
}

// Row is one record.
type Row struct {
	Number  int // as a spreadsheet shows it
	Cells   []sheets.Cell
	Values  forms.Values // for Form.Parse; nil if there is a Problem
	Problem message.Text
}

// Read opens the file for which p was made. It returns a *sheets.Error if the
// file or the form no longer fits the plan.
func Read(file io.ReaderAt, size int64, form *forms.Form, zone *time.Location, p Plan) (*Reader, error) {
	const changed = "The import has changed since this file was checked. Upload the file again."
	if checkChoices(form, p.Choices) != nil {
		return nil, refuse(changed)
	}
	for _, field := range form.Fields {
		if column := p.Choices.Columns[field.Name]; column > len(p.Header) || column < 1 && needsColumn(form, field) {
			return nil, refuse(changed)
		}
	}
	sheet, err := sheets.Open(file, size, p.Choices.Options, nil)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(storableHeader(sheet), p.Header) {
		_ = sheet.Close() // the refusal says more
		return nil, refuse("This is not the file that was checked. Upload it again.")
	}
	return newReader(sheet, form, zone, p), nil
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
	r := &Reader{sheet: sheet, form: form, width: p.Width}
	defaults := form.Defaults(zone)
	for _, field := range form.Fields {
		c := &column{
			field: field, number: None, name: message.Label(field.Label),
			convention: p.Choices.Conventions[field.Name], defaults: defaults[field.Name],
		}
		if number := p.Choices.Columns[field.Name]; number > 0 {
			c.number, c.name = number, cite(p.Header, number)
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
			row := Row{Number: source.Number, Cells: source.Cells}
			if row.Problem = r.shapeProblem(source.Cells); row.Problem.IsZero() {
				values, problems := r.readCells(source.Cells)
				if row.Problem = r.join(problems); row.Problem.IsZero() {
					row.Values = values
				}
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

var shiftedRow = message.New("The row has more cells than the header has columns, so its values may be in the wrong ones. " +
	"Remove the extra cell, or put quotes around a value that contains the delimiter.")

// shapeProblem says why a row is not a record at all, or returns "".
func (r *Reader) shapeProblem(cells []sheets.Cell) message.Text {
	switch header := r.sheet.Header(); {
	case r.isShifted(cells):
		return shiftedRow
	case repeatsHeader(cells, header):
		return message.New("The row repeats the column names. Remove it.")
	case isTotals(cells, header):
		return message.New("The row holds totals, not a record. Remove it.")
	}
	return message.Text{}
}

// isShifted is false in a workbook, where a cell beside the table is only a note.
func (r *Reader) isShifted(cells []sheets.Cell) bool {
	return r.sheet.Detected().Format == sheets.CSV && (r.width > 0 && len(cells) > r.width ||
		slices.ContainsFunc(cells[len(r.sheet.Header()):], func(c sheets.Cell) bool { return !c.Blank() }))
}

// readCells returns the values that can be read, and a sentence for each other field.
func (r *Reader) readCells(cells []sheets.Cell) (values forms.Values, problems map[string]message.Text) {
	values, problems = make(forms.Values, len(r.columns)), map[string]message.Text{}
	for _, c := range r.columns {
		if read, problem := c.read(c.cell(cells)); !problem.IsZero() {
			problems[c.field.Name] = problem
		} else if len(read) > 0 {
			values[c.field.Name] = read
		}
	}
	return values, problems
}

func (r *Reader) join(problems map[string]message.Text) message.Text {
	var sentences []message.Text
	for _, c := range r.columns {
		if problem := problems[c.field.Name]; !problem.IsZero() {
			sentences = append(sentences, problem)
		}
	}
	return message.Join(" ", sentences...)
}

// Describe puts the errors of Form.Parse into sentences that cite the sheet's columns.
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
