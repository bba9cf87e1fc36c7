package jobs

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

const (
	// chunkTime is what a chunk aims for. It bounds how long records stay locked.
	chunkTime = 100 * time.Millisecond
	// Past 64 savepoints in a transaction, the whole database slows down.
	savepointsPerChunk = 32
)

// errRedo rolls a chunk back, to be done again with what has been learnt.
var errRedo = errors.New("the chunk must be done again")

// chunker works through a run's targets. When one fails after writing, the chunk is rolled
// back and its good part done again. Savepoints are used only while that keeps happening.
type chunker struct {
	*execution
	source source
	size   int
	// failed holds targets that failed in a chunk that was rolled back. They are not called again.
	failed map[int64]models.Failure
	// Up to this position, deferred constraints are checked after each target, to find whose fault they are.
	carefulUntil int64
	// suspects are the targets of a batch that has failed.
	suspects span
	spacing  spacing
	// alone is the position of a target that has to wait for a lock, and so is a chunk by itself.
	alone int64
	// savepointsFrom is the position from which an all-or-nothing run's work has been seen to need its savepoints.
	savepointsFrom int64
}

// withChunker calls work with a chunker over the run's targets.
func (e *execution) withChunker(ctx context.Context, work func(*chunker, context.Context) error) error {
	targets, err := e.openSource(ctx)
	defer targets.close()
	if err != nil {
		return err
	}
	return work(&chunker{execution: e, source: targets, size: 1, failed: map[int64]models.Failure{}, alone: -1, savepointsFrom: math.MaxInt64}, ctx)
}

// apply locks, authorizes and works on the next targets in tx. If one fails
// after writing, the step ends with its failure and spoilt is set: tx must not commit.
func (c *chunker) apply(ctx context.Context, tx *database.Tx, from int64) (step runstore.Step, spoilt bool, err error) {
	step = runstore.Step{From: from, To: from, Progressed: true}
	how := c.plan(from)
	c.footprint.several.Store(how.limit > 1)
	c.footprint.key.Store(nil)
	// A chunk that gives way is next tried as far as it had got, and then the target that held it up goes alone.
	reached := from
	defer func() {
		if errors.Is(tx.Explain(err), database.ErrGaveWay) {
			c.shrink(from, reached, how)
		}
	}()
	next, err := c.source.next(ctx, tx, from, how)
	if errors.Is(err, errHeld) {
		c.alone, err = from, errRedo
	}
	if err != nil {
		return step, false, err
	}
	began, savepoints := time.Now(), tx.Savepoints()
	for _, target := range next.targets {
		position := step.To
		step.To++
		if !how.together {
			reached = position
			c.footprint.key.Store(&target.key)
		}
		failure, err := target.ask()
		if err != nil {
			return step, false, err
		}
		if earlier, ok := c.failed[position]; ok && failure == nil {
			failure = &earlier
		}
		if failure == nil {
			if failure, spoilt, err = c.workOn(ctx, tx, how, position, target, next.flush); err != nil {
				return step, false, err
			}
		}
		if failure == nil {
			step.Succeeded++
		} else if step.Failures = append(step.Failures, *failure); spoilt || c.claim.Run.OnFailure != models.Continue {
			break
		}
		if time.Since(began) > 2*chunkTime || tx.Savepoints()-savepoints >= savepointsPerChunk || c.windingDown() {
			break
		}
	}
	if how.together && step.Succeeded > 0 {
		if err := c.workTogether(ctx, tx, step, next.flush); err != nil {
			return step, false, err
		}
	}
	if !next.cutShort && from != c.alone {
		c.resize(int(step.To-from), time.Since(began))
	}
	if spoilt {
		return step, true, nil
	}
	err = c.source.finish(tx, &step)
	return step, false, err
}

// workOn calls one target's work. spoilt is set if it has failed and its writes are still in tx.
func (c *chunker) workOn(ctx context.Context, tx *database.Tx, how method, position int64, t target, flush func() error) (failure *models.Failure, spoilt bool, err error) {
	if how.marked {
		if err := tx.Mark(); err != nil {
			return nil, false, err
		}
	}
	verdict, err := c.call(ctx, tx, position, func() error {
		if err := t.work(); err != nil || how.together || flush == nil {
			return err
		}
		return flush()
	})
	if err != nil || verdict.Failure == nil {
		return nil, false, err
	}
	if verdict.Dirty || c.claim.Run.Kind == models.PerBatch {
		c.spacing.note(position, verdict.Dirty)
	}
	verdict.Failure = constraint.Explain(tx.WorkDB, verdict.Failure)
	// If there is no way back to the savepoint, the whole chunk is rolled back, as without one.
	spoilt = verdict.Dirty && (!how.marked || tx.BackToMark() != nil)
	return c.failure(position, t.key, models.TargetFailed, verdict.Failure), spoilt, nil
}

func (c *chunker) call(ctx context.Context, tx *database.Tx, position int64, work func() error) (database.Verdict, error) {
	verdict, err := tx.Call(work)
	if err == nil && verdict.Failure == nil && position < c.carefulUntil {
		if verdict.Failure = tx.CheckDeferred(); database.Transient(verdict.Failure) {
			err = verdict.Failure
		}
	}
	switch {
	case ctx.Err() != nil:
		return verdict, context.Cause(ctx)
	case errors.Is(tx.Explain(cmp.Or(err, verdict.Failure)), database.ErrGaveWay):
		return verdict, database.ErrGaveWay
	case errors.Is(verdict.Failure, errNoHeartbeat):
		return verdict, verdict.Failure
	}
	return verdict, err
}

// resize aims the next chunk at chunkTime, growing in steps so that a few quick records cannot mislead it.
func (c *chunker) resize(done int, took time.Duration) {
	fits := int64(done) * int64(chunkTime) / int64(max(took, time.Microsecond))
	c.size = int(max(1, min(fits, int64(done)*4, int64(c.action.Work.MaxChunk))))
}

// shrink makes the chunk at a position smaller, after it has given way at another.
func (c *chunker) shrink(from, reached int64, how method) {
	switch {
	case how.together:
		c.size = max(1, how.limit/4)
	case reached > from:
		c.size, c.alone = int(reached-from), reached
	default:
		c.size, c.alone = max(1, c.size/4), from
	}
}

// checkDeferred makes sure that the commit will not fail for a deferred constraint of unknown cause.
func (c *chunker) checkDeferred(tx *database.Tx, until int64) error {
	err := tx.CheckDeferred()
	if errors.Is(tx.Explain(err), database.ErrGaveWay) {
		c.size = max(1, c.size/4)
		return err
	}
	if err == nil || database.Transient(err) || until <= c.carefulUntil {
		return err
	}
	c.carefulUntil = until
	return errRedo
}

// workChunks commits a run's work chunk by chunk, each with its checkpoint.
func (c *chunker) workChunks(ctx context.Context) error {
	// A redo is never put off: the failure that it is to record is known only here.
	for redo := false; redo || !c.windingDown(); {
		finished := false
		err := c.transact(ctx, c.chunkGivesWay, func(tx *database.Tx) (err error) {
			if finished, err = c.commitChunk(ctx, tx); database.Contended(err) {
				c.size = max(1, c.size/4)
			}
			return err
		})
		if redo = errors.Is(err, errRedo); err != nil && !redo || err == nil && finished {
			return err
		}
	}
	return errWoundDown
}

func (c *chunker) commitChunk(ctx context.Context, tx *database.Tx) (finished bool, err error) {
	standing, err := c.claim.Enter(tx.DB)
	if err != nil {
		return false, err
	}
	step, spoilt, err := c.apply(ctx, tx, standing.Position)
	if err != nil {
		return false, err
	}
	if spoilt {
		// Only as far as the failure, so that a second one cannot undo the good part again.
		c.failed[step.To-1] = step.Failures[len(step.Failures)-1]
		c.size = min(max(2, int(step.To-step.From)), c.action.Work.MaxChunk)
		return false, errRedo
	}
	if err := c.checkDeferred(tx, step.To); err != nil {
		return false, err
	}
	signals, err := c.claim.Checkpoint(tx.DB, step)
	if err != nil {
		return false, err
	}
	// In the same transaction, so that no crash can carry a run past a halt.
	ending, finished := c.endingAfter(step)
	if finished {
		if err := c.claim.EndIn(tx.DB, ending); err != nil {
			return false, err
		}
	}
	if err := tx.Commit(); err != nil {
		return false, err
	}
	for position := range c.failed {
		if position < step.To {
			delete(c.failed, position)
		}
	}
	c.obey(signals)
	return finished, nil
}

const haltedReason = "The run stopped at its first problem."

func (c *chunker) endingAfter(step runstore.Step) (runstore.Ending, bool) {
	if len(step.Failures) > 0 && c.claim.Run.OnFailure == models.Halt {
		return c.stoppedBy(haltedReason, step.Failures[0]), true
	}
	return runstore.Ending{State: models.Completed}, step.To == c.claim.Run.Total
}
