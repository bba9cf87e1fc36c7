package jobs

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/models"
)

var errUndoneRunGone = mustEnd{runstore.Failed(message.New("The run that this was to undo is no longer stored."))}

// undoer takes a journaled run back, newest unit first. It is no chunker, since a chunk may not end within a unit.
type undoer struct {
	*execution
	units *runstore.UnitReader
	// size is how many targets the next chunk may take.
	size      int
	fixedCost fixedCost
}

// executeUndo commits an undo chunk by chunk, each with its checkpoint.
func (e *execution) executeUndo(ctx context.Context) error {
	run := e.claim.Run
	if run.UndoOf == nil {
		return errUndoneRunGone
	}
	u := &undoer{execution: e, units: runstore.NewUnitReader(*run.UndoOf, *run.SelectionID, run.Total), size: e.action.Work.MaxChunk}
	for {
		if err := e.awaitNextChunk(ctx); err != nil {
			return err
		}
		finished := false
		err := e.transact(ctx, e.chunkGivesWay, func(tx *database.Tx) (err error) {
			finished, err = u.commitChunk(ctx, tx)
			if errors.Is(tx.GaveWayOr(err), database.ErrGaveWay) || database.Contended(err) {
				u.size = max(1, u.size/4)
			}
			return err
		})
		if err != nil || finished {
			return err
		}
	}
}

// commitChunk takes the next units back in tx, and commits. finished is set if that ended the run.
func (u *undoer) commitChunk(ctx context.Context, tx *database.Tx) (finished bool, err error) {
	progress, err := u.claim.BeginChunk(tx.DB)
	if err != nil {
		return false, err
	}
	began := time.Now()
	var outcomes []journal.Outcome
	if progress.Position < u.claim.Run.Total {
		if outcomes, err = u.restoreNext(ctx, tx, progress.Position); err != nil {
			return false, err
		}
	}
	step, restored := u.stepOf(progress.Position, outcomes)
	if step.Changed, err = u.claim.RecordUnits(tx.DB, step.To, restored); err != nil {
		return false, err
	}
	signals, err := u.claim.Checkpoint(tx.DB, step)
	if err != nil {
		return false, err
	}
	if finished = step.To == u.claim.Run.Total; finished {
		if err := u.claim.EndIn(tx.DB, runstore.Ending{State: models.Completed}); err != nil {
			return false, err
		}
	}
	if err := tx.Commit(); err != nil {
		return false, err
	}
	fits := u.fixedCost.nextSize(step.To-step.From, time.Since(began))
	u.size = int(max(1, min(max(fits, int64(u.size)/2), int64(u.size)*4, int64(u.action.Work.MaxChunk))))
	u.afterChunk(step, signals)
	return finished, nil
}

// restoreNext locks, authorizes and takes back some units from a position on.
func (u *undoer) restoreNext(ctx context.Context, tx *database.Tx, from int64) ([]journal.Outcome, error) {
	units, left, err := u.units.Next(tx.DB, from, u.pacing.withinRate(u.size))
	if err != nil {
		return nil, err
	}
	if units = firstUnits(units, u.leftOfTrial(from)); len(units) == 0 {
		return nil, u.endTrial(tx, from)
	}
	keys := journal.Keys(units)
	u.activity.severalTargets.Store(len(units) > 1)
	u.activity.key.Store(nil)
	if u.traits.LocksRecords && left == nil {
		if len(keys) == 1 {
			u.activity.key.Store(&keys[0])
		}
		run := u.claim.Run
		if err := u.worker.config.Access.Catalog.Portal(run.Portal).Resource(run.Resource).Table.Lock(tx.DB, keys); err != nil {
			return nil, err
		}
	}
	grant, err := u.authorize(ctx, tx.DB)
	if err != nil {
		return nil, err
	}
	if left != nil {
		return []journal.Outcome{{Unit: units[0], Left: left}}, nil //nolint:nilerr // Leaving a unit is an outcome.
	}
	undo := invoke.NewUndo(tx, grant)
	undo.Until = time.Now().Add(2 * chunkTime)
	return undo.Restore(units)
}

// firstUnits returns the first units that have at most so many targets together.
func firstUnits(units []journal.Unit, targets int) []journal.Unit {
	for i, unit := range units {
		if targets -= len(unit.Targets); targets < 0 {
			return units[:i]
		}
	}
	return units
}

// endTrial ends the run's trial at a position, since the next unit would pass its end. It commits tx.
func (u *undoer) endTrial(tx *database.Tx, position int64) error {
	if err := u.claim.EndTrialAt(tx.DB, position); err != nil {
		return err
	}
	return cmp.Or(tx.Commit(), errStoppedCleanly)
}

// stepOf returns the step that some outcomes make, and the units among them that changed something.
func (u *undoer) stepOf(from int64, outcomes []journal.Outcome) (step runstore.Step, restored []journal.Unit) {
	step = runstore.Step{From: from, To: from, Progressed: true}
	for _, outcome := range outcomes {
		step.To += int64(len(outcome.Targets))
		if outcome.Left == nil {
			step.Succeeded += int64(len(outcome.Targets))
			if len(outcome.Changes) > 0 {
				restored = append(restored, outcome.Unit)
			}
			continue
		}
		for _, target := range outcome.Targets {
			step.Failures = append(step.Failures, *u.newFailure(target.Position, target.Key, invoke.DispositionOf(outcome.Left), outcome.Left))
		}
	}
	return step, restored
}
