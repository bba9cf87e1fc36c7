package importer

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/parallel"
)

// Inspection is a file that has been read once, and whose Report lacks only what Rows adds to it. Close it when done.
type Inspection struct {
	*Report
	reader *Reader
}

// Reader describes the file's columns in messages.
func (i *Inspection) Reader() *Reader { return i.reader }

// Close removes temporary files. It does not close the file that was surveyed.
func (i *Inspection) Close() error { return i.reader.Close() }

// Survey reads a whole file, to detect each column's convention. Fields that name records or have dynamic
// choices are left for the run to check. A file that cannot be read, or choices that do not fit the form, give a *sheets.Error.
// rowsRead is kept up as it goes.
func Survey(ctx context.Context, file io.ReaderAt, size int64, form *forms.Form, zone *time.Location, c Choices, rowsRead *atomic.Int64) (*Inspection, error) {
	if err := checkChoices(form, c); err != nil {
		return nil, err
	}
	sheet, err := sheets.Open(file, size, c.Options, indexFields(form).has)
	if err != nil {
		return nil, err
	}
	report := &Report{Detected: sheet.Detected()}
	plan := &report.Plan
	plan.Header, plan.Revision = storableHeader(sheet), revision
	if c.ColumnsOf != "" && c.ColumnsOf != plan.HeaderDigest() && len(c.Columns) > 0 {
		c.Columns, report.ColumnsDropped = nil, true
	}
	noted := readNotedChoices(plan.Header, form)
	plan.Choices = Choices{Options: report.Detected.Options, Conventions: c.Conventions}
	report.chooseColumns(form, noted.columnsUnder(c.Columns), c.Remembered)
	report.askAboutAmbiguities(c.Attended)

	reader := newReader(sheet, form, zone, *plan)
	reader.tenantCells, reader.lastWins = plan.TenantCells(c.TenantColumn), c.LastWins
	if err := report.survey(ctx, reader, noted.Conventions, rowsRead); err != nil {
		_ = sheet.Close() // the refusal says more
		return nil, err
	}
	report.listColumns(reader)
	return &Inspection{report, reader}, nil
}

// askAboutAmbiguities adds a question for each option that package sheets could only guess. Where there is
// nobody to ask and the guess will do, or it will do for anyone, it adds a warning.
func (r *Report) askAboutAmbiguities(attended bool) {
	for _, a := range r.Detected.Ambiguities {
		if a.Assumption.IsZero() || attended && !a.Minor {
			r.Questions = append(r.Questions, Question{Name: a.Option, Text: a.Text, Answers: a.Answers, Samples: a.Samples})
		} else {
			r.Plan.Warnings = append(r.Plan.Warnings, a.Assumption)
		}
	}
}

// surveyBatch is how many rows are looked at while the next are read.
const surveyBatch = 500

// survey is the first pass over the file. It counts the rows, finds their width, their repeated keys and the columns
// that are not used, and decides the convention of each column of numbers or dates. noted are those that the file states.
func (r *Report) survey(ctx context.Context, reader *Reader, noted map[string]notation.Convention, rowsRead *atomic.Int64) error {
	var detectors []*detector
	for _, c := range reader.columns {
		if c.number > 0 && conventionsOf(c.field) != nil {
			detectors = append(detectors, newDetector(c, noted[c.field.Name]))
		}
	}
	keys, unused := newKeyLog(reader), newUnusedColumns(reader, r.Plan.Header)
	defer keys.close()
	narrowest := sheets.MaxColumns
	observe := func(rows []sheets.Row) (int, error) {
		for _, row := range rows {
			if r.Plan.Rows++; r.Plan.Rows == 1 {
				for _, cell := range row.Cells {
					r.FirstRow = append(r.FirstRow, excerpt(cell.Text))
				}
			}
			narrowest = min(narrowest, len(row.Cells))
			if !reader.checkIsRecord(row).IsZero() {
				continue
			}
			for _, d := range detectors {
				d.observe(row.Number, d.cell(row.Cells))
			}
			unused.observe(row.Cells)
			if err := keys.add(row); err != nil {
				return 0, err
			}
		}
		return len(rows), nil
	}
	rowsRead.Store(0)
	for count, err := range parallel.Map(InBatches(reader.sheet.Rows(), surveyBatch, sheets.Row.Size), 1, observe) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		rowsRead.Add(int64(count))
	}
	if r.Plan.Rows == 0 {
		r.Blockers = append(r.Blockers, blockerf("The file has no rows below the column names in row %d.", r.Detected.HeaderRow))
	} else if r.Detected.Format == sheets.CSV {
		r.Plan.Width, reader.width = narrowest, narrowest
	}
	r.recordConventions(detectors)
	r.recordUnused(unused)
	return r.recordRepeats(ctx, reader, keys)
}

// recordConventions gives each column, and the plan, the convention that was chosen or
// detected. It adds a question where there is neither, and a blocker for mixed currencies.
func (r *Report) recordConventions(detectors []*detector) {
	r.Plan.Choices.Conventions = map[string]notation.Convention{}
	for _, d := range detectors {
		if d.convention == "" {
			convention, question := d.decide(detectors)
			d.convention = convention
			if question != nil {
				r.Questions = append(r.Questions, *question)
			}
		}
		if d.convention != "" {
			r.Plan.Choices.Conventions[d.field.Name] = d.convention
		}
		if d.otherCurrency.row != 0 {
			r.Blockers = append(r.Blockers, blockerf("%s mixes currencies: %s, but %s. Write all its amounts in one.",
				d.name, d.firstCurrency.describe(), d.otherCurrency.describe()))
		}
	}
}

// listColumns fills in Columns, and blocks a file in which no field has a column.
func (r *Report) listColumns(reader *Reader) {
	for _, c := range reader.columns {
		r.Columns = append(r.Columns, Column{
			Field: c.field.Name, Label: c.field.Label, Required: needsColumn(reader.form, c.field),
			Column: max(c.number, 0), Convention: string(c.convention), Alternatives: conventionMenu(conventionsOf(c.field)),
		})
	}
	if len(r.Blockers) == 0 && !slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Column > 0 }) {
		r.Blockers = append(r.Blockers, blockerf("None of the file's columns is known. Name them as the template does: %s.",
			strings.Join(fieldNames(reader.form), ", ")))
	}
}
