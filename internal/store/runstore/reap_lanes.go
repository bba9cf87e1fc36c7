package runstore

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/models"
)

// The conditions on a row of run_lanes, within a query of runs.
var (
	laneHasStalled = "run_lanes.moved_at + runs.stall_after_ms * interval '1 millisecond' < clock_timestamp()"
	laneIsStale    = "run_lanes.run_id = runs.id AND run_lanes.lease_until IS NOT NULL AND (" + workerIsLost("run_lanes") + " OR " + laneHasStalled + ")"
	// laneHasNoJob is as hasNoJob. A worker of the release before drops the job of a lane.
	laneHasNoJob = `run_lanes.run_id = runs.id AND run_lanes.lease_until IS NULL AND run_lanes.job_id IS NOT NULL AND NOT EXISTS (
		SELECT FROM rundesk.river_job AS job WHERE job.id = run_lanes.job_id
			AND (job.state = 'available' OR job.state = 'running' AND job.attempted_at > ?))`
)

// hasLane is the condition that a run is running, and has a lane that meets a condition.
func hasLane(condition string) string {
	return isActiveAsync + " AND state = 'running' AND EXISTS (SELECT FROM rundesk.run_lanes WHERE " + condition + ")"
}

// staleLane is a lane whose worker has died or stalled.
type staleLane struct {
	Number      int
	LockVersion int64
	JobID       *int64
	LossesInRow int
	Stalled     bool
}

// recoverLanes takes a run's stale lanes from their workers, which counts as one attempt, while its other lanes go on.
func (s *Store) recoverLanes(tx *gorm.DB, run *models.Run, maxAttempts int) (EventKind, error) {
	lanes, err := lockStaleLanes(tx, run)
	if err != nil || len(lanes) == 0 {
		return "", err
	}
	event, losses, numbers := EventWorkerLost, 0, []int{}
	for _, lane := range lanes {
		if lane.Stalled {
			event = EventStalled
		}
		losses, numbers = max(losses, lane.LossesInRow+1), append(numbers, lane.Number)
		if err := s.deleteLostJob(tx, lane.JobID); err != nil {
			return event, err
		}
	}
	if err := tx.Exec("UPDATE rundesk.run_lanes SET losses_in_row = losses_in_row + 1 WHERE run_id = ? AND number IN ?", run.ID, numbers).Error; err != nil {
		return event, err
	}
	if err := addEvent(tx, run.ID, event, ""); err != nil {
		return event, err
	}
	run.Attempts++
	working, err := workingLanes(tx, run)
	switch {
	case err != nil:
		return event, err
	case losses >= maxAttempts && run.CancelBy == nil:
		return event, s.end(tx, run, Failed(givenUp(losses, event)))
	case working == len(lanes):
		return event, s.takeFromWorker(tx, run, false)
	}
	if err := tx.Model(run).Update("attempts", run.Attempts).Error; err != nil {
		return event, err
	}
	return event, s.queueLanes(tx, run, priorityLong, gorm.Expr("number IN ?", numbers))
}

// lockStaleLanes locks and returns a run's stale lanes, and ends the transactions of their workers. One that
// froze between its checkpoint and its commit holds its lane's row, which is then locked on a later pass.
func lockStaleLanes(tx *gorm.DB, run *models.Run) (locked []staleLane, err error) {
	// One process may have had several lanes, which then go together and cost one attempt.
	query := `SELECT number, run_lanes.lock_version, run_lanes.job_id, run_lanes.losses_in_row, ` + laneHasStalled + " AND NOT " + workerIsLost("run_lanes") + ` AS stalled
		FROM rundesk.run_lanes, rundesk.runs WHERE runs.id = ? AND (` + laneIsStale + ` OR run_lanes.run_id = runs.id AND run_lanes.lease_until IS NOT NULL
			AND run_lanes.renewed_at < now() - interval '0.5 seconds' AND run_lanes.renewed_by NOT IN (SELECT pid FROM pg_stat_activity))`
	if err := tx.Raw(query+" FOR NO KEY UPDATE OF run_lanes SKIP LOCKED", run.ID).Scan(&locked).Error; err != nil {
		return nil, err
	}
	var all []staleLane
	if err := tx.Raw(query, run.ID).Scan(&all).Error; err != nil {
		return nil, err
	}
	for _, lane := range all {
		tryEvictLane(tx, run.ID, laneClaim{lane.Number, lane.LockVersion})
	}
	if len(locked) < len(all) {
		return nil, nil
	}
	return locked, nil
}

// tryEvictLane is tryEvict for one lane.
func tryEvictLane(tx *gorm.DB, runID string, lane laneClaim) {
	_ = tx.Transaction(func(tx *gorm.DB) error { return evictLane(tx, runID, lane) })
}

// replaceLaneJobs gives a new job to each of a run's lanes that has lost its own.
func (s *Store) replaceLaneJobs(tx *gorm.DB, run *models.Run) (EventKind, error) {
	jobless := gorm.Expr("EXISTS (SELECT FROM rundesk.runs WHERE "+laneHasNoJob+")", fromNow(-ClaimWindow))
	return "", s.queueLanes(tx, run, priorityYielded, jobless)
}
