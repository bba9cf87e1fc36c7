package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/models"
)

// workOnChunk locks, authorizes and works on the next targets in tx. If one fails after
// writing, the step ends with its failure and needsRollback is set: tx must not commit.
func (c *chunker) workOnChunk(ctx context.Context, tx *database.Tx, from int64) (step runstore.Step, needsRollback bool, err error) {
	step = runstore.Step{From: from, To: from, Progressed: true}
	plan := c.planChunk(from)
	c.activity.severalTargets.Store(plan.limit > 1)
	c.activity.key.Store(nil)
	reached := from
	defer func() {
		if errors.Is(tx.GaveWayOr(err), database.ErrGaveWay) {
			c.shrink(from, reached, plan)
		}
	}()
	next, err := c.source.next(ctx, tx, from, plan)
	if errors.Is(err, errLocked) {
		c.waitingTarget = from
		return step, false, errRedo
	}
	if err != nil {
		return step, false, err
	}
	if err := c.planJournal(tx, plan, next, from); err != nil {
		return step, false, err
	}
	began, savepointsBefore := time.Now(), tx.SavepointCount()
	gathered := make([]journal.Target, 0, len(next.targets))
	for i, target := range next.targets {
		position := step.To
		step.To++
		c.lastKey = target.key
		if !plan.together {
			reached = position
			c.activity.key.Store(&next.targets[i].key)
		}
		var failure *runstore.Failure
		failure, needsRollback, err = c.workOnTarget(ctx, tx, plan, &next, position, target)
		if err != nil {
			return step, false, err
		}
		if failure == nil {
			step.Succeeded++
			gathered = append(gathered, journal.Target{Position: position, Key: target.key})
		} else {
			step.Failures = append(step.Failures, *failure)
			if needsRollback || c.claim.Run.OnFailure != models.Continue {
				break
			}
		}
		if time.Since(began) > 2*chunkTime || tx.SavepointCount()-savepointsBefore >= savepointsPerChunk || c.stopRequested() {
			break
		}
	}
	if plan.together && step.Succeeded > 0 {
		if err := c.journalCall(gathered...); err != nil {
			return step, false, err
		}
		if err := c.flushTogether(ctx, tx, &step, &next, gathered); err != nil {
			return step, false, err
		}
	}
	if !next.cutShort && from != c.waitingTarget {
		c.resize(int(step.To-from), time.Since(began))
	}
	if needsRollback {
		return step, true, nil
	}
	err = c.source.finish(tx, &step)
	return step, false, err
}

// workOnTarget checks one target and calls its work. needsRollback is set if it has failed and its writes are still in tx.
func (c *chunker) workOnTarget(ctx context.Context, tx *database.Tx, plan chunkPlan, of *chunk, position int64, t target) (failure *runstore.Failure, needsRollback bool, err error) {
	failure, err = t.check()
	if failure != nil || err != nil {
		return failure, false, err
	}
	if earlier, ok := c.failed[position]; ok {
		return new(earlier), false, nil
	}
	if plan.together && of.batch != nil {
		// It is only gathered, and none of the application's code is called.
		return nil, false, t.work()
	}
	if plan.savepoints {
		if err := tx.Savepoint(); err != nil {
			return nil, false, err
		}
	}
	if !plan.together {
		if err := c.journalCall(journal.Target{Position: position, Key: t.key}); err != nil {
			return nil, false, err
		}
	}
	verdict, err := c.callWork(ctx, tx, position, func() error {
		if err := t.work(); err != nil {
			return err
		}
		if plan.together || of.flush == nil {
			return nil
		}
		return of.flush()
	})
	if err != nil {
		return nil, false, err
	}
	switch named := of.failedByName()[t.key]; {
	case named != nil:
		// It is no reason to leave batches, in which it would have cost nothing.
		verdict.Failure = named
	case verdict.Failure == nil:
		return nil, false, nil
	case verdict.UsedDB || of.batch != nil:
		c.spacing.note(position, verdict.UsedDB)
	}
	// Whatever asked the database may get another answer in a retry.
	rejected := importfile.IsRejection(verdict.Failure) && !verdict.UsedDB
	verdict.Failure = constraint.Explain(tx.WorkDB, verdict.Failure)
	needsRollback = verdict.UsedDB
	if needsRollback && plan.savepoints {
		// If there is no way back to the savepoint, the whole chunk is rolled back, as without one.
		needsRollback = tx.RollbackToSavepoint() != nil
	}
	failure = c.newFailure(position, t.key, models.TargetFailed, verdict.Failure)
	failure.Rejected = rejected
	return failure, needsRollback, nil
}

// flushTogether does the gathered targets of a step in one call. If that fails and names
// none of them, it is not known for which, so the chunk is done again with half of them, and so on.
func (c *chunker) flushTogether(ctx context.Context, tx *database.Tx, step *runstore.Step, of *chunk, gathered []journal.Target) error {
	verdict, err := c.callWork(ctx, tx, step.From, of.flush)
	switch {
	case err != nil:
		return err
	case len(of.failedByName()) > 0:
		return c.settleNamed(tx, step, of.batch(), gathered, verdict)
	case verdict.Failure == nil:
		return nil
	}
	c.suspects = positionRange{step.From, step.To}
	// Each halving would begin an all-or-nothing run again, so the rest of it goes one by one.
	if c.claim.Run.OnFailure == models.Transactional {
		c.suspects.to = c.claim.Run.Total
	}
	return errRedo
}

// callWork calls the application's code in tx. The verdict holds the target's own failure.
// An error is not the target's fault: the run was stopped, gave way, or lost the database.
func (c *chunker) callWork(ctx context.Context, tx *database.Tx, position int64, work func() error) (database.CallResult, error) {
	verdict, err := tx.Call(work)
	if err == nil && verdict.Failure == nil && position < c.checkDeferredUntil {
		verdict.Failure = tx.CheckDeferred()
		if database.Transient(verdict.Failure) {
			err = verdict.Failure
		}
	}
	switch {
	case ctx.Err() != nil:
		return verdict, context.Cause(ctx)
	case errors.Is(tx.GaveWayOr(cmp.Or(err, verdict.Failure)), database.ErrGaveWay):
		return verdict, database.ErrGaveWay
	case errors.Is(verdict.Failure, errNoHeartbeat):
		return verdict, verdict.Failure
	}
	return verdict, err
}
