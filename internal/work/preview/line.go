// Package preview sets records side by side, before and after a change: one
// that work would make, or one that a run has recorded. It commits nothing.
package preview

import (
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/models"
)

// Line is one record's part in a change.
type Line struct {
	Key string
	// Position is the target's in a journaled run.
	Position int64
	// Before is nil for a record that the reader cannot see, or that is added. After is nil unless it succeeds and is still there.
	Before, After any
	// Fields are those that differ between the two.
	Fields []Field
	// Disposition is empty if it succeeds.
	Disposition models.Disposition
	// Reason says why it does not succeed.
	Reason message.Text
	// Absent is set if the record has no page for the reader now, and Numbered if the target is no record at all.
	Absent, Numbered bool

	// The rest is for journaled work. Counts is all that it writes for the target besides the target's own row, and Rows lists some of that.
	Counts Counts
	Rows   []Row
	// Unlisted is how many rows were passed over since the reader cannot open them. NextRow is where to go on from, or 0.
	Unlisted, NextRow int
	// Together is how many targets were changed as one. The first of them has the rows of all.
	Together int

	// changed names the stored columns that differ, and partial is set if the reader may not see every stored column.
	changed []string
	partial bool
}

// Record returns the record as it was or, if it is added, as it becomes. It is nil if the reader cannot see it.
func (l Line) Record() any {
	if l.Before != nil {
		return l.Before
	}
	return l.After
}

// Fail marks the record as one that does not succeed.
func (l *Line) Fail(disposition models.Disposition, reason message.Text) {
	l.Disposition, l.Reason = disposition, reason
}

// The outcomes of a line that are not dispositions.
const (
	Changed   = "changed"
	Unchanged = "unchanged"
	Added     = "added"
	Deleted   = "deleted"
	Hidden    = "hidden"
	// Concealed is Unchanged for a reader who may not see every column. Telling the two apart would let them test a guess at a value.
	Concealed = "concealed"
)

// Outcome says what becomes of the record: its Disposition, or one of the constants.
func (l Line) Outcome() string {
	switch {
	case l.Disposition != "":
		return string(l.Disposition)
	case l.Numbered && len(l.Counts) == 0:
		return Unchanged
	case l.Numbered:
		return Changed
	case l.Before == nil && l.After != nil:
		return Added
	case l.Before == nil:
		return Hidden
	case l.After == nil:
		return Deleted
	case len(l.Fields) == 0 && l.partial:
		return Concealed
	case len(l.Fields) == 0:
		return Unchanged
	}
	return Changed
}

// Field is a column that differs. Only the resource's declared columns may show their values: for any other, Column is nil.
type Field struct {
	Name, Label string
	Column      *catalog.Column
}

// compare fills in Fields with what a view may see: the stored columns that have changed, and those with only Text that read
// differently. Joined columns, and those in SQL, are left out.
func (l *Line) compare(view *catalog.View) {
	resource, hidden := view.Resource, view.HiddenColumns()
	l.Fields = nil
	l.partial = slices.ContainsFunc(hidden, func(name string) bool { return resource.Table.Field(name) != nil })
	accounted := hidden
	for _, column := range view.Columns() {
		parts := resource.PartsOf(column.Name)
		differs := slices.ContainsFunc(parts, func(name string) bool { return slices.Contains(l.changed, name) })
		if column.Text != nil && column.Link == "" && resource.Table.Field(column.Name) == nil {
			// A column that cannot be worked out is left out.
			_ = fault.Catch(func() error {
				differs = view.TextOf(column, l.Before) != view.TextOf(column, l.After)
				return nil
			})
		}
		if differs {
			l.Fields = append(l.Fields, Field{column.Name, column.Label, column})
			accounted = append(accounted, parts...)
		}
	}
	for _, name := range l.changed {
		if !slices.Contains(accounted, name) {
			l.Fields = append(l.Fields, Field{Name: name, Label: forms.Humanize(name)})
		}
	}
}

// Recorded returns the lines of changes that a run has made. A record shows only if the
// reader's undo could reach it, since the change may have taken it out of scope.
func Recorded(db *gorm.DB, view *catalog.View, changes []records.Change) ([]Line, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	shape, err := edit.NewEditor(db, view.Resource.Table)
	if err != nil {
		return nil, err
	}
	undoing, err := shape.PlanUndo(db, view, changes)
	if err != nil {
		return nil, err
	}
	_, newValues := edit.BeforeAndAfter(changes)
	after, err := loadEvenOutOfScope(view, shape.Simulate(db, newValues).WithDeleted(), slices.Collect(maps.Keys(undoing.Restored)))
	lines := make([]Line, len(changes))
	for i, change := range changes {
		line := Line{Key: change.Key}
		before, err := undoing.Restored.One(line.Key)
		if err == nil && before != nil && after[line.Key] != nil {
			line.Before, line.After = before, after[line.Key]
			line.changed = edit.Columns(change.After)
			line.compare(view)
		}
		lines[i] = line
	}
	return lines, err
}
