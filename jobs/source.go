package jobs

import (
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// source gives a chunker its targets: records, or the rows of a sheet.
type source interface {
	// next returns between 1 and how.limit targets from a position on, authorized in tx.
	next(ctx context.Context, tx *database.Tx, from int64, how method) (chunk, error)
	// finish is called after the work on them. It returns errRedo if that must be done again.
	finish(tx *database.Tx, step *runstore.Step) error
	close()
}

type chunk struct {
	targets []target
	// flush is set for batched work. It acts on the targets whose work has been called
	// since the last flush: that only gathers them, and sends no statement.
	flush func() error
	// cutShort is set if it ends before a record that is held.
	cutShort bool
}

// errHeld says that another transaction has locked the first record of a chunk that was not to wait.
var errHeld = errors.New("the record is locked")

// target is one unit of a chunk. ask is called just before work, and may refuse it.
type target struct {
	key  string
	ask  func() (*models.Failure, error)
	work func() error
}

func (e *execution) openSource(ctx context.Context) (source, error) {
	if e.claim.Run.Kind == models.PerRow {
		return e.openRows(ctx)
	}
	s := &recordSource{execution: e, targets: runstore.Targets{SelectionID: *e.claim.Run.SelectionID}}
	if run := e.claim.Run; run.Kind == models.Undo {
		if run.UndoOf == nil {
			return s, ended{runstore.Failed("The run that this was to undo is no longer stored.", "")}
		}
		s.undone = runstore.ChangeFinder{RunID: *run.UndoOf}
	}
	s.table = e.worker.config.Access.Catalog.Portal(e.claim.Run.Portal).Resource(e.claim.Run.Resource).Table
	err := e.retrying(ctx, func() error {
		watchable, err := s.table.Watchable(e.worker.config.Pools.Work.WithContext(ctx))
		s.oneByOne = !watchable
		return err
	})
	if err != nil {
		return s, err
	}
	return s, e.precheck(ctx, &s.targets)
}

// recordSource reads a chunk's records together. If the work on one turns out
// to write to another, whose copy is then stale, it reads each just before its work.
type recordSource struct {
	*execution
	table    *records.Table
	targets  runstore.Targets
	watch    *records.Watch
	oneByOne bool
	// editor is the present chunk's, in an edit or an undo. undone finds what an undo takes back.
	editor *editor
	undone runstore.ChangeFinder
}

func (s *recordSource) finish(tx *database.Tx, step *runstore.Step) error {
	if s.watch != nil {
		overlapped, err := s.watch.Overlapped(tx.DB)
		if err != nil {
			return err
		}
		if overlapped {
			s.oneByOne = true
			return errRedo
		}
	}
	if s.editor == nil {
		return nil
	}
	return s.editor.record(tx, step)
}

func (*recordSource) close() {}

func (s *recordSource) next(ctx context.Context, tx *database.Tx, from int64, how method) (chunk, error) {
	keys, err := s.targets.From(tx.DB, from, how.limit)
	if err != nil {
		return chunk{}, err
	}
	locked, err := s.lock(tx, keys, how)
	if err != nil {
		return chunk{}, err
	}
	cutShort := locked < len(keys)
	keys = keys[:locked]
	// In new statements, so that they see whatever committed while the lock was awaited.
	var b batch
	if b.grant, err = s.authorize(ctx, tx.DB); err != nil {
		return chunk{}, err
	}
	work, flush, err := s.workOf(ctx, tx, b.grant)
	if err != nil {
		return chunk{}, err
	}
	if b.records, err = s.read(tx, b.grant, keys); err != nil {
		return chunk{}, err
	}
	// A watch would also count the writes that a savepoint takes back.
	readAgain := !how.together && (s.oneByOne || how.marked)
	if s.watch = nil; len(keys) > 1 && !readAgain && !how.together {
		s.watch, err = s.table.Watch(tx.DB, keys)
	}
	targets := make([]target, len(keys))
	for i, key := range keys {
		position := from + int64(i)
		targets[i] = target{
			key: key,
			ask: func() (failure *models.Failure, err error) {
				if readAgain && i > 0 {
					if b.records, err = s.read(tx, b.grant, []string{key}); err != nil {
						return nil, err
					}
				}
				_, failure = s.admit(b, position, key)
				return failure, nil
			},
			work: func() error { return work(position, key, b.records[key][0]) },
		}
	}
	return chunk{targets, flush, cutShort}, err
}

// read returns the records that are asked about and worked on.
func (s *recordSource) read(tx *database.Tx, grant *access.Grant, keys []string) (records.Targets, error) {
	if s.claim.Run.Kind == models.Undo {
		return s.editor.restored(tx.DB, grant, keys)
	}
	set := grant.Records(tx.DB)
	s.oneByOne = s.oneByOne || set.Derived()
	if s.editor != nil {
		if err := s.editor.findRows(set, keys); err != nil {
			return nil, err
		}
	}
	return set.Targets(keys)
}

type recordWork func(position int64, key string, record any) error

// workOf returns what the run's kind does for each record of a chunk, and its flush.
func (s *recordSource) workOf(ctx context.Context, tx *database.Tx, grant *access.Grant) (recordWork, func() error, error) {
	env, err := s.env(ctx, grant, tx.WorkDB)
	if err != nil {
		return nil, nil, err
	}
	ctx = tx.Context()
	switch s.claim.Run.Kind {
	case models.Edit, models.Undo:
		s.editor, err = s.newEditor(tx, env)
		return func(position int64, key string, record any) error {
				return s.editor.prepare(ctx, position, key, record)
			},
			func() error { return s.editor.write(tx.WorkDB) }, err
	case models.PerBatch:
		var gathered []any
		return func(_ int64, _ string, record any) error { gathered = append(gathered, record); return nil },
			func() error {
				defer func() { gathered = nil }()
				_, err := s.action.Work.Whole(ctx, env, gathered)
				return err
			}, nil
	default:
		return func(_ int64, _ string, record any) error { return s.action.Work.Each(ctx, env, record, "") }, nil, nil
	}
}

// lock returns how many of the first keys it has locked, which is at least one.
func (s *recordSource) lock(tx *database.Tx, keys []string, how method) (int, error) {
	if !how.patient {
		free, err := s.table.LockFree(tx.DB, keys)
		if err == nil && free == 0 {
			err = errHeld
		}
		return free, err
	}
	if err := tx.LiftTimeout(); err != nil {
		return 0, err
	}
	if len(keys) == 1 {
		s.footprint.key.Store(&keys[0])
	}
	s.footprint.locking.Store(true)
	defer s.footprint.locking.Store(false)
	return len(keys), s.table.Lock(tx.DB, keys)
}
