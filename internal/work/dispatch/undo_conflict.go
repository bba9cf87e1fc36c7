package dispatch

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// The undo and the retries of one run conflict, and the first to be stored
// wins, as a run or as a request for approval. An undo ends retries for good.
// A retry only holds off an undo until it has ended, since the run's changes
// are still there to be put back by someone who knows of the retry.

var (
	errUndone       = fault.New(fault.Conflict, "This run has been undone, so it cannot be retried. Run the action again instead.")
	errUndoWaits    = fault.New(fault.Conflict, "A request to undo this run is open, so it cannot be retried. Have that request denied or withdrawn first.")
	errRetryWaits   = fault.New(fault.Conflict, "A request to retry this run is open, so it cannot be undone. Have that request denied or withdrawn first.")
	errRetryActive  = fault.New(fault.Conflict, "A retry of this run has not ended yet. Cancel it, or wait, and then undo the run.")
	errRetriedSince = fault.New(fault.Conflict,
		"This run has been retried since this undo was begun. Look at the retry, which has an undo of its own, and then ask again.")
)

// checkUndoConflict refuses an undo or a retry if one that conflicts with it came first.
// Its answer holds only under the lock of runstore.LockRequest.
func checkUndoConflict(tx *gorm.DB, r *models.Request) error {
	if r.RetryOf == nil {
		return nil
	}
	if err := checkConflictingRuns(tx, r); err != nil {
		return err
	}
	var open int64
	err := conflictingWith(tx.Model(&models.Approval{}), r).Where("closed_at IS NULL AND expires_at > clock_timestamp()").Count(&open).Error
	switch {
	case err != nil || open == 0:
		return err
	case r.RetryScope == models.RetryUndo:
		return errRetryWaits
	}
	return errUndoWaits
}

// checkUndoConflictEarly spares someone a form that would be refused. A repeat passes, so that it can lead to the earlier run.
func (r *Retry) checkUndoConflictEarly(db *gorm.DB) error {
	if r.Of.UndoForMs == 0 {
		return nil
	}
	request := &models.Request{RetryOf: &r.Of.ID, RetryScope: r.Scope}
	earlier, err := runstore.FindDuplicate(db, request)
	if err != nil || earlier.Request() != nil {
		return err
	}
	return checkUndoConflict(db, request)
}

// checkUndoConflictOfApproved takes the lock, and checks again before an approved request starts: while it
// was about to expire, another may have got past it. Only runs count, or two open requests would block each other.
func checkUndoConflictOfApproved(tx *gorm.DB, a *models.Approval) error {
	if a.RetryOf == nil || a.ClosedAt != nil {
		return nil
	}
	if _, err := runstore.LockRequest(tx, &a.Request); err != nil {
		return err
	}
	return checkConflictingRuns(tx, &a.Request)
}

// checkConflictingRuns is checkUndoConflict for the runs alone, and not for open approvals.
func checkConflictingRuns(db *gorm.DB, r *models.Request) error {
	var others struct{ Made, Active, EndedSince int }
	// An undo's selection is frozen when its form opens.
	err := conflictingWith(db.Model(&models.Run{}), r).Select(`count(*) AS made,
		count(*) FILTER (WHERE finished_at IS NULL) AS active,
		count(*) FILTER (WHERE finished_at > (SELECT created_at FROM rundesk.selections WHERE id = ?)) AS ended_since`,
		r.SelectionID).Scan(&others).Error
	switch {
	case err != nil || others.Made == 0:
		return err
	case r.RetryScope != models.RetryUndo:
		return errUndone
	case others.Active > 0:
		return errRetryActive
	case others.EndedSince > 0:
		return errRetriedSince
	}
	return nil
}

// conflictingWith narrows runs or approvals to those that conflict with a request.
func conflictingWith(query *gorm.DB, r *models.Request) *gorm.DB {
	if r.RetryScope == models.RetryUndo {
		return query.Where("retry_of = ? AND retry_scope <> ?", r.RetryOf, models.RetryUndo)
	}
	return query.Where("retry_of = ? AND retry_scope = ?", r.RetryOf, models.RetryUndo)
}
