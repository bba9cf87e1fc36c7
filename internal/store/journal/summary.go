package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Count is how many rows of a table were written. A row that was changed several times counts once.
type Count struct {
	// Table and Label are the Name and Label of a Layout.
	Table, Label            string
	Added, Changed, Deleted int64
}

// Written is the rows of one table that some units wrote.
type Written struct {
	Count
	// ChangedRows has the RowID of each row that counts as Changed, and OtherRows those of the rest. A table with no key has none.
	ChangedRows, OtherRows []string
}

// Summarize returns what units wrote, table by table, in the order of first writing.
func Summarize(units []Unit) []*Written {
	var tables []*Written
	type tableRow struct{ table, id string }
	seen := make(map[tableRow]bool, len(units))
	for _, unit := range units {
		for _, change := range unit.Changes {
			i := slices.IndexFunc(tables, func(w *Written) bool { return w.Table == change.Table.Name })
			if i < 0 {
				i, tables = len(tables), append(tables, &Written{Count: Count{Table: change.Table.Name, Label: change.Table.Label}})
			}
			id, keyed := change.RowID()
			first := !keyed || !seen[tableRow{change.Table.Name, id}]
			seen[tableRow{change.Table.Name, id}] = true
			tables[i].add(change, id, keyed && first, first)
		}
	}
	return tables
}

// add counts a change. list says whether to list its row, and first whether it is the first change to it.
func (w *Written) add(change Change, id string, list, first bool) {
	rows := &w.OtherRows
	switch {
	case change.Before == nil:
		w.Added++
	case change.After == nil:
		w.Deleted++
	case first:
		w.Changed++
		rows = &w.ChangedRows
	}
	if list {
		*rows = append(*rows, id)
	}
}

// RowID names the row within its table, by the key that it was left with. keyed is false if the table has none.
func (c Change) RowID() (id string, keyed bool) {
	image := c.After
	if image == nil {
		image = c.Before
	}
	return rowID(image.pick(c.Table.Key)), len(c.Table.Key) > 0
}

// rowID joins the parts of a key into text that is short enough for an index.
func rowID(parts []string) string {
	const longest = 100
	if len(parts) > 1 {
		for i, part := range parts {
			parts[i] = strconv.Itoa(len(part)) + ":" + part
		}
	}
	id := strings.Join(parts, "")
	if len(id) <= longest {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:])
}

// LayoutOf returns a model's table as the journal knows it, or nil if that is a view.
func LayoutOf(db *gorm.DB, model *records.Table) (*Layout, error) {
	s, err := loadSchema(db, &Declared{Own: model})
	if err != nil || s.own == nil {
		return nil, err
	}
	return s.own.Layout, nil
}

// RowIDs returns the RowID of each row of a query on the table. It returns none if the table has no key.
func (l *Layout) RowIDs(set records.Query) ([]string, error) {
	if len(l.Key) == 0 {
		return nil, nil
	}
	names := make([]string, len(l.Key))
	for i, column := range l.Key {
		names[i] = l.Columns[column].Name
	}
	var texts []string
	if err := set.DB().Select("rundesk.journal_image(ROW?)", set.Table.Columns(names)).Scan(&texts).Error; err != nil {
		return nil, err
	}
	ids := make([]string, len(texts))
	for i, text := range texts {
		key, err := parseImage(text, len(names))
		if err != nil {
			return nil, err
		}
		ids[i] = rowID(key)
	}
	return ids, nil
}
