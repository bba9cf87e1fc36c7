package runstore

import (
	"context"

	"github.com/riverqueue/river"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/models"
)

// A run in lanes is claimed as any other, and that claim is its first lane, which opens the rest. It is running
// for as long as any lane has a worker, and the last to leave releases it as a lone worker would. Each lane
// takes a range of targets at a time. The trigger follow_lanes keeps the run's row in step with them.
//
// Whoever locks both the run's row and a lane's takes the run's first.

// laneClaim is a lane's number and the lock_version that was claimed. In a job, it is the one at which it may be claimed.
type laneClaim struct {
	Number      int   `json:"number"`
	LockVersion int64 `json:"lock_version"`
}

// Lane returns the number of the claim's lane, which is 0 for the first and for a run that has none.
func (c *Claim) Lane() int {
	if c.lane == nil {
		return 0
	}
	return c.lane.Number
}

// isOwnLane is the condition that a row of run_lanes is the claim's.
func (c *Claim) isOwnLane() clause.Expr {
	return gorm.Expr("run_id = ? AND number = ? AND run_lanes.lock_version = ?", c.Run.ID, c.lane.Number, c.lane.LockVersion)
}

// updateLane sets columns of the lane's row, if the claim holds and a condition does, and returns the run's signals.
func (c *Claim) updateLane(db *gorm.DB, set string, where clause.Expr, args ...any) (Signals, error) {
	return scanFenced[Signals](db.Raw("WITH lane AS (UPDATE rundesk.run_lanes SET "+set+" WHERE ? AND ? RETURNING run_id) "+
		"SELECT "+signalColumns+" FROM rundesk.runs WHERE id = (SELECT run_id FROM lane)", append(args, c.isOwnLane(), where)...))
}

// leaseLane is the assignments that give a lane to a worker, until the time that is their argument.
const leaseLane = "lease_until = ?, renewed_at = clock_timestamp(), renewed_by = pg_backend_pid()"

// takeFirstLane makes a claim on a run one on its first lane.
func (c *Claim) takeFirstLane(tx *gorm.DB) error {
	if err := tx.Exec("INSERT INTO rundesk.run_lanes (run_id, number) VALUES (?, 0) ON CONFLICT DO NOTHING", c.Run.ID).Error; err != nil {
		return err
	}
	c.lane = &laneClaim{}
	return tx.Raw("UPDATE rundesk.run_lanes SET "+leaseLane+", moved_at = clock_timestamp(), job_id = ? WHERE run_id = ? AND number = 0 RETURNING lock_version",
		fromNow(c.lease), c.Run.JobID, c.Run.ID).Scan(&c.lane.LockVersion).Error
}

// OpenLanes has up to so many lanes work on the run, the claim's own among them.
func (c *Claim) OpenLanes(ctx context.Context, lanes int) error {
	return c.store.transact(ctx, func(tx *gorm.DB) error {
		run, err := takeRun(c.fenced(tx).Omit("input", "checkpoint").Clauses(forUpdate))
		if run == nil {
			return err
		}
		lanes := min(int64(lanes), run.Total-run.Settled())
		err = tx.Exec("INSERT INTO rundesk.run_lanes (run_id, number) SELECT ?, generate_series(1, ?::integer - 1) ON CONFLICT DO NOTHING", run.ID, lanes).Error
		if err != nil {
			return err
		}
		return c.store.queueLanes(tx, run, priorityYielded, gorm.Expr("number < ? AND lease_until IS NULL AND job_id IS NULL", lanes))
	})
}

// queueLanes voids the claims of a locked run's lanes that meet a condition, and gives each a job.
func (s *Store) queueLanes(tx *gorm.DB, run *models.Run, priority int, which clause.Expr) error {
	var lanes []laneClaim
	err := tx.Raw(`UPDATE rundesk.run_lanes SET lock_version = lock_version + 1, lease_until = NULL, waiting = false
		WHERE run_id = ? AND ? RETURNING number, lock_version`, run.ID, which).Scan(&lanes).Error
	if err != nil {
		return err
	}
	for _, lane := range lanes {
		job := Job{RunID: run.ID, LockVersion: run.LockVersion, Lane: &lane}
		jobID, err := s.insertJob(tx, job, &river.InsertOpts{Queue: run.Queue, Priority: priority, MaxAttempts: 1})
		if err != nil {
			return err
		}
		if err := tx.Exec("UPDATE rundesk.run_lanes SET job_id = ? WHERE run_id = ? AND number = ?", jobID, run.ID, lane.Number).Error; err != nil {
			return err
		}
	}
	return nil
}

// ClaimLane is Claim for the job of a lane. run is what PendingRun returned.
func (s *Store) ClaimLane(ctx context.Context, run *models.Run, job Job, limits ClaimLimits) (*Claim, error) {
	var claimed []struct{ LockVersion, RunningMs int64 }
	err := s.db.WithContext(ctx).Raw(`
		UPDATE rundesk.run_lanes SET lock_version = lock_version + 1, `+leaseLane+`, moved_at = clock_timestamp()
		WHERE run_id = ? AND number = ? AND lock_version = ?
		RETURNING lock_version, (extract(epoch FROM clock_timestamp() - ?::timestamptz) * 1000)::bigint AS running_ms`,
		fromNow(limits.Lease), run.ID, job.Lane.Number, job.Lane.LockVersion, run.ClaimedAt).Scan(&claimed).Error
	if err != nil || len(claimed) == 0 {
		return nil, err
	}
	// The time limit is the run's, and its other lanes have been using it up.
	joined := *run
	joined.SpentMs += claimed[0].RunningMs
	return &Claim{Run: &joined, store: s, lease: limits.Lease, failureLimit: limits.Failures, lane: &laneClaim{job.Lane.Number, claimed[0].LockVersion}}, nil
}

// renewLane renews the lane's lease, and then the run's, which brings its counts up to date.
// They are two statements, so that neither row is held while the other is awaited.
func (c *Claim) renewLane(db *gorm.DB, wait Wait) (Renewal, error) {
	waiting := wait.Reason != ""
	own, err := scanFenced[struct {
		Position   int64
		OthersWait bool
	}](db.Raw(`
		UPDATE rundesk.run_lanes SET `+leaseLane+`, waiting = ?, moved_at = CASE WHEN ? THEN clock_timestamp() ELSE moved_at END WHERE ?
		RETURNING position, EXISTS (
			SELECT FROM rundesk.run_lanes AS other WHERE other.run_id = run_lanes.run_id AND other.waiting AND other.number <> run_lanes.number
				AND (other.number < run_lanes.number OR NOT run_lanes.waiting)) AS others_wait`,
		fromNow(c.lease), waiting, waiting, c.isOwnLane()))
	if err != nil {
		return Renewal{}, err
	}
	// The run's page says what the first lane that waits is waiting for.
	set, args := "lease_until = ?", []any{fromNow(c.lease)}
	if !own.OthersWait {
		set += ", waiting_since = ?, waiting_for = ?, waiting_for_message = ?"
		args = append(args, wait.storedSince(), wait.Reason, toStore(wait.reasonText))
	}
	signals, err := c.update(db, set, args...)
	return Renewal{Signals: signals, Position: own.Position}, err
}

// leaveToOtherLanes gives up the lane, if the run has others at work. Otherwise it is the run that must be given up.
func (c *Claim) leaveToOtherLanes(tx *gorm.DB, run *models.Run, yielded bool) (left bool, err error) {
	working, err := workingLanes(tx, run)
	if err != nil || working <= 1 || run.CancelBy != nil {
		return false, err
	}
	priority := priorityLong
	if yielded {
		priority = priorityYielded
	}
	return true, c.store.queueLanes(tx, run, priority, c.isOwnLane())
}

// workingLanes counts the lanes of a run that have a worker.
func workingLanes(tx *gorm.DB, run *models.Run) (working int, err error) {
	err = tx.Raw("SELECT count(*) FROM rundesk.run_lanes WHERE run_id = ? AND lease_until IS NOT NULL", run.ID).Scan(&working).Error
	return working, err
}
