package runstore

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// ErrLost says that the claim no longer holds, because the run has ended or been taken
// from this worker. Roll back, and write nothing more.
var ErrLost = errors.New("the run is no longer this worker's")

// Claim is one worker's exclusive hold on a run. Each of its writes is fenced: it takes effect
// only while the run has the lock_version that was claimed, and otherwise gives ErrLost.
type Claim struct {
	// Run is the row as it was claimed.
	Run *models.Run

	store *Store
	lease time.Duration
	// lane is set for a run in lanes. The claim is then on that lane, and fenced by its lock_version.
	lane         *laneClaim
	failureLimit FailureLimit
}

// ClaimLimits are the limits that a worker puts on the runs that it claims.
type ClaimLimits struct {
	// Lease is how long the claim lasts without being renewed.
	Lease time.Duration
	// StallAfter is how long the work may go without a checkpoint or a heartbeat.
	StallAfter time.Duration
	// MaxTimeout caps the run's own time limit.
	MaxTimeout time.Duration
	Failures   FailureLimit
}

// PendingRun returns the run that a job is for, or nil if the run has moved on since the job was inserted.
// That of a lane's job is running, in its other lanes.
func (s *Store) PendingRun(ctx context.Context, job Job) (*models.Run, error) {
	query := s.db.WithContext(ctx).Where("id = ? AND lock_version = ?", job.RunID, job.LockVersion)
	if job.Lane == nil {
		return takeRun(query.Where("state = 'pending'"))
	}
	return takeRun(query.Where("EXISTS (SELECT FROM rundesk.run_lanes AS lane WHERE run_id = runs.id AND number = ? AND lane.lock_version = ?)",
		job.Lane.Number, job.Lane.LockVersion))
}

// SetWaitReason records why a worker left a job's run in the queue.
func (s *Store) SetWaitReason(ctx context.Context, job Job, reason message.Text) error {
	english := reason.String()
	return s.db.WithContext(ctx).Exec(
		"UPDATE rundesk.runs SET waiting_for = ?, waiting_for_message = ?, waiting_since = NULL WHERE id = ? AND lock_version = ? AND waiting_for <> ?",
		english, toStore(reason), job.RunID, job.LockVersion, english).Error
}

// Claim marks a run that PendingRun returned as running, under a lease. Of a run in lanes, it claims the first lane.
// It returns nil if the run has changed since, or has waited past its time.
func (s *Store) Claim(ctx context.Context, pending *models.Run, limits ClaimLimits) (claim *Claim, err error) {
	if !kinds.Of(pending.Kind).InLanes {
		return s.claimRun(s.db.WithContext(ctx), pending, limits)
	}
	err = s.transact(ctx, func(tx *gorm.DB) error {
		if claim, err = s.claimRun(tx, pending, limits); claim == nil {
			return err
		}
		return claim.takeFirstLane(tx)
	})
	if err != nil {
		return nil, err
	}
	return claim, nil
}

// renewer is the SQL for the backend that renews a run's lease, if the run may be taken up once that is gone. Work
// in transactions may. Other work would go on beside its successor, if only its connection had been lost.
func renewer(run *models.Run) clause.Expr {
	if traits := kinds.Of(run.Kind); traits.Chunked || traits.RunsInRequest {
		return gorm.Expr("pg_backend_pid()")
	}
	return gorm.Expr("NULL::integer")
}

func (s *Store) claimRun(db *gorm.DB, pending *models.Run, limits ClaimLimits) (*Claim, error) {
	var claimed []struct{ LockVersion, TimeoutMs, WaitedUs int64 }
	err := db.Raw(`
		WITH claimed AS (
			UPDATE rundesk.runs SET
				state = 'running', lock_version = lock_version + 1, controlled_version = lock_version + 1, waiting_for = '',
				claimed_at = statement_timestamp(), moved_at = statement_timestamp(),
				started_at = coalesce(started_at, statement_timestamp()),
				lease_until = ?, renewed_at = statement_timestamp(), renewed_by = ?, stall_after_ms = ?,
				timeout_ms = least(nullif(timeout_ms, 0), ?,
					(SELECT async_timeout_ms FROM rundesk.tenant_limits WHERE tenant_id = runs.tenant_id))
			WHERE id = ? AND lock_version = ? AND state = 'pending' AND expires_at > clock_timestamp()
			RETURNING id, lock_version, timeout_ms, (extract(epoch FROM claimed_at - queued_at) * 1e6)::bigint AS waited_us,
				started_at = claimed_at AS first
		), noted AS (
			-- Taking turns with other runs is not worth a line on the timeline.
			INSERT INTO rundesk.run_events (run_id, kind, actor)
			SELECT id, CASE WHEN first THEN 'started' ELSE 'continued' END, '' FROM claimed
			WHERE (SELECT kind FROM rundesk.run_events WHERE run_id = claimed.id AND kind NOT IN ('limited', 'limit_lifted') ORDER BY run_events.id DESC LIMIT 1)
				NOT IN ('started', 'continued')
		)
		SELECT lock_version, timeout_ms, waited_us FROM claimed`,
		fromNow(limits.Lease), renewer(pending), limits.StallAfter.Milliseconds(), limits.MaxTimeout.Milliseconds(),
		pending.ID, pending.LockVersion).Scan(&claimed).Error
	if err != nil || len(claimed) == 0 {
		return nil, err
	}
	if pending.StartedAt == nil {
		s.Meter.Claimed(pending.Queue, time.Duration(max(0, claimed[0].WaitedUs))*time.Microsecond)
	}
	run := *pending
	run.State, run.LockVersion, run.TimeoutMs = models.Running, claimed[0].LockVersion, claimed[0].TimeoutMs
	return &Claim{Run: &run, store: s, lease: limits.Lease, failureLimit: limits.Failures}, nil
}

// Signals says whether someone has asked to cancel, pause or slow down a running run.
type Signals struct {
	Cancel bool
	Pause  bool
	// RateLimit is in targets a second, or 0.
	RateLimit int64
}

// signalColumns selects the Signals of the row runs.
const signalColumns = "cancel_by IS NOT NULL AS cancel, pause_by IS NOT NULL AS pause, rate_limit"

// fenced narrows a query to the run, so long as it is still this claim's.
func (c *Claim) fenced(db *gorm.DB) *gorm.DB {
	query := db.Model(&models.Run{}).Where("id = ? AND lock_version = ?", c.Run.ID, c.Run.LockVersion)
	if c.lane == nil {
		return query
	}
	return query.Where("EXISTS (SELECT FROM rundesk.run_lanes WHERE ?)", c.isOwnLane())
}

// update sets columns of the run's row if the claim still holds, and returns the signals.
func (c *Claim) update(db *gorm.DB, set string, args ...any) (Signals, error) {
	return scanFenced[Signals](db.Raw("UPDATE rundesk.runs SET "+set+" WHERE id = ? AND lock_version = ? RETURNING "+signalColumns,
		append(args, c.Run.ID, c.Run.LockVersion)...))
}

// updateOwn is update for the columns that a lane has of its own, if the claim is on one.
func (c *Claim) updateOwn(db *gorm.DB, set string, args ...any) (Signals, error) {
	if c.lane == nil {
		return c.update(db, set, args...)
	}
	return c.updateLane(db, set, gorm.Expr("TRUE"), args...)
}

// scanFenced returns the one row of a fenced statement, or ErrLost if it matched none.
func scanFenced[T any](statement *gorm.DB) (row T, err error) {
	result := statement.Scan(&row)
	if result.Error == nil && result.RowsAffected == 0 {
		return row, ErrLost
	}
	return row, result.Error
}

// Renewal is what a worker learns each time that it renews its lease.
type Renewal struct {
	Signals
	// Position is how far the run has got, counting targets that an all-or-nothing run has yet to commit.
	Position int64
}

// Renew extends the lease, and records what the run waits for, if anything.
// A run that waits has not stalled, so only a wait resets the stall clock.
func (c *Claim) Renew(ctx context.Context, wait Wait) (Renewal, error) {
	if c.lane != nil {
		return c.renewLane(c.store.db.WithContext(ctx), wait)
	}
	return scanFenced[Renewal](c.store.db.WithContext(ctx).Raw(`
		UPDATE rundesk.runs SET lease_until = ?, renewed_at = clock_timestamp(), renewed_by = ?, waiting_since = ?, waiting_for = ?, waiting_for_message = ?,
			moved_at = CASE WHEN ? THEN clock_timestamp() ELSE moved_at END
		WHERE id = ? AND lock_version = ?
		RETURNING `+signalColumns+`, position + prepared AS position`,
		fromNow(c.lease), renewer(c.Run), wait.storedSince(), wait.Reason, toStore(wait.reasonText), wait.Reason != "", c.Run.ID, c.Run.LockVersion))
}

// Abandon ends the lease at once, so that the reaper counts the loss and decides.
func (c *Claim) Abandon(ctx context.Context) error {
	_, err := c.updateOwn(c.store.db.WithContext(ctx), "lease_until = clock_timestamp()")
	return err
}

// lockRow locks the run's row and reads it again, if the claim still holds.
func (c *Claim) lockRow(tx *gorm.DB) (*models.Run, error) {
	run, err := takeRun(c.fenced(tx).Omit("input", "checkpoint").Clauses(forUpdate))
	if run == nil && err == nil {
		err = ErrLost
	}
	if err == nil && c.lane != nil {
		// In a new statement, since the reaper may have taken the lane while this waited for the run.
		_, err = c.updateOwn(tx, "waiting = false")
	}
	return run, err
}

// EndIn ends the run in the transaction of its last work.
func (c *Claim) EndIn(tx *gorm.DB, ending Ending) error {
	run, err := c.lockRow(tx)
	if err != nil {
		return err
	}
	if completed, err := c.store.completeIfSettled(tx, run); completed || err != nil {
		return err
	}
	return c.store.end(tx, run, ending)
}

// End ends the run. also, if not nil, is written in the same transaction.
func (c *Claim) End(ctx context.Context, ending Ending, also func(tx *gorm.DB) error) error {
	return c.store.transact(ctx, func(tx *gorm.DB) error {
		if err := c.EndIn(tx, ending); err != nil || also == nil {
			return err
		}
		return also(tx)
	})
}

// Yield gives up the run between chunks. It is cancelled or paused if that was
// asked, and otherwise waits behind the others.
func (c *Claim) Yield(ctx context.Context) error { return c.release(ctx, true) }

// HandBack gives up the run because the worker is shutting down. It costs no attempt.
func (c *Claim) HandBack(ctx context.Context) error { return c.release(ctx, false) }

// release gives up the run without ending it. If yielded is set, it goes to the back of the queue.
func (c *Claim) release(ctx context.Context, yielded bool) error {
	return c.store.transact(ctx, func(tx *gorm.DB) error {
		run, err := c.lockRow(tx)
		if err != nil {
			return err
		}
		if c.lane != nil {
			if left, err := c.leaveToOtherLanes(tx, run, yielded); left || err != nil {
				return err
			}
		}
		if !yielded {
			if err := addEvent(tx, run.ID, EventHandedBack, ""); err != nil {
				return err
			}
		}
		return c.store.takeFromWorker(tx, run, yielded)
	})
}
