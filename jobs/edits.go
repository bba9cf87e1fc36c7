package jobs

import (
	"cmp"
	"context"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/edit"
)

// editWork calls the application's function on each record in memory, and writes the differences at each flush.
func editWork(s *recordSource, tx *database.Tx, grant *access.Grant, env *catalog.Env) (recordWork, error) {
	writer, err := newChangeWriter(s, tx, s.claim.Run.UndoForMs > 0)
	if err != nil {
		return recordWork{}, err
	}
	ctx := tx.Context()
	// rows says which row is meant by a key that several have.
	var rows records.SharedKeys
	read := func(keys []string) (_ records.ByKey, err error) {
		set := s.inScope(tx, grant)
		if rows, err = set.SharedKeys(keys); err != nil {
			return nil, err
		}
		return set.LoadAll(keys)
	}
	each := func(position int64, key string, record any) error {
		values, err := writer.shape.Edit(record, func() error { return s.action.Work.Each(ctx, env, record, "") })
		if err != nil {
			return err
		}
		return writer.add(position, key, rows, values)
	}
	return recordWork{read: read, each: each, flush: writer.flush, finish: writer.storeChanges}, nil
}

// openUndo opens the records of an undo, whose work puts back the values that the undone run recorded.
func openUndo(e *execution, ctx context.Context) (source, error) {
	undoneID := e.claim.Run.UndoOf
	if undoneID == nil {
		return nil, errUndoneRunGone
	}
	undone := &runstore.ChangeFinder{RunID: *undoneID}
	open := openRecords(func(s *recordSource, tx *database.Tx, grant *access.Grant, _ *catalog.Env) (recordWork, error) {
		return undoWork(s, tx, grant, undone)
	})
	return open(e, ctx)
}

// undoWork checks each record as the undo would leave it, and writes its former values at each flush.
func undoWork(s *recordSource, tx *database.Tx, grant *access.Grant, undone *runstore.ChangeFinder) (recordWork, error) {
	writer, err := newChangeWriter(s, tx, true)
	if err != nil {
		return recordWork{}, err
	}
	var undoing *edit.UndoPlan
	read := func(keys []string) (records.ByKey, error) {
		changes, err := undone.Find(tx.DB, keys)
		if err != nil {
			return nil, err
		}
		if undoing, err = writer.shape.PlanUndo(tx.DB, grant.View, changes); err != nil {
			return nil, err
		}
		return undoing.Restored, nil
	}
	each := func(position int64, key string, _ any) error {
		values, err := undoing.Values(key)
		if err != nil {
			return err
		}
		return writer.add(position, key, nil, values)
	}
	return recordWork{read: read, each: each, flush: writer.flush, finish: writer.storeChanges}, nil
}

// changeWriter gathers the new values of one chunk's records, and writes them together.
type changeWriter struct {
	claim *runstore.Claim
	tx    *database.Tx
	shape *edit.Editor
	// keepChanges has the values before and after stored with the run.
	keepChanges bool

	pending   edit.Writes
	positions map[string]int64
	changes   []records.Change
}

// newChangeWriter reads the table's shape for each chunk, under its locks, since a migration may run beside a long run.
func newChangeWriter(s *recordSource, tx *database.Tx, keepChanges bool) (*changeWriter, error) {
	shape, err := edit.NewEditor(tx.DB, s.table)
	return &changeWriter{claim: s.claim, tx: tx, shape: shape, keepChanges: keepChanges, pending: edit.Writes{}, positions: map[string]int64{}}, err
}

// add keeps a record's new values, if it has any, for the next flush.
func (w *changeWriter) add(position int64, key string, rows records.SharedKeys, values records.Values) error {
	if len(values) == 0 {
		return nil
	}
	values, err := edit.WithRowIdentity(rows, key, values)
	if err != nil {
		return err
	}
	w.pending[key], w.positions[key] = values, position
	return nil
}

// flush writes what has been added since the last flush.
func (w *changeWriter) flush() error {
	defer clear(w.pending)
	if !w.keepChanges {
		return w.shape.Write(w.tx.WorkDB, w.pending)
	}
	changes, err := w.shape.WriteRecorded(w.tx.WorkDB, w.pending)
	for key, change := range changes {
		change.Position = w.positions[key]
		w.changes = append(w.changes, change)
	}
	return err
}

// storeChanges stores the chunk's changes in its transaction, and counts them in its step.
func (w *changeWriter) storeChanges(step *runstore.Step) error {
	// A target's write may have been rolled back, for a constraint that was checked after it.
	w.changes = slices.DeleteFunc(w.changes, func(change records.Change) bool {
		return slices.ContainsFunc(step.Failures, func(f runstore.Failure) bool { return f.Position == change.Position })
	})
	slices.SortFunc(w.changes, func(a, b records.Change) int { return cmp.Compare(a.Position, b.Position) })
	step.Changed = int64(len(w.changes))
	return w.claim.RecordChanges(w.tx.DB, step.To, w.changes)
}
