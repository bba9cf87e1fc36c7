package runstore

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/models"
)

// ErrLost says that a run has passed from this claim: roll back, and write nothing.
var ErrLost = errors.New("the run is no longer this worker's")

// Claim is one worker's hold on a run. Each of its writes is conditional on
// the lock_version that it claimed, which it never reads again.
type Claim struct {
	// Run is the row as it was claimed.
	Run *models.Run

	store *Store
	lease time.Duration
}

// ClaimLimits are a worker's settings at the moment it claims.
type ClaimLimits struct {
	Lease      time.Duration
	StallAfter time.Duration
	MaxTimeout time.Duration
}

// Offered returns the run that a job offers, or nil if the job is void.
func (s *Store) Offered(ctx context.Context, job Job) (*models.Run, error) {
	return take(s.db.WithContext(ctx).Where("id = ? AND lock_version = ? AND state = 'pending'", job.RunID, job.LockVersion))
}

// NoteWaiting records why a worker left a run in the queue.
func (s *Store) NoteWaiting(ctx context.Context, job Job, reason string) error {
	return s.db.WithContext(ctx).Exec(
		"UPDATE rundesk.runs SET waiting_for = ? WHERE id = ? AND lock_version = ? AND waiting_for <> ?",
		reason, job.RunID, job.LockVersion, reason).Error
}

// Claim takes a run that Offered returned. It returns nil if the offer has lapsed.
func (s *Store) Claim(ctx context.Context, offered *models.Run, terms ClaimLimits) (*Claim, error) {
	var claimed []struct{ LockVersion, TimeoutMs, WaitedUs int64 }
	err := s.db.WithContext(ctx).Raw(`
		WITH claimed AS (
			UPDATE rundesk.runs SET
				state = 'running', lock_version = lock_version + 1, waiting_for = '',
				claimed_at = statement_timestamp(), moved_at = statement_timestamp(),
				started_at = coalesce(started_at, statement_timestamp()),
				lease_until = ?, stall_after_ms = ?,
				timeout_ms = least(nullif(timeout_ms, 0), ?,
					(SELECT async_timeout_ms FROM rundesk.tenant_limits WHERE tenant_id = runs.tenant_id))
			WHERE id = ? AND lock_version = ? AND state = 'pending' AND expires_at > clock_timestamp()
			RETURNING id, lock_version, timeout_ms, (extract(epoch FROM claimed_at - queued_at) * 1e6)::bigint AS waited_us,
				started_at = claimed_at AS first
		), noted AS (
			-- Taking turns with other runs is not worth a line on the timeline.
			INSERT INTO rundesk.run_events (run_id, kind, actor)
			SELECT id, CASE WHEN first THEN 'started' ELSE 'continued' END, '' FROM claimed
			WHERE (SELECT kind FROM rundesk.run_events WHERE run_id = claimed.id ORDER BY run_events.id DESC LIMIT 1)
				NOT IN ('started', 'continued')
		)
		SELECT lock_version, timeout_ms, waited_us FROM claimed`,
		fromNow(terms.Lease), terms.StallAfter.Milliseconds(), terms.MaxTimeout.Milliseconds(),
		offered.ID, offered.LockVersion).Scan(&claimed).Error
	if err != nil || len(claimed) == 0 {
		return nil, err
	}
	if offered.StartedAt == nil {
		s.Meter.Claimed(offered.Queue, time.Duration(max(0, claimed[0].WaitedUs))*time.Microsecond)
	}
	run := *offered
	run.State, run.LockVersion, run.TimeoutMs = models.Running, claimed[0].LockVersion, claimed[0].TimeoutMs
	return &Claim{Run: &run, store: s, lease: terms.Lease}, nil
}

// Signals is what has been asked of a running run.
type Signals struct {
	Cancel bool
	Pause  bool
}

const signalColumns = "cancel_by IS NOT NULL AS cancel, pause_by IS NOT NULL AS pause"

// fenced narrows a query to the run, so long as it is still this claim's.
func (c *Claim) fenced(db *gorm.DB) *gorm.DB {
	return db.Model(&models.Run{}).Where("id = ? AND lock_version = ?", c.Run.ID, c.Run.LockVersion)
}

// write is one fenced UPDATE that also returns the signals.
func (c *Claim) write(db *gorm.DB, set string, args ...any) (Signals, error) {
	return one[Signals](db.Raw("UPDATE rundesk.runs SET "+set+" WHERE id = ? AND lock_version = ? RETURNING "+signalColumns,
		append(args, c.Run.ID, c.Run.LockVersion)...))
}

// one returns the row of a fenced statement, or ErrLost.
func one[T any](statement *gorm.DB) (row T, err error) {
	result := statement.Scan(&row)
	if result.Error == nil && result.RowsAffected == 0 {
		return row, ErrLost
	}
	return row, result.Error
}

// Renewal is what renewing a lease learns.
type Renewal struct {
	Signals
	// NewWaiting and YieldedWaiting say which runs are due in the worker's queues.
	NewWaiting     bool
	YieldedWaiting bool
	// Position counts prepared targets too.
	Position int64
}

// Renew extends the lease, and says what the run waits for. Only a wait resets the stall clock.
func (c *Claim) Renew(ctx context.Context, queues []string, wait Wait) (Renewal, error) {
	const due = "SELECT FROM rundesk.river_job WHERE state = 'available' AND queue = ANY(@queues) AND scheduled_at <= now()"
	return one[Renewal](c.store.db.WithContext(ctx).Raw(`
		UPDATE rundesk.runs SET lease_until = @until, waiting_for = @wait, moved_at = CASE WHEN @waiting THEN clock_timestamp() ELSE moved_at END
		WHERE id = @id AND lock_version = @version
		RETURNING `+signalColumns+`, position + prepared AS position,
			EXISTS (`+due+` AND priority < @yielded) AS new_waiting,
			EXISTS (`+due+` AND priority = @yielded) AS yielded_waiting`,
		map[string]any{
			"until": fromNow(c.lease), "id": c.Run.ID, "version": c.Run.LockVersion,
			"queues": records.ArrayLiteral(queues), "yielded": priorityYielded, "wait": wait.stored(), "waiting": wait.Reason != "",
		}))
}

// Abandon ends the lease at once, so that the reaper counts the loss and decides.
func (c *Claim) Abandon(ctx context.Context) error {
	_, err := c.write(c.store.db.WithContext(ctx), "lease_until = clock_timestamp()")
	return err
}

func (c *Claim) lock(tx *gorm.DB) (*models.Run, error) {
	run, err := take(c.fenced(tx).Omit("input", "checkpoint").Clauses(forUpdate))
	if run == nil && err == nil {
		err = ErrLost
	}
	return run, err
}

// EndIn ends the run in the transaction of its last work.
func (c *Claim) EndIn(tx *gorm.DB, ending Ending) error {
	run, err := c.lock(tx)
	if err != nil {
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

func (c *Claim) release(ctx context.Context, yielded bool) error {
	return c.store.transact(ctx, func(tx *gorm.DB) error {
		run, err := c.lock(tx)
		if err != nil {
			return err
		}
		if !yielded {
			if err := addEvent(tx, run.ID, EventHandedBack, ""); err != nil {
				return err
			}
		}
		return c.store.interrupt(tx, run, yielded)
	})
}
