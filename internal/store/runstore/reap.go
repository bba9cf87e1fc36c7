package runstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/models"
)

const (
	sweepBatch = 100
	// ClaimWindow is how long a fetched job may go unclaimed before it counts as lost.
	ClaimWindow = 10 * time.Second

	// Each sweep reaches only its own shape of run: no worker is ever handed an inline call.
	isAbandoned = "finished_at IS NULL AND mode = 'inline' AND lease_until < clock_timestamp()"
	isActive    = "finished_at IS NULL AND mode = 'async' AND "
	isStale     = isActive + `state = 'running' AND (lease_until < clock_timestamp()
		OR moved_at + stall_after_ms * interval '1 millisecond' < clock_timestamp())`
	isOverdue = isActive + "state = 'pending' AND expires_at < clock_timestamp()"
	hasNoJob  = isActive + `state = 'pending' AND NOT EXISTS (
		SELECT FROM rundesk.river_job AS job WHERE job.id = runs.job_id
			AND (job.state = 'available' OR job.state = 'running' AND job.attempted_at > ?))`
)

// Reaped is one thing that a sweep did.
type Reaped struct {
	RunID string
	Event EventKind
}

// Reap recovers runs that nobody is working on, and expires those that have
// waited too long. One process sweeps at a time; in the others it does nothing.
func (s *Store) Reap(ctx context.Context, maxAttempts int) ([]Reaped, error) {
	var reaped []Reaped
	var unrecovered error
	err := s.transact(ctx, func(tx *gorm.DB) error {
		var ours bool
		if err := tx.Raw("SELECT pg_try_advisory_xact_lock(?)", int64(database.ReaperLock)).Scan(&ours).Error; err != nil || !ours {
			return err
		}
		if err := evictRowHolders(tx); err != nil {
			return err
		}
		for _, sweep := range []struct {
			where   clause.Expr
			recover func(*models.Run) (EventKind, error)
		}{
			{gorm.Expr(isStale), func(run *models.Run) (EventKind, error) { return s.takeBack(tx, run, maxAttempts) }},
			{gorm.Expr(isAbandoned), func(run *models.Run) (EventKind, error) { return s.failAbandoned(tx, run) }},
			{gorm.Expr(isOverdue), func(run *models.Run) (EventKind, error) { return s.expire(tx, run) }},
			{gorm.Expr(hasNoJob, fromNow(-ClaimWindow)), func(run *models.Run) (EventKind, error) { return s.replaceJob(tx, run) }},
		} {
			// Locking a row checks the condition again, against its latest version.
			var runs []*models.Run
			err := tx.Omit("input", "checkpoint").Where(sweep.where).Limit(sweepBatch).
				Clauses(clause.Locking{Strength: forUpdate.Strength, Options: clause.LockingOptionsSkipLocked}).Find(&runs).Error
			if err != nil {
				return err
			}
			for _, run := range runs {
				// In a savepoint, so that one run that cannot be recovered does not hold up the others.
				var event EventKind
				err := tx.Transaction(func(*gorm.DB) (err error) { event, err = sweep.recover(run); return err })
				if err != nil {
					unrecovered = errors.Join(unrecovered, fmt.Errorf("recover run %s: %w", run.ID, err))
				} else {
					reaped = append(reaped, Reaped{run.ID, event})
				}
			}
		}
		return s.expireApprovals(tx, tx)
	})
	if err != nil {
		return nil, err
	}
	for _, r := range reaped {
		if r.Event == EventWorkerLost || r.Event == EventStalled {
			s.Meter.Lost()
		}
	}
	return reaped, unrecovered
}

// evictRowHolders frees the stale runs that cannot be locked: a worker that froze between
// its checkpoint and its commit holds the run's own row, and would be skipped for ever.
// The others are locked first, or a live worker would begin again and seem never to have stalled.
func evictRowHolders(tx *gorm.DB) error {
	const overdue = "(" + isStale + ") OR (" + isAbandoned + ")"
	var held []*models.Run
	err := tx.Select("id", "lock_version").Where(overdue).Limit(sweepBatch).
		Where("id NOT IN (SELECT id FROM rundesk.runs WHERE " + overdue + " FOR NO KEY UPDATE SKIP LOCKED)").Find(&held).Error
	for _, run := range held {
		tryEvict(tx, run)
	}
	return err
}

// tryEvict cannot end a backend of another role. The fence still holds, so the sweep goes on.
func tryEvict(tx *gorm.DB, run *models.Run) {
	_ = tx.Transaction(func(tx *gorm.DB) error { return evict(tx, run.ID, run.LockVersion) })
}

func (s *Store) takeBack(tx *gorm.DB, run *models.Run, maxAttempts int) (EventKind, error) {
	var leased bool
	if err := tx.Raw("SELECT ?::timestamptz >= clock_timestamp()", run.LeaseUntil).Scan(&leased).Error; err != nil {
		return "", err
	}
	tryEvict(tx, run)
	event, cause := EventWorkerLost, "its worker was lost"
	if leased {
		event, cause = EventStalled, "its work stalled"
	}
	run.Attempts++
	run.LossesInRow++
	if err := addEvent(tx, run.ID, event, ""); err != nil {
		return event, err
	}
	if err := retireJob(tx, run); err != nil {
		return event, err
	}
	if run.LossesInRow >= maxAttempts && run.CancelBy == nil && kinds.CanRestart(run) {
		return event, s.end(tx, run, Failed(
			fmt.Sprintf("The run was given up after %d attempts in a row made no progress; on the last, %s.", run.LossesInRow, cause), ""))
	}
	return event, s.interrupt(tx, run, false)
}

func (s *Store) failAbandoned(tx *gorm.DB, run *models.Run) (EventKind, error) {
	tryEvict(tx, run)
	ending := Failed("The call did not finish within its time limit, so nothing was applied.", "")
	if run.CancelBy != nil {
		ending = Ending{State: models.Cancelled}
	}
	return EventKind(ending.State), s.end(tx, run, ending)
}

func (s *Store) expire(tx *gorm.DB, run *models.Run) (EventKind, error) {
	reason := "The run waited too long for a worker. " + cmp.Or(WaitOf(run).Reason, "None took it from the queue “"+run.Queue+"”.")
	return EventKind(models.Expired), s.end(tx, run, Ending{State: models.Expired, Error: reason})
}

func (s *Store) replaceJob(tx *gorm.DB, run *models.Run) (EventKind, error) {
	expiresAt := gorm.Expr("greatest(expires_at, ?)", fromNow(s.queueTTL))
	if err := s.requeue(tx, run, false, expiresAt); err != nil {
		return "", err
	}
	return EventJobLost, addEvent(tx, run.ID, EventJobLost, "")
}

// SweepJobs removes jobs whose worker died after their run had moved on. River
// never rescues a job that has no timeout.
func (s *Store) SweepJobs(ctx context.Context) error {
	return s.db.WithContext(ctx).Exec(`
		DELETE FROM rundesk.river_job WHERE id IN (
			SELECT id FROM rundesk.river_job AS job
			WHERE state = 'running' AND kind = ? AND attempted_at < ?
				AND NOT EXISTS (SELECT FROM rundesk.runs WHERE finished_at IS NULL AND job_id = job.id)
			LIMIT 1000 FOR UPDATE SKIP LOCKED)`, Job{}.Kind(), fromNow(-ClaimWindow)).Error
}
