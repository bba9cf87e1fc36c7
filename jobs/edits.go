package jobs

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/edit"
	"github.com/rundesk/rundesk/models"
)

// editor is the work of an edit or of its undo, for one chunk.
type editor struct {
	*recordSource
	shape *edit.Shape
	env   *catalog.Env
	// undoing is set in an undo.
	undoing *edit.Undoing
	// rows says which row is meant, in an edit, by a key that several have.
	rows records.Rows

	writes    edit.Writes
	positions map[string]int64
	changes   []records.Change
}

// newEditor reads the table's shape for each chunk, under its locks, since a migration may run beside a long run.
func (s *recordSource) newEditor(tx *database.Tx, env *catalog.Env) (*editor, error) {
	shape, err := edit.Inspect(tx.DB, s.table)
	return &editor{recordSource: s, shape: shape, env: env, writes: edit.Writes{}, positions: map[string]int64{}}, err
}

// restored returns some records as an undo would leave them.
func (e *editor) restored(db *gorm.DB, grant *access.Grant, keys []string) (records.Targets, error) {
	changes, err := e.undone.Find(db, keys)
	if err != nil {
		return nil, err
	}
	if e.undoing, err = e.shape.Undo(db, grant.View, changes); err != nil {
		return nil, err
	}
	return e.undoing.Restored, nil
}

func (e *editor) findRows(set records.Query, keys []string) (err error) {
	e.rows, err = set.Rows(keys)
	return err
}

// prepare works out what to write to a record.
func (e *editor) prepare(ctx context.Context, position int64, key string, record any) (err error) {
	var values records.Values
	if e.undoing != nil {
		values, err = e.undoing.Values(key)
	} else {
		values, err = e.shape.Edit(record, func() error { return e.action.Work.Each(ctx, e.env, record, "") })
	}
	if err != nil || len(values) == 0 {
		return err
	}
	if values, err = edit.InRow(e.rows, key, values); err != nil {
		return err
	}
	e.writes[key], e.positions[key] = values, position
	return nil
}

// write applies what has been prepared since the last write.
func (e *editor) write(db *gorm.DB) error {
	defer clear(e.writes)
	if run := e.claim.Run; run.UndoForMs == 0 && run.Kind != models.Undo {
		return e.shape.Write(db, e.writes)
	}
	changes, err := e.shape.WriteRecorded(db, e.writes)
	for key, change := range changes {
		change.Position = e.positions[key]
		e.changes = append(e.changes, change)
	}
	return err
}

// record stores the chunk's changes in its transaction.
func (e *editor) record(tx *database.Tx, step *runstore.Step) error {
	// One whose write was taken back, for a constraint that was checked after it.
	e.changes = slices.DeleteFunc(e.changes, func(change records.Change) bool {
		return slices.ContainsFunc(step.Failures, func(f models.Failure) bool { return f.Position == change.Position })
	})
	slices.SortFunc(e.changes, func(a, b records.Change) int { return cmp.Compare(a.Position, b.Position) })
	step.Changed = int64(len(e.changes))
	return e.claim.RecordChanges(tx.DB, step.To, e.changes)
}
