package dispatch

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// In one chain, an undo conflicts with every retry and with every other undo, and the first to be
// stored wins, as a run or as a request for approval. It holds off the others until it has ended.
// An undo that has put something back ends retries for good.

var (
	errUndone       = fault.New(fault.Conflict, "This run has been undone, so it cannot be retried. Run the action again instead.")
	errUndoActive   = fault.New(fault.Conflict, "An undo of this run has not ended yet. Cancel it, or wait, and then ask again.")
	errUndoWaits    = fault.New(fault.Conflict, "A request to undo this run is open. Have that request denied or withdrawn first.")
	errRetryWaits   = fault.New(fault.Conflict, "A request to retry this run is open, so it cannot be undone. Have that request denied or withdrawn first.")
	errRetryActive  = fault.New(fault.Conflict, "A retry of this run has not ended yet. Cancel it, or wait, and then undo the run.")
	errRetriedSince = fault.New(fault.Conflict, "This run has been retried since this undo was begun. Ask for the undo again, and it will take the retry too.")
	errUndoneSince  = fault.New(fault.Conflict, "Another undo of this run has ended since this one was begun. Look at what is left, and then ask again.")
)

// checkConflict refuses a retry or an undo if one that conflicts with it came first. frozenAt is when an undo's
// targets were frozen, if they have been. The answer holds only for a chain from runstore.LockChain.
func checkConflict(chain *runstore.Chain, isUndo bool, frozenAt time.Time) error {
	endedSince := func(run *models.Run) bool { return !frozenAt.IsZero() && run.FinishedAt.After(frozenAt) }
	switch {
	case chain.ActiveUndo() != nil:
		return errUndoActive
	case !isUndo && chain.PutBack() > 0:
		return errUndone
	case chain.UndoRequest() != nil:
		return errUndoWaits
	case !isUndo:
		return nil
	case slices.ContainsFunc(chain.Runs, (*models.Run).Active):
		return errRetryActive
	case len(chain.Requests) > 0:
		return errRetryWaits
	case slices.ContainsFunc(chain.Runs, endedSince):
		return errRetriedSince
	case slices.ContainsFunc(chain.Undos, endedSince):
		return errUndoneSince
	}
	return nil
}

// checkConflictOf is checkConflict for a request that is about to be stored.
func checkConflictOf(tx *gorm.DB, chain *runstore.Chain, r *models.Request) error {
	frozen, err := runstore.FreezingOf(tx, r.SelectionID)
	if err != nil {
		return err
	}
	return checkConflict(chain, r.UndoOf != nil, frozen.CreatedAt)
}

// checkConflictEarly spares someone the form of a retry that would be refused. A repeat passes, so that it can lead to the earlier run.
func (r *Retry) checkConflictEarly(db *gorm.DB) error {
	refusal := checkConflict(r.chain, r.isUndo(), time.Time{})
	if refusal == nil {
		return nil
	}
	earlier, err := findDuplicate(db, "", "", r)
	if err != nil || earlier.Request() != nil {
		return err
	}
	return refusal
}

// checkConflictOfApproved takes the lock, and checks again before an approved request starts: while it
// was about to expire, another may have got past it. Only runs count, or two open requests would block each other.
func checkConflictOfApproved(tx *gorm.DB, a *models.Approval) error {
	if a.RetryOf == nil || a.ClosedAt != nil {
		return nil
	}
	chain, err := runstore.LockChain(tx, *a.RetryOf)
	if err != nil {
		return err
	}
	chain.Requests = nil
	return checkConflictOf(tx, chain, &a.Request)
}

// CanFollowUp reports whether a chain has room for a retry, or with isUndo for an undo or the retry of one.
func CanFollowUp(chain *runstore.Chain, isUndo bool) bool {
	return checkConflict(chain, isUndo, time.Time{}) == nil && (!isUndo || chain.PutBack() < chain.Changed())
}
