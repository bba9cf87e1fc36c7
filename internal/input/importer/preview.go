package importer

import (
	"context"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// checkRows reads and validates every row as the run will, for the preview and the problems.
func (r *Report) checkRows(ctx context.Context, reader *Reader, zone *time.Location) error {
	// A missing column is a blocker, and would only be repeated for each row.
	checkable := reader.form.Only(func(f *forms.Field) bool {
		return f.Kind != forms.Pick && !f.Dynamic && r.Plan.Choices.Columns[f.Name] > 0
	})
	for row, err := range reader.sheet.Rows() {
		if err != nil {
			return err
		} else if err := ctx.Err(); err != nil {
			return err
		}
		if problem := reader.shapeProblem(row.Cells); !problem.IsZero() {
			r.record(reader, row, nil, []Problem{{Row: row.Number, Text: problem}})
			continue
		}
		values, unread := reader.readCells(row.Cells)
		_, invalid, err := checkable.Parse(ctx, values, forms.Env{Zone: zone})
		if err != nil {
			return err
		}
		var problems []Problem
		for _, c := range reader.columns {
			if text := unread[c.field.Name]; !text.IsZero() {
				problems = append(problems, Problem{row.Number, c.name, text})
			} else if problem := invalid[c.field.Name]; !problem.IsZero() {
				problems = append(problems, Problem{row.Number, c.name, message.Sentence(c.name, problem)})
			}
		}
		r.record(reader, row, values, problems)
	}
	return nil
}

func (r *Report) record(reader *Reader, row sheets.Row, values forms.Values, problems []Problem) {
	if len(problems) > 0 {
		r.ProblemRows++
		r.Problems = append(r.Problems, problems[:min(len(problems), MaxProblems-len(r.Problems))]...)
	}
	if len(r.Preview) == PreviewRows {
		return
	}
	preview := PreviewRow{Number: row.Number}
	for _, c := range reader.columns {
		text := c.cell(row.Cells).Text
		if read, ok := values[c.field.Name]; ok {
			text = strings.Join(read, "\n")
		}
		preview.Values = append(preview.Values, strings.TrimSpace(text))
	}
	for _, problem := range problems {
		preview.Problem = message.Join(" ", preview.Problem, problem.Text)
	}
	r.Preview = append(r.Preview, preview)
}
