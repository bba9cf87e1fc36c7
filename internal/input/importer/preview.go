package importer

import (
	"context"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// checkRows is the second pass over the file. It reads and validates every row as the
// run will, for the preview and the problems.
func (r *Report) checkRows(ctx context.Context, reader *Reader, zone *time.Location) error {
	// A missing column is a blocker, and would only be repeated for each row.
	checkable := reader.form.Only(func(f *forms.Field) bool {
		return f.Kind != forms.Pick && !f.Dynamic && r.Plan.Choices.Columns[f.Name] > 0
	})
	for row, err := range reader.sheet.Rows() {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if problem := reader.checkIsRecord(row); !problem.IsZero() {
			r.addRow(reader, row, nil, []Problem{{Row: row.Number, Text: problem}})
			continue
		}
		values, unreadable := reader.readCells(row.Cells)
		_, invalid, err := checkable.Parse(ctx, values, forms.Env{Zone: zone})
		if err != nil {
			return err
		}
		var problems []Problem
		for _, c := range reader.columns {
			name := c.field.Name
			switch {
			case !unreadable[name].IsZero():
				problems = append(problems, Problem{row.Number, c.name, unreadable[name]})
			case !invalid[name].IsZero():
				problems = append(problems, Problem{row.Number, c.name, message.Sentence(c.name, invalid[name])})
			}
		}
		r.addRow(reader, row, values, problems)
	}
	return nil
}

// addRow counts a row's problems, and keeps them and its preview while there is room.
func (r *Report) addRow(reader *Reader, row sheets.Row, values forms.Values, problems []Problem) {
	if len(problems) == 0 && r.ProblemRows == 0 {
		r.Plan.SoundAtStart++
	}
	if len(problems) > 0 {
		r.ProblemRows++
		r.Plan.Failing++
		room := MaxProblems - len(r.Problems)
		r.Problems = append(r.Problems, problems[:min(len(problems), room)]...)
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
