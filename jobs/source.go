package jobs

import (
	"cmp"
	"context"

	"github.com/rundesk/rundesk/internal/database"
	"github.com/rundesk/rundesk/internal/records"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
)

// source gives a chunker its targets: records, or the rows of a sheet.
type source interface {
	// next returns between 1 and limit targets from a position on, authorized in tx.
	next(ctx context.Context, tx *database.Tx, from int64, limit int) ([]target, error)
	// verify is called after the work on them. It returns errRedo if that must be done again.
	verify(tx *database.Tx) error
	close()
}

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
	s.table = e.worker.config.Catalog.Portal(e.claim.Run.Portal).Resource(e.claim.Run.Resource).Table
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
}

func (s *recordSource) verify(tx *database.Tx) error {
	if s.watch == nil {
		return nil
	}
	overlapped, err := s.watch.Overlapped(tx.DB)
	if err == nil && overlapped {
		s.oneByOne = true
		return errRedo
	}
	return err
}

func (*recordSource) close() {}

func (s *recordSource) next(ctx context.Context, tx *database.Tx, from int64, limit int) ([]target, error) {
	keys, err := s.targets.From(tx.DB, from, limit)
	if err != nil {
		return nil, err
	}
	if err := s.lock(ctx, tx, keys); err != nil {
		return nil, err
	}
	// In new statements, so that they see whatever committed while the lock was awaited.
	b, err := s.load(ctx, tx.DB, keys)
	if err != nil {
		return nil, err
	}
	if s.watch = nil; len(keys) > 1 && !s.oneByOne {
		if s.watch, err = s.table.Watch(tx.DB, keys); err != nil {
			return nil, err
		}
	}
	env, err := s.env(ctx, b.grant, tx.Lent)
	targets := make([]target, len(keys))
	for i, key := range keys {
		targets[i] = target{
			key: key,
			ask: func() (failure *models.Failure, err error) {
				if s.oneByOne && i > 0 {
					if b.records, err = b.grant.Records(tx.DB).Load([]string{key}); err != nil {
						return nil, err
					}
				}
				_, failure = s.admit(b, from+int64(i), key)
				return failure, nil
			},
			work: func() error { return s.action.Work.Each(ctx, env, b.records[key], "") },
		}
	}
	return targets, err
}

// lock gives up waiting for the records if the run is asked to wind down, so
// that a run stuck behind another's locks can still pause or give up its slot.
func (s *recordSource) lock(ctx context.Context, tx *database.Tx, keys []string) error {
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-waiting.Done():
		case <-s.windDown:
			// Long enough for locks that nobody holds, so that a redo can still commit.
			if sleep(waiting, 5*chunkTime) == nil {
				stop(errWoundDown)
			}
		}
	}()
	err := s.table.Lock(tx.DB.WithContext(waiting), keys)
	return cmp.Or(context.Cause(waiting), err)
}
