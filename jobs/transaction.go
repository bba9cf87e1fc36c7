package jobs

import (
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// workTransaction does all of a run's chunks in one transaction.
func (c *chunker) workTransaction(ctx context.Context) error {
	for {
		err := c.transact(ctx, c.waitsInVain, func(tx *database.Tx) error { return c.commitAll(ctx, tx) })
		if !errors.Is(err, errRedo) {
			return err
		}
	}
}

func (c *chunker) commitAll(ctx context.Context, tx *database.Tx) error {
	if _, err := c.claim.Enter(tx.DB); err != nil {
		return err
	}
	total, changed := c.claim.Run.Total, int64(0)
	for position := int64(0); position < total; {
		if c.windingDown() {
			return errWoundDown
		}
		tx.SkipSavepoints(position < c.savepointsFrom)
		step, _, err := c.apply(ctx, tx, position)
		if errors.Is(err, database.ErrNeedsSavepoints) {
			// A chunk earlier, since chunks need not begin at the same positions next time.
			c.savepointsFrom = max(0, position-int64(c.action.Work.MaxChunk))
			return errRedo
		}
		if err != nil {
			return err
		}
		if len(step.Failures) > 0 {
			ending := c.stoppedBy("One "+c.claim.Run.Noun+" did not succeed, and this run is all or nothing.", step.Failures[0])
			ending.Failures = step.Failures
			return ended{ending}
		}
		position, changed = step.To, changed+step.Changed
		// On another connection: from inside, it would be invisible and would block the lease.
		signals, err := c.claim.Prepared(c.worker.config.Pools.Side.WithContext(ctx), position)
		if err != nil && !database.Transient(err) {
			return err
		}
		c.obey(signals)
	}
	if err := c.checkDeferred(tx, total); err != nil {
		return err
	}
	signals, err := c.claim.Checkpoint(tx.DB, runstore.Step{To: total, Succeeded: total, Changed: changed, Progressed: true})
	if err != nil {
		return err
	}
	if signals.Cancel {
		return errCancelled
	}
	if err := c.claim.EndIn(tx.DB, runstore.Ending{State: models.Completed}); err != nil {
		return err
	}
	return tx.Commit()
}
