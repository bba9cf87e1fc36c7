package importer

import (
	"context"
	"iter"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Rows is the second pass over the file, to be made once. It yields each row as ValidatedRows
// does, and gives the report its preview and its problems.
func (i *Inspection) Rows(ctx context.Context) iter.Seq2[Row, error] {
	return i.reader.validatedRows(ctx, func(row Row, unreadable forms.Errors) {
		var problems []Problem
		if !row.Problem.IsZero() {
			problems = append(problems, Problem{Row: row.Number, Text: row.Problem})
		}
		if len(unreadable)+len(row.Invalid) > 0 {
			problems = cellProblems(i.reader.columns, row, unreadable)
		}
		i.addRow(i.reader, row, problems)
	})
}

func cellProblems(columns []*column, row Row, unreadable forms.Errors) (problems []Problem) {
	for _, c := range columns {
		switch name := c.field.Name; {
		case !unreadable[name].IsZero():
			problems = append(problems, Problem{row.Number, c.name, unreadable[name]})
		case !row.Invalid[name].IsZero():
			problems = append(problems, Problem{row.Number, c.name, message.Sentence(c.name, row.Invalid[name])})
		}
	}
	return problems
}

// addRow counts a row's problems, and keeps them and its preview while there is room.
func (r *Report) addRow(reader *Reader, row Row, problems []Problem) {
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
	values := reader.Values(row)
	for i, c := range reader.columns {
		text := c.cell(row.Cells).Text
		if read, ok := values[c.field.Name]; ok {
			text = strings.Join(read, "\n")
		} else if text != "" {
			preview.Unread = append(preview.Unread, i)
		}
		preview.Values = append(preview.Values, strings.TrimSpace(text))
	}
	for _, problem := range problems {
		preview.Problem = message.Join(" ", preview.Problem, problem.Text)
	}
	r.Preview = append(r.Preview, preview)
}
