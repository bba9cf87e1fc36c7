package jobs

import (
	"context"
	"strconv"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/upsert"
)

// nextUpserts is next for the built-in import. It locks the records that the rows match.
func (s *rowSource) nextUpserts(ctx context.Context, tx *database.Tx, grant *access.Grant, plan chunkPlan) (chunk, error) {
	rows := s.buffered[:min(plan.limit, len(s.buffered))]
	if upsert.RefersToItself(grant, s.rows) {
		rows = rows[:1]
	}
	batch, err := upsert.NewBatch(tx.DB, tx.WorkDB, grant, s.rows, rows)
	if err != nil {
		return chunk{}, err
	}
	s.batch = batch
	batch.CutAtRepeat()
	wanted := batch.Len()
	locked, err := lockMatched(tx, grant.Resource.Table, batch.Keys(), plan)
	if err != nil {
		return chunk{}, err
	}
	// In new statements, so that they see whatever committed while the lock was awaited.
	if grant, err = s.authorize(ctx, tx.DB); err != nil {
		return chunk{}, err
	}
	if err := batch.CutToLocked(grant, locked, plan.waitForLocks); err != nil {
		return chunk{}, err
	}
	if batch.Len() == 0 {
		return chunk{}, errLocked
	}
	if err := batch.LoadCheck(); err != nil {
		return chunk{}, err
	}
	targets := make([]target, batch.Len())
	for i := range targets {
		targets[i] = target{
			key:   strconv.Itoa(rows[i].Number),
			check: func() (*runstore.Failure, error) { return nil, nil },
			work:  func() error { return batch.Add(i) },
		}
	}
	return chunk{targets: targets, flush: batch.Flush, cutShort: len(targets) < wanted}, nil
}

// lockMatched returns the keys whose records it has locked: all of them if the plan waits for locks, and otherwise those before the first that is held.
func lockMatched(tx *database.Tx, table *records.Table, keys []string, plan chunkPlan) ([]string, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	if !plan.waitForLocks {
		free, err := table.LockAvailable(tx.DB, keys)
		return keys[:free], err
	}
	if err := tx.LiftTimeout(); err != nil {
		return nil, err
	}
	return keys, table.Lock(tx.DB, keys)
}

// countWritten counts the rows of a step that have created a record, and those that have updated one.
func (s *rowSource) countWritten(step *runstore.Step) {
	// A row's write may have been rolled back, for a constraint that was checked after it.
	for _, failure := range step.Failures {
		s.batch.Forget(int(failure.Position - step.From))
	}
	for _, written := range s.batch.Written() {
		if written.Created {
			step.Created++
		} else {
			step.Updated++
		}
	}
}

// writtenKeys returns, by position, the key of the record that each row of the chunk at from has written. PerRow work does not say.
func (s *rowSource) writtenKeys(from int64) map[int64]string {
	if s.batch == nil {
		return nil
	}
	keys := map[int64]string{}
	for i, written := range s.batch.Written() {
		keys[from+int64(i)] = written.Key
	}
	return keys
}
