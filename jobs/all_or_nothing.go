package jobs

import (
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// commitAllAtOnce does all of a run's chunks in one transaction.
func (c *chunker) commitAllAtOnce(ctx context.Context) error {
	for {
		err := c.transact(ctx, c.stuckWhileStopping, func(tx *database.Tx) error { return c.tryAll(ctx, tx) })
		if !errors.Is(err, errRedo) {
			return err
		}
	}
}

// tryAll works on every target in tx and commits, unless one fails. It returns errRedo to begin again.
func (c *chunker) tryAll(ctx context.Context, tx *database.Tx) error {
	if _, err := c.claim.BeginChunk(tx.DB); err != nil {
		return err
	}
	if err := c.beginJournal(tx); err != nil {
		return err
	}
	total := c.claim.Run.Total
	whole := runstore.Step{To: total, Succeeded: total, Progressed: true}
	for position := int64(0); position < total; {
		if c.stopRequested() {
			return errStoppedCleanly
		}
		tx.SkipSavepoints(position < c.savepointsFrom)
		step, _, err := c.workOnChunk(ctx, tx, position)
		if errors.Is(err, database.ErrNeedsSavepoints) {
			// A chunk earlier, since chunks need not begin at the same positions next time.
			c.savepointsFrom = max(0, position-int64(c.action.Work.MaxChunk))
			return errRedo
		}
		if err != nil {
			return err
		}
		if len(step.Failures) > 0 {
			reason := message.New("One %s did not succeed, and this run is all or nothing.", message.Label(c.claim.Run.Noun))
			ending := c.endingForFailure(reason, step.Failures[0])
			ending.Failures = step.Failures
			return mustEnd{ending}
		}
		if err := c.storeJournal(tx, &step); err != nil {
			return err
		}
		position = step.To
		whole.Changed += step.Changed
		whole.Created += step.Created
		whole.Updated += step.Updated
		// On another connection: from inside, it would be invisible and would block the lease.
		signals, err := c.claim.SavePrepared(c.worker.config.Pools.Side.WithContext(ctx), position)
		if err != nil && !database.Transient(err) {
			return err
		}
		c.applySignals(signals)
	}
	if err := c.checkDeferred(tx, total); err != nil {
		return err
	}
	// It refuses whatever deferred triggers have written, which would be no one chunk's to take back.
	if err := c.storeJournal(tx, &runstore.Step{From: total, To: total}); err != nil {
		return err
	}
	signals, err := c.claim.Checkpoint(tx.DB, whole)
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
