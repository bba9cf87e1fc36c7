package jobs

import (
	"context"
	"errors"
	"math"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// source gives a chunker its targets: records, or the rows of a file.
type source interface {
	// seek gets ready for the targets from a position on, outside any chunk's transaction.
	seek(ctx context.Context, position func(*gorm.DB) (int64, error)) error
	// next returns between 1 and plan.limit targets from a position on, authorized in tx.
	next(ctx context.Context, tx *database.Tx, from int64, plan chunkPlan) (chunk, error)
	// finish is called after the work on them. It returns errRedo if that must be done again.
	finish(tx *database.Tx, step *runstore.Step) error
	close()
}

// chunk is the targets of one transaction.
type chunk struct {
	targets []target
	// flush is set for batched work. It acts on the targets whose work has been called
	// since the last flush: that only gathers them, and sends no statement.
	flush func() error
	// batch is set if the application's code is called by flush, so that any error of that
	// costs a redo, even one that sent no statement. It returns the batch of the latest flush.
	batch func() *catalog.Batch
	// cutShort is set if it ends before a record that another transaction has locked.
	cutShort bool
}

// target is one record or row of a chunk.
type target struct {
	key string
	// check is called just before work, and returns a failure if the target must not be worked on.
	check func() (*runstore.Failure, error)
	work  func() error
}

var (
	// errRedo rolls a chunk back, to be done again with what has been learnt.
	errRedo = errors.New("the chunk must be done again")
	// errLocked says that another transaction has locked the first record of a chunk that was not to wait.
	errLocked = errors.New("the record is locked")
)

// chunker works through a run's targets. When one fails after writing, the chunk is rolled
// back and its good part done again. Savepoints are used only while that keeps happening.
type chunker struct {
	*execution
	source source
	// size is how many targets are expected to fit in chunkTime.
	size      int
	fixedCost fixedCost
	// failed holds targets that failed in a chunk that was rolled back. They are not called again.
	failed map[int64]runstore.Failure
	// checkDeferredUntil is the position up to which deferred constraints are checked after each target, to find whose fault they are.
	checkDeferredUntil int64
	// suspects are the targets of a batch that has failed.
	suspects positionRange
	spacing  failureSpacing
	// waitingTarget is the position of a target that has to wait for a lock, and so is a chunk by itself.
	waitingTarget int64
	// savepointsFrom is the position from which an all-or-nothing run's work has been seen to need its savepoints.
	savepointsFrom int64

	// until is the position that no chunk may pass. rangeDone is set while a lane has reached it.
	until     int64
	rangeDone bool

	// recorder is that of the present transaction, if the run is journaled.
	recorder *journal.Recorder
	// everyStatementWrote is set if the latest chunk's calls needed no numbers, so that the next goes without.
	// alwaysNumbersCalls is set once that has cost a redo.
	everyStatementWrote, alwaysNumbersCalls bool
	// oversized are the chunks that wrote more than it can take, and lastKey is the key of the latest target to be worked on.
	oversized []positionRange
	lastKey   string
}

// sourceOpener opens the targets of a run. The source must be closed even if there is an error, unless it is nil.
type sourceOpener func(*execution, context.Context) (source, error)

// inChunks returns the executor that works through a source: with a transaction
// for each chunk, or with one for them all if the run is all or nothing.
func inChunks(open sourceOpener) executor {
	return func(e *execution, ctx context.Context) error {
		targets, err := open(e, ctx)
		if targets != nil {
			defer targets.close()
		}
		if err != nil {
			return err
		}
		c := &chunker{execution: e, source: targets, size: 1, failed: map[int64]runstore.Failure{}, waitingTarget: -1, savepointsFrom: math.MaxInt64}
		c.until, c.rangeDone = e.claim.Run.Total, e.traits.InLanes
		if e.claim.Run.OnFailure == models.Transactional {
			return c.commitAllAtOnce(ctx)
		}
		return c.commitChunks(ctx)
	}
}

// commitChunks commits a run's work chunk by chunk, each with its checkpoint.
func (c *chunker) commitChunks(ctx context.Context) error {
	// A redo is never put off: the failure that it is to record is known only here.
	redo := false
	for redo || !c.stopRequested() {
		if c.rangeDone {
			if more, err := c.takeRange(ctx); !more || err != nil {
				return err
			}
		}
		if !redo {
			if err := c.awaitNextChunk(ctx); err != nil {
				return err
			}
		}
		finished := false
		err := c.transact(ctx, c.chunkGivesWay, func(tx *database.Tx) (err error) {
			finished, err = c.commitChunk(ctx, tx)
			if database.Contended(err) {
				c.size = max(1, c.size/4)
			}
			return err
		})
		redo = errors.Is(err, errRedo)
		if redo || errors.Is(err, errRangeDone) {
			continue
		}
		if err != nil || finished {
			return err
		}
	}
	return errStoppedCleanly
}

// commitChunk does the next chunk in tx and commits it with its checkpoint. finished is set if that ended the run.
func (c *chunker) commitChunk(ctx context.Context, tx *database.Tx) (finished bool, err error) {
	progress, err := c.claim.BeginChunk(tx.DB)
	if err != nil {
		return false, err
	}
	c.until = progress.Until
	// As after a commit whose reply was lost.
	if c.rangeDone = c.traits.InLanes && progress.Position == c.until; c.rangeDone {
		return false, errRangeDone
	}
	if c.leftOfTrial(progress.Position) == 0 {
		return false, errStoppedCleanly
	}
	if err := c.beginJournal(tx); err != nil {
		return false, err
	}
	step, needsRollback, err := c.workOnChunk(ctx, tx, progress.Position)
	if err != nil {
		return false, err
	}
	if needsRollback {
		// Only as far as the failure, so that a second one cannot undo the good part again.
		c.failed[step.To-1] = step.Failures[len(step.Failures)-1]
		c.size = min(max(2, int(step.To-step.From)), c.action.Work.MaxChunk)
		return false, errRedo
	}
	if err := c.checkDeferred(tx, step.To); err != nil {
		return false, err
	}
	if err := c.storeJournal(tx, &step); err != nil {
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
	c.rangeDone = c.traits.InLanes && step.To == c.until
	c.afterChunk(step, signals)
	return finished, nil
}

// endingAfter returns the run's ending, and whether a step has brought the run to it.
func (c *chunker) endingAfter(step runstore.Step) (runstore.Ending, bool) {
	if len(step.Failures) > 0 && c.claim.Run.OnFailure == models.Halt {
		return c.endingForFailure(haltedReason, step.Failures[0]), true
	}
	// A run in lanes is ended by the last of them to find nothing more to take.
	return runstore.Ending{State: models.Completed}, step.To == c.claim.Run.Total && !c.traits.InLanes
}

// checkDeferred checks deferred constraints before the commit. If one fails and it is not known for
// which target, it returns errRedo, and the targets before until are then checked one by one.
func (c *chunker) checkDeferred(tx *database.Tx, until int64) error {
	if err := c.endJournalCalls(); err != nil {
		return err
	}
	err := tx.CheckDeferred()
	if errors.Is(tx.GaveWayOr(err), database.ErrGaveWay) {
		c.size = max(1, c.size/4)
		return err
	}
	if err == nil || database.Transient(err) || until <= c.checkDeferredUntil {
		return err
	}
	c.checkDeferredUntil = until
	return errRedo
}
