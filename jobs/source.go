package jobs

import (
	"cmp"
	"context"

	"github.com/rundesk/rundesk/internal/database"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
)

// source gives a chunker its targets: records, or the rows of a sheet.
type source interface {
	// next returns between 1 and limit targets from a position on, authorized in tx.
	next(ctx context.Context, tx *database.Tx, from int64, limit int) ([]target, error)
	close()
}

// target is one unit of a chunk. ask is called just before work, and may refuse it.
type target struct {
	key  string
	ask  func() *models.Failure
	work func() error
}

func (e *execution) openSource(ctx context.Context) (source, error) {
	if e.claim.Run.Kind == models.PerRow {
		return e.openRows(ctx)
	}
	s := &recordSource{execution: e, targets: runstore.Targets{SelectionID: *e.claim.Run.SelectionID}}
	return s, e.precheck(ctx, &s.targets)
}

type recordSource struct {
	*execution
	targets runstore.Targets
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
	env, err := s.env(ctx, b.grant, tx.Lent)
	targets := make([]target, len(keys))
	for i, key := range keys {
		targets[i] = target{
			key:  key,
			ask:  func() *models.Failure { _, failure := s.admit(b, from+int64(i), key); return failure },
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
	table := s.worker.config.Catalog.Portal(s.claim.Run.Portal).Resource(s.claim.Run.Resource).Table
	err := table.Lock(tx.DB.WithContext(waiting), keys)
	return cmp.Or(context.Cause(waiting), err)
}
