package jobs

import (
	"errors"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// This file is a chunker's part in the journal. Each step does nothing for a run that is not journaled.

// beginJournal turns the recording on in a transaction.
func (c *chunker) beginJournal(tx *database.Tx) (err error) {
	if c.traits.Journaled {
		c.recorder, err = journal.Begin(tx.DB, c.action.Work.Journal)
	}
	return err
}

// planJournal has a chunk's statements counted, where that may spare its calls their numbers.
func (c *chunker) planJournal(tx *database.Tx, plan chunkPlan, of chunk, from int64) error {
	if c.recorder == nil || c.alwaysNumbersCalls {
		return nil
	}
	// Rundesk itself writes in a flush, and when it checks deferred constraints after each target.
	onlyWorkWrites := of.flush == nil && from >= c.checkDeferredUntil
	// An all-or-nothing run would have to be done again from its start.
	if !onlyWorkWrites || plan.savepoints || c.claim.Run.OnFailure == models.Transactional {
		return nil
	}
	return c.recorder.CountStatements(tx.StatementsSent, c.everyStatementWrote)
}

// journalCall says for which targets the work is about to be called.
func (c *chunker) journalCall(targets ...journal.Target) error {
	if c.recorder == nil {
		return nil
	}
	return c.recorder.Call(targets...)
}

// endJournalCalls comes before deferred triggers fire, since they are no one call's.
func (c *chunker) endJournalCalls() error {
	if c.recorder == nil {
		return nil
	}
	return c.recorder.EndCalls()
}

// storeJournal stores what a step has written, and counts it in the step. If that is too much, it returns errRedo
// for a smaller chunk, and fails a target that is too much by itself.
func (c *chunker) storeJournal(tx *database.Tx, step *runstore.Step) error {
	if c.recorder == nil {
		return nil
	}
	failed := map[int64]bool{}
	for _, failure := range step.Failures {
		failed[failure.Position] = true
	}
	if rows, ok := c.source.(*rowSource); ok {
		c.recorder.TargetsAreRows(rows.writtenKeys(step.From))
	}
	units, err := c.recorder.Collect(failed)
	c.everyStatementWrote = c.recorder.EveryStatementWrote()
	if errors.Is(err, journal.ErrNeedsNumbers) {
		c.alwaysNumbersCalls = true
		return errRedo
	}
	if errors.Is(err, journal.ErrTooLarge) && step.To > step.From {
		return c.redoSmaller(*step)
	}
	if err != nil {
		return err
	}
	step.Changed, err = c.claim.RecordUnits(tx.DB, step.To, units)
	return err
}

// redoSmaller has a chunk that wrote too much done again by halves, until the target at fault is alone.
func (c *chunker) redoSmaller(step runstore.Step) error {
	if size := step.To - step.From; size > 1 {
		c.oversized = append(c.oversized, positionRange{step.From, step.To})
		return errRedo
	}
	c.failed[step.From] = *c.newFailure(step.From, c.lastKey, models.TargetFailed, journal.ErrTooLarge)
	return errRedo
}

// withinJournal returns limit, or less for a chunk that begins among targets that have written too much together.
func (c *chunker) withinJournal(from int64, limit int) int {
	for _, span := range c.oversized {
		if from >= span.from && from < span.to {
			limit = min(limit, int(span.to-span.from)/2)
		}
	}
	return limit
}
