package importer

import (
	"slices"

	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/text/message"
)

// unusedColumns finds the columns that no field reads. One with no name counts only if it holds something.
type unusedColumns struct {
	found []int // their indexes
	// empty are the indexes of those with no name in which nothing has been seen yet.
	empty []int
}

func newUnusedColumns(reader *Reader, header []string) *unusedColumns {
	u := &unusedColumns{}
	for i, name := range header {
		switch {
		case isReasonHeader(name), slices.ContainsFunc(reader.columns, func(c *column) bool { return c.number == i+1 }):
		case name == "":
			u.empty = append(u.empty, i)
		default:
			u.found = append(u.found, i)
		}
	}
	return u
}

func (u *unusedColumns) observe(cells []sheets.Cell) {
	u.empty = slices.DeleteFunc(u.empty, func(i int) bool {
		if cells[i].Blank() {
			return false
		}
		u.found = append(u.found, i)
		return true
	})
}

// recordUnused fills in Ignored, and warns of them: a misspelt header looks the same as one that is not wanted.
func (r *Report) recordUnused(u *unusedColumns) {
	const mostNamed = 30
	slices.Sort(u.found)
	var names []message.Text
	for _, i := range u.found {
		name := r.Plan.Header[i]
		shown := message.Literal(excerpt(name))
		if name == "" {
			shown = columnName(r.Plan.Header, i+1)
			name = shown.String()
		}
		r.Ignored, names = append(r.Ignored, name), append(names, shown)
	}
	switch list := message.Join(", ", names[:min(len(names), mostNamed)]...); {
	case len(names) > mostNamed:
		more := len(names) - mostNamed
		r.Plan.Warnings = append(r.Plan.Warnings,
			message.Plural(more, "Not imported: %s and %d more column.", "Not imported: %s and %d more columns.", list, more))
	case len(names) > 0:
		r.Plan.Warnings = append(r.Plan.Warnings, message.New("Not imported: %s.", list))
	}
}
