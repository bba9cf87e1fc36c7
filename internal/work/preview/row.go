package preview

import (
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file decides whether a reader may see a recorded change to a row, and makes its line.

// Row is a change to a record of any resource that the reader can open.
type Row struct {
	View *catalog.View
	Line
}

// rowChange is a change to a row of a view's table.
type rowChange struct {
	journal.Carried
	// find has the columns that identify the row as it is stored now. It is nil if none do.
	find records.Values
	// missing is the whole row, if the change has left it out of the table: a delete, or an insert that was rolled back.
	missing records.Values
}

// newRowChange returns a journaled change, which is stored unless it has been rolled back.
func newRowChange(carried journal.Carried, rolledBack bool) rowChange {
	change, stored, other := rowChange{Carried: carried}, carried.After, carried.Before
	if rolledBack {
		stored, other = other, stored
	}
	if stored == nil {
		change.missing = other
	} else {
		change.find = change.keyOf(stored)
	}
	return change
}

// keyOf returns the columns that identify a row, or nil if none do.
func (c rowChange) keyOf(row records.Values) records.Values {
	if len(c.Key) == 0 {
		return nil
	}
	key := records.Values{}
	for _, name := range c.Key {
		key[name] = row[name]
	}
	return key
}

// linesOf returns a line for each change. Its Outcome is Hidden if the view does not reach the row.
func linesOf(db *gorm.DB, view *catalog.View, changes []rowChange) ([]Line, error) {
	return linesWithin(db, view, view.Restrict, changes)
}

// addChildren shows the missing rows that are Hidden only because their scope goes through parents that are missing too.
func addChildren(db *gorm.DB, view *catalog.View, changes []rowChange, lines []Line, parents []records.Missing) error {
	var places []int
	var hidden []rowChange
	for i, change := range changes {
		if change.missing != nil && lines[i].Outcome() == Hidden {
			places, hidden = append(places, i), append(hidden, change)
		}
	}
	if len(parents) == 0 {
		return nil
	}
	found, err := linesWithin(db, view, func(set records.Query) records.Query { return view.Restrict(set).Supposing(parents) }, hidden)
	if strings.HasPrefix(database.SQLState(err), "42") {
		return nil // The scope needs a real table, as it does to group by its key.
	}
	for i, line := range found {
		lines[places[i]] = line
	}
	return err
}

// linesWithin is linesOf with the view's scope given.
func linesWithin(db *gorm.DB, view *catalog.View, scope func(records.Query) records.Query, changes []rowChange) ([]Line, error) {
	// All that are found by the same columns are read together. Those that may no longer be readable are kept apart.
	type group struct {
		findBy  string
		retyped bool
	}
	groups := map[group][]int{}
	for i, change := range changes {
		of := group{strings.Join(slices.Sorted(maps.Keys(change.find)), "\x00"), change.Retyped}
		groups[of] = append(groups[of], i)
	}
	lines := make([]Line, len(changes))
	for _, places := range groups {
		var versions []records.Version
		for _, i := range places {
			versions = append(versions, changes[i].versions()...)
		}
		loaded, err := view.Resource.Table.LoadVersions(db, versions, scope)
		if records.IsBadValue(err) {
			continue // A column no longer takes what was recorded, so the scope cannot be asked.
		}
		if err != nil {
			return nil, err
		}
		for _, i := range places {
			lines[i] = changes[i].line(view, loaded[0], loaded[1], loaded[2])
			loaded = loaded[3:]
		}
	}
	return lines, nil
}

// versions returns the row before, after and now. An end at which there is no row stands for the other.
func (c rowChange) versions() []records.Version {
	before, after := c.Before, c.After
	if before == nil {
		before = after
	}
	if after == nil {
		after = before
	}
	now := records.Values{}
	if c.find == nil {
		now = after
	}
	return []records.Version{{Values: before, Find: c.find}, {Values: after, Find: c.find}, {Values: now, Find: c.find}}
}

// line compares the versions of a row, if the reader may see them.
func (c rowChange) line(view *catalog.View, before, after, now records.LoadedVersion) (line Line) {
	table := view.Resource.Table
	switch {
	// A whole row is asked about as it was: its key may be someone else's by now.
	case c.Before == nil && after.InScope:
		line.After = after.Record
		line.listValues(view, after.Record, c.After)
	case c.After == nil && before.InScope:
		line.Before = before.Record
		line.listValues(view, before.Record, c.Before)
	case c.Before != nil && c.After != nil && c.isReachable(before, after, now):
		line.Before, line.After, line.changed = before.Record, after.Record, c.Differing
		line.compare(view)
		switch was, is := table.SoftDeleted(line.Before), table.SoftDeleted(line.After); {
		case is && !was:
			line.Reason = message.New("Marked as deleted.")
		case was && !is:
			line.Reason = message.New("No longer marked as deleted.")
		}
	default:
		return Line{}
	}
	line.Absent = !now.Stored || !now.InScope
	if table.HasKey() {
		line.Key = table.Key(now.Record)
		if !now.Stored {
			line.Key = table.Key(line.Record())
		}
	}
	return line
}

// isReachable reports whether the reader may see an update. Its other columns are read from the row as it is now, so that
// must be in scope, unless this very change is what stands between it and the scope.
func (c rowChange) isReachable(before, after, now records.LoadedVersion) bool {
	if len(c.Key) == 0 && c.find == nil {
		return before.InScope || after.InScope // With no key, whole rows are recorded.
	}
	return now.Stored && (now.InScope || before.InScope && after.Current || after.InScope && before.Current)
}

// listValues fills in Fields for a row that is added or deleted: the columns that a view may see, and that had a value.
func (l *Line) listValues(view *catalog.View, record any, values records.Values) {
	resource := view.Resource
	for _, column := range view.Columns() {
		if resource.IsDerived(column.Name) {
			continue
		}
		hasValue := slices.ContainsFunc(resource.PartsOf(column.Name), func(name string) bool { return values[name] != nil && *values[name] != "" })
		if column.Text != nil && (hasValue || resource.Table.Field(column.Name) == nil) {
			hasValue = false
			// A column that cannot be worked out is left out.
			_ = fault.Catch(func() error {
				hasValue = view.TextOf(column, record) != ""
				return nil
			})
		}
		if hasValue {
			l.Fields = append(l.Fields, Field{column.Name, column.Label, column})
		}
	}
}
