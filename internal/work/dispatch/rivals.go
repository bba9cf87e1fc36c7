package dispatch

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// The undo and the retries of one run are rivals, and the first to be stored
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

// checkRivals refuses an undo or a retry that has lost. Its answer holds only under the lock of runstore.Reserve.
func checkRivals(tx *gorm.DB, r *models.Request) error {
	if r.RetryOf == nil {
		return nil
	}
	if err := checkRivalRuns(tx, r); err != nil {
		return err
	}
	var open int64
	err := rivalsOf(tx.Model(&models.Approval{}), r).Where("closed_at IS NULL AND expires_at > clock_timestamp()").Count(&open).Error
	switch {
	case err != nil || open == 0:
		return err
	case r.RetryScope == models.RetryUndo:
		return errRetryWaits
	}
	return errUndoWaits
}

// checkRivalsEarly spares someone a form that would be refused. What has already been made can still be led to.
func (r *Retry) checkRivalsEarly(db *gorm.DB) error {
	if r.Of.UndoForMs == 0 {
		return nil
	}
	request := &models.Request{RetryOf: &r.Of.ID, RetryScope: r.Scope}
	earlier, err := runstore.Earlier(db, request)
	if err != nil || earlier.Request() != nil {
		return err
	}
	return checkRivals(db, request)
}

// checkRivalsOfApproved takes the lock, and asks again before a request starts: one that
// was about to expire has held nothing off. Only runs count, or two open requests would block each other.
func checkRivalsOfApproved(tx *gorm.DB, a *models.Approval) error {
	if a.RetryOf == nil || a.ClosedAt != nil {
		return nil
	}
	if _, err := runstore.Reserve(tx, &a.Request); err != nil {
		return err
	}
	return checkRivalRuns(tx, &a.Request)
}

func checkRivalRuns(db *gorm.DB, r *models.Request) error {
	var rivals struct{ Made, Active, EndedSince int }
	// An undo's selection is frozen when its form opens.
	err := rivalsOf(db.Model(&models.Run{}), r).Select(`count(*) AS made,
		count(*) FILTER (WHERE finished_at IS NULL) AS active,
		count(*) FILTER (WHERE finished_at > (SELECT created_at FROM rundesk.selections WHERE id = ?)) AS ended_since`,
		r.SelectionID).Scan(&rivals).Error
	switch {
	case err != nil || rivals.Made == 0:
		return err
	case r.RetryScope != models.RetryUndo:
		return errUndone
	case rivals.Active > 0:
		return errRetryActive
	case rivals.EndedSince > 0:
		return errRetriedSince
	}
	return nil
}

// rivalsOf narrows runs or approvals to the rivals of a request.
func rivalsOf(query *gorm.DB, r *models.Request) *gorm.DB {
	if r.RetryScope == models.RetryUndo {
		return query.Where("retry_of = ? AND retry_scope <> ?", r.RetryOf, models.RetryUndo)
	}
	return query.Where("retry_of = ? AND retry_scope = ?", r.RetryOf, models.RetryUndo)
}
