package runstore

import (
	"encoding/json"
	"maps"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

// The functions here change the state of a run whose row tx has locked.
// Workers, people and the reaper all go through them.

var forUpdate = clause.Locking{Strength: "NO KEY UPDATE"}

// Ending is how a run reaches a final state.
type Ending struct {
	State models.State
	// Error can be read by all who see the run, Detail only by those who may inspect it.
	Error  string
	Detail string
	// Failures are those that no checkpoint has recorded.
	Failures []models.Failure
	// Collected is how many targets opaque work has read, with its Failures among them.
	Collected int64
	Result    *models.Result
	Actor     string
}

// Failed returns the Ending of a failed run.
func Failed(reason, detail string) Ending {
	return Ending{State: models.Failed, Error: reason, Detail: detail}
}

// UnansweredReason is given for a call that was in flight when its worker stopped.
const UnansweredReason = "The call was in flight when its worker stopped."

// InterruptedReason is given for opaque work that lost its worker and may not start twice.
const InterruptedReason = "The work was interrupted, and is not declared safe to repeat, so it was not started again."

// leave is what every change of state writes.
func leave(tx *gorm.DB, run *models.Run, state models.State, changes map[string]any) error {
	columns := map[string]any{
		"state": state, "lock_version": run.LockVersion + 1, "lease_until": nil, "prepared": 0, "pause_by": nil,
		"attempts": run.Attempts, "losses_in_row": run.LossesInRow, "job_id": nil,
	}
	if run.State == models.Running {
		columns["spent_ms"] = gorm.Expr(
			"spent_ms + greatest(0, extract(epoch FROM least(clock_timestamp(), lease_until) - claimed_at) * 1000)::bigint")
	} else if err := retireJob(tx, run); err != nil {
		return err
	}
	maps.Copy(columns, changes)
	return tx.Model(&models.Run{}).Where("id = ?", run.ID).Updates(columns).Error
}

func (s *Store) end(tx *gorm.DB, run *models.Run, e Ending) error {
	failures := e.Failures
	for _, call := range run.Calls {
		failures = append(failures, FailureOf(call))
	}
	if err := recordFailures(tx, run.ID, failures); err != nil {
		return err
	}
	changes := countFailures(failures)
	maps.Copy(changes, map[string]any{
		"finished_at": now(), "error": e.Error, "error_detail": e.Detail, "secrets": nil, "calls": nil, "checkpoint": nil,
	})
	if e.Collected > 0 {
		changes["position"], changes["succeeded"] = e.Collected, e.Collected-int64(len(failures))
	}
	if e.Result != nil {
		encoded, err := json.Marshal(e.Result)
		if err != nil {
			return err
		}
		changes["result"] = gorm.Expr("?", string(encoded))
	}
	if err := leave(tx, run, e.State, changes); err != nil {
		return err
	}
	if e.State == models.Cancelled && run.CancelBy != nil {
		e.Actor = *run.CancelBy
	}
	if err := addEvent(tx, run.ID, EventKind(e.State), e.Actor); err != nil {
		return err
	}
	final, err := take(tx.Omit(detailColumns...).Where("id = ?", run.ID))
	if err != nil {
		return err
	}
	return s.ended(tx, final)
}

// FailureOf is the failure of a call that will not be tried again.
func FailureOf(call models.Call) models.Failure {
	failure := models.Failure{
		Position: call.Position, Key: call.Key, Disposition: models.TargetFailed, Reason: call.Reason, Reference: call.Reference,
	}
	if call.RetryAt == nil {
		failure.Reason, failure.Reference = UnansweredReason, ""
	}
	if call.RetryAt == nil || call.Unsure {
		failure.Disposition = models.TargetUncertain
	}
	return failure
}

// interrupt takes a running run from its worker. What was asked of it meanwhile comes first.
func (s *Store) interrupt(tx *gorm.DB, run *models.Run, yielded bool) error {
	switch {
	case run.CancelBy != nil:
		return s.end(tx, run, Ending{State: models.Cancelled})
	case !kinds.CanRestart(run):
		return s.end(tx, run, Failed(InterruptedReason, ""))
	case run.PauseBy != nil:
		return pause(tx, run, *run.PauseBy, fromNow(s.queueTTL))
	}
	return s.requeue(tx, run, yielded, fromNow(s.queueTTL))
}

// requeue keeps the run's place in the queue, unless it has yielded its turn.
func (s *Store) requeue(tx *gorm.DB, run *models.Run, yielded bool, expiresAt any) error {
	priority, place := priorityOf(run), run.QueuedAt
	if yielded {
		priority, place = priorityYielded, nil
	}
	jobID, err := s.enqueue(tx, run, run.LockVersion+1, priority, place)
	if err != nil {
		return err
	}
	return leave(tx, run, models.Pending, map[string]any{"job_id": jobID, "expires_at": expiresAt, "paused_at": nil})
}

func pause(tx *gorm.DB, run *models.Run, by string, expiresAt any) error {
	if err := leave(tx, run, models.Paused, map[string]any{"paused_at": now(), "expires_at": expiresAt}); err != nil {
		return err
	}
	return addEvent(tx, run.ID, EventPaused, by)
}
