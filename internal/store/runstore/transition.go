package runstore

import (
	"encoding/json"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// The functions here change the state of a run whose row tx has locked.
// Workers, people and the reaper all go through them.

// Row locks that still let other rows refer to the locked one.
var (
	forUpdate           = clause.Locking{Strength: "NO KEY UPDATE"}
	forUpdateSkipLocked = clause.Locking{Strength: forUpdate.Strength, Options: clause.LockingOptionsSkipLocked}
)

// Ending is how a run reaches a final state.
type Ending struct {
	State models.State
	// Error can be read by all who see the run, Detail only by those who may inspect it.
	Error  message.Text
	Detail message.Text
	// Failures are those that no checkpoint has recorded.
	Failures []Failure
	// Collected is how many targets opaque work has read, with its Failures among them.
	Collected int64
	// Recounted makes that the run's total.
	Recounted bool
	Result    *Result
	// Actor is the name of whoever ended the run, for its timeline.
	Actor string
}

// Result is what a run's work returned, with its Message as an id and arguments.
type Result struct {
	models.Result
	MessageText message.Text
	// TableFileIDs are the files that its Content refers to.
	TableFileIDs []string
}

// FileIDs lists the stored files that the run must hold for its result. r may be nil.
func (r *Result) FileIDs() []string {
	if r == nil {
		return nil
	}
	if r.File == nil {
		return r.TableFileIDs
	}
	return append([]string{r.File.ID}, r.TableFileIDs...)
}

// Failed returns the Ending of a failed run that has no detail.
func Failed(reason message.Text) Ending { return Ending{State: models.Failed, Error: reason} }

// WithDetail returns the ending with a Detail.
func (e Ending) WithDetail(detail message.Text) Ending {
	e.Detail = detail
	return e
}

// InterruptedReason is given for work that lost its worker and may not start twice.
var InterruptedReason = message.New("The work was interrupted, and is not declared safe to repeat, so it was not started again.")

// setState moves a run to a state, with further changes by column. Raising lock_version voids its claim or its job.
func (s *Store) setState(tx *gorm.DB, run *models.Run, state models.State, changes map[string]any) error {
	columns := map[string]any{
		"state": state, "lock_version": run.LockVersion + 1, "lease_until": nil, "prepared": 0, "pause_by": nil,
		"attempts": run.Attempts, "losses_in_row": run.LossesInRow, "job_id": nil,
	}
	if run.State == models.Running {
		columns["spent_ms"] = gorm.Expr(
			"spent_ms + greatest(0, extract(epoch FROM least(clock_timestamp(), lease_until) - claimed_at) * 1000)::bigint")
	} else if err := s.deleteJob(tx, run.JobID); err != nil {
		return err
	}
	maps.Copy(columns, changes)
	return tx.Model(&models.Run{}).Where("id = ?", run.ID).Updates(columns).Error
}

// end moves a run to a final state, wipes its secrets and audits it.
func (s *Store) end(tx *gorm.DB, run *models.Run, ending Ending) error {
	if kinds.Of(run.Kind).InLanes && ending.State != models.Completed {
		// Its other lanes can no longer commit, and no reaper would free the locks of one that is frozen.
		tryEvict(tx, run)
	}
	unanswered, err := failuresOfCalls(tx, run)
	if err != nil {
		return err
	}
	failures := slices.Concat(ending.Failures, unanswered)
	if err := recordFailures(tx, run.ID, failures); err != nil {
		return err
	}
	changes := countIncrements(failures)
	maps.Copy(changes, map[string]any{
		"finished_at": now(), "secrets": nil, "calls": nil, "checkpoint": nil,
		"error": ending.Error.String(), "error_message": toStore(ending.Error),
		"error_detail": ending.Detail.String(), "error_detail_message": toStore(ending.Detail),
	})
	if ending.Recounted {
		changes["total"] = ending.Collected
	}
	if ending.Collected > 0 {
		changes["position"] = ending.Collected
		changes["succeeded"] = ending.Collected - int64(len(failures))
	}
	if ending.Result != nil {
		encoded, err := json.Marshal(ending.Result.Result)
		if err != nil {
			return err
		}
		changes["result"] = gorm.Expr("?", string(encoded))
		changes["result_message"] = toStore(ending.Result.MessageText)
	}
	if err := s.setState(tx, run, ending.State, changes); err != nil {
		return err
	}
	if ending.State == models.Cancelled && run.CancelBy != nil {
		ending.Actor = *run.CancelBy
	}
	if err := addEvent(tx, run.ID, EventKind(ending.State), ending.Actor); err != nil {
		return err
	}
	final, err := takeRun(tx.Omit(detailColumns...).Where("id = ?", run.ID))
	if err != nil {
		return err
	}
	return s.afterEnd(tx, final, ending.Error)
}

// failuresOfCalls returns a failure for each outside call that is unsettled as a run ends.
func failuresOfCalls(tx *gorm.DB, run *models.Run) ([]Failure, error) {
	if len(run.Calls) == 0 {
		return nil, nil
	}
	// Read again, since models.Call leaves out the stored messages.
	var stored struct {
		Calls []Call `gorm:"serializer:json"`
	}
	if err := tx.Raw("SELECT calls FROM rundesk.runs WHERE id = ?", run.ID).Scan(&stored).Error; err != nil {
		return nil, err
	}
	failures := make([]Failure, len(stored.Calls))
	for i, call := range stored.Calls {
		failures[i] = call.Failure()
	}
	return failures, nil
}

// takeFromWorker queues a running run again, unless it was asked to cancel or pause, has done its trial, or may not start twice.
func (s *Store) takeFromWorker(tx *gorm.DB, run *models.Run, yielded bool) error {
	if completed, err := s.completeIfSettled(tx, run); completed || err != nil {
		return err
	}
	switch {
	case run.CancelBy != nil:
		return s.end(tx, run, Ending{State: models.Cancelled})
	case !kinds.CanRestart(run):
		return s.end(tx, run, Failed(InterruptedReason))
	case run.PauseBy != nil:
		return s.setPaused(tx, run, *run.PauseBy, fromNow(s.queueTTL))
	case trialIsDone(run):
		return s.pauseAfterTrial(tx, run)
	}
	return s.requeue(tx, run, yielded, fromNow(s.queueTTL))
}

// requeue makes a run pending, with a new job. It keeps its place in the queue unless it has yielded its turn.
func (s *Store) requeue(tx *gorm.DB, run *models.Run, yielded bool, expiresAt any) error {
	priority, dueAt := priorityOf(run), run.QueuedAt
	if yielded {
		priority, dueAt = priorityYielded, nil
	}
	jobID, err := s.enqueue(tx, run, run.LockVersion+1, priority, dueAt)
	if err != nil {
		return err
	}
	return s.setState(tx, run, models.Pending, map[string]any{"job_id": jobID, "expires_at": expiresAt, "paused_at": nil})
}

// setPaused makes a run paused, and names who asked on its timeline.
func (s *Store) setPaused(tx *gorm.DB, run *models.Run, actorName string, expiresAt any) error {
	if err := s.setState(tx, run, models.Paused, map[string]any{"paused_at": now(), "expires_at": expiresAt}); err != nil {
		return err
	}
	return addEvent(tx, run.ID, EventPaused, actorName)
}
