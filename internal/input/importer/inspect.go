package importer

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Inspect reads the whole file twice: to settle each column's convention, and to
// check every row by it. Fields that name records or have dynamic choices are
// left for the run to check. A file that cannot be read, or choices that do not
// fit the form, give a *sheets.Error.
func Inspect(ctx context.Context, file io.ReaderAt, size int64, form *forms.Form, zone *time.Location, c Choices) (*Report, error) {
	if err := checkChoices(form, c); err != nil {
		return nil, err
	}
	sheet, err := sheets.Open(file, size, c.Options, indexFields(form).knows)
	if err != nil {
		return nil, err
	}
	defer sheet.Close()

	report := &Report{Detected: sheet.Detected()}
	plan := &report.Plan
	plan.Header = storableHeader(sheet)
	plan.Choices = Choices{Options: report.Detected.Options, Conventions: c.Conventions}
	plan.Choices.Columns, report.Blockers = mapColumns(plan.Header, form, c.Columns)
	report.askAboutAmbiguities()

	reader := newReader(sheet, form, zone, *plan)
	if err := report.survey(ctx, reader); err != nil {
		return nil, err
	}
	report.listColumns(reader)
	if err := report.checkRows(ctx, reader, zone); err != nil {
		return nil, err
	}
	return report, nil
}

func (r *Report) askAboutAmbiguities() {
	for _, ambiguity := range r.Detected.Ambiguities {
		answers := sheets.Encodings
		if ambiguity.Option == "worksheet" {
			answers = nil
			for _, name := range r.Detected.Worksheets {
				answers = append(answers, sheets.Choice{Value: name, Label: message.Literal(name)})
			}
		}
		r.Questions = append(r.Questions, Question{ambiguity.Option, ambiguity.Text, answers})
	}
}

// survey counts the rows and settles what depends on all of them.
func (r *Report) survey(ctx context.Context, reader *Reader) error {
	var columns []*evidence
	for _, c := range reader.columns {
		if c.number > 0 && conventionsOf(c.field) != nil {
			columns = append(columns, &evidence{column: c})
		}
	}
	narrowest := sheets.MaxColumns
	for row, err := range reader.sheet.Rows() {
		if err != nil {
			return err
		} else if err := ctx.Err(); err != nil {
			return err
		}
		r.Plan.Rows++
		narrowest = min(narrowest, len(row.Cells))
		if reader.shapeProblem(row.Cells).IsZero() {
			for _, e := range columns {
				e.observe(row.Number, e.cell(row.Cells))
			}
		}
	}
	if r.Plan.Rows == 0 {
		r.Blockers = append(r.Blockers, blockerf("The file has no rows below the column names in row %d.", r.Detected.HeaderRow))
	} else if r.Detected.Format == sheets.CSV {
		r.Plan.Width, reader.width = narrowest, narrowest
	}
	r.settle(columns)
	return nil
}

func (r *Report) settle(columns []*evidence) {
	r.Plan.Choices.Conventions = map[string]string{}
	for _, e := range columns {
		if e.convention == "" {
			var question *Question
			if e.convention, question = e.settle(columns); question != nil {
				r.Questions = append(r.Questions, *question)
			}
		}
		if e.convention != "" {
			r.Plan.Choices.Conventions[e.field.Name] = e.convention
		}
		if e.currencies[1].row != 0 {
			r.Blockers = append(r.Blockers, blockerf("%s mixes currencies: %v, but %v. Write all its amounts in one.",
				e.name, e.currencies[0].cite(), e.currencies[1].cite()))
		}
	}
}

func (r *Report) listColumns(reader *Reader) {
	used := map[int]bool{}
	for _, c := range reader.columns {
		used[c.number] = true
		r.Columns = append(r.Columns, Column{
			Field: c.field.Name, Label: c.field.Label, Required: needsColumn(reader.form, c.field),
			Column: max(c.number, 0), Convention: c.convention, Alternatives: conventionsOf(c.field),
		})
	}
	for i, name := range r.Plan.Header {
		if name != "" && !used[i+1] && !isReason(name) {
			r.Ignored = append(r.Ignored, name)
		}
	}
	if len(r.Blockers) == 0 && !slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Column > 0 }) {
		r.Blockers = append(r.Blockers, blockerf("None of the file's columns is known. Name them as the template does: %s.",
			strings.Join(fieldNames(reader.form), ", ")))
	}
}
