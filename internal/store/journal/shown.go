package journal

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// This file carries what was recorded to the tables and the columns of today, for showing it.

// TableID is a table as a Layout names it.
type TableID struct {
	Name string
	OID  uint32
}

// Identify returns the TableID of each model, in one statement. It is zero for one whose rows are
// never recorded under its own name: a view, a partition, or a table that is missing.
func Identify(db *gorm.DB, models []*records.Table) ([]TableID, error) {
	names := make([]string, len(models))
	for i, model := range models {
		names[i] = model.QuotedName(db)
	}
	var ids []TableID
	var next TableID
	err := eachRow(db, `
		SELECT coalesce(relnamespace::regnamespace || '.' || quote_ident(relname), ''), coalesce(oid::bigint, 0)
		FROM unnest($1::text[]) WITH ORDINALITY AS given(name, nth)
		LEFT JOIN pg_class ON oid = to_regclass(name) AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY nth`,
		[]any{records.ArrayLiteral(names)}, []any{&next.Name, &next.OID}, func() error {
			ids = append(ids, next)
			return nil
		})
	return ids, err
}

// Carried is a Change in the columns that its table has now.
type Carried struct {
	// Before is nil for an insert, and After for a delete. They lack the columns that have been dropped.
	Before, After records.Values
	// Differing names the columns that an update changed, dropped ones too.
	Differing []string
	// Key names the columns that identified the row. It is empty if none did.
	Key []string
	// Retyped is set if a column has another type now, which may not take the recorded value.
	Retyped bool
}

// Carry returns a change to the table under the names of today's columns. today is nil if the table is known to be as it was.
func (c Change) Carry(today *Layout) Carried {
	var carried Carried
	if c.Before != nil {
		carried.Before = records.Values{}
	}
	if c.After != nil {
		carried.After = records.Values{}
	}
	for i, column := range c.Table.Columns {
		now, exists := column, true
		if today != nil {
			now, exists = today.successorOf(c.Table, column)
		}
		if slices.Contains(c.Table.Key, i) {
			carried.Key = append(carried.Key, now.Name)
		}
		if c.Before != nil && c.After != nil && c.Before[i] != c.After[i] {
			carried.Differing = append(carried.Differing, now.Name)
		}
		if exists {
			carried.Retyped = carried.Retyped || now.Type != column.Type
			setValue(carried.Before, now.Name, c.Before, i)
			setValue(carried.After, now.Name, c.After, i)
		}
	}
	return carried
}

// successorOf finds a recorded column as an undo does: by its name, or else by its number. If it is gone, it is returned as it was.
func (l *Layout) successorOf(recorded *Layout, column Column) (now Column, exists bool) {
	i := l.index(column.Name)
	if i < 0 && l.OID == recorded.OID {
		i = slices.IndexFunc(l.Columns, func(c Column) bool { return c.Number == column.Number && recorded.index(c.Name) < 0 })
	}
	if i < 0 {
		return column, false
	}
	return l.Columns[i], true
}

func setValue(values records.Values, name string, image Image, column int) {
	switch {
	case image == nil, image[column] == unknown:
	case image[column] == null:
		values[name] = nil
	default:
		values[name] = &image[column]
	}
}

// Counts returns the counts of Summarize.
func Counts(units []Unit) (counts []Count) {
	for _, written := range Summarize(units) {
		counts = append(counts, written.Count)
	}
	return counts
}
