package preview

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/edit"
)

// Subject is a record whose history is read.
type Subject struct {
	View *catalog.View
	Key  string
	// Table and RowIDs are what the journal knows it by. Table is nil if the journal is not to be asked.
	Table  *journal.Layout
	RowIDs []string
}

// Past is one recorded change to a Subject, not yet compared.
type Past struct{ change rowChange }

// In returns the changes to the record in a chunk, latest first.
func (s Subject) In(chunk runstore.RecordChunk) (found []Past) {
	for _, unit := range chunk.Units {
		for _, change := range unit.Changes {
			if change.Table.Name != s.Table.Name {
				continue
			}
			if id, _ := change.RowID(); slices.Contains(s.RowIDs, id) {
				found = append(found, Past{newRowChange(change.Carry(s.Table), false)})
			}
		}
	}
	for _, change := range chunk.Edits {
		if change.Key == s.Key {
			found = append(found, Past{s.edited(change)})
		}
	}
	slices.Reverse(found)
	return found
}

func (s Subject) edited(change records.Change) rowChange {
	return rowChange{
		// Its types are not recorded, so any of them may have changed.
		Carried: journal.Carried{Before: change.Before, After: change.After, Differing: edit.Columns(change.After), Retyped: true},
		find:    edit.Identity(s.View.Resource.Table, change),
	}
}

// Lines compares each of some changes. One that the reader may not see is Hidden.
func (s Subject) Lines(db *gorm.DB, past []Past) ([]Line, error) {
	changes := make([]rowChange, len(past))
	for i := range past {
		changes[i] = past[i].change
	}
	return linesOf(db, s.View, changes)
}
