package runstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

const (
	// reapBatch is the most runs, or approvals, that one pass takes up for each cause.
	reapBatch = 100
	// ClaimWindow is how long a fetched job may go unclaimed before it counts as lost.
	ClaimWindow = 10 * time.Second
)

// The conditions by which the reaper finds runs. Each names a mode, so that no worker is ever handed an inline call.
const (
	// isAbandonedInline finds an approved call whose request did not end it in time.
	isAbandonedInline = "finished_at IS NULL AND mode = 'inline' AND lease_until < clock_timestamp()"

	isActiveAsync = "finished_at IS NULL AND mode = 'async'"
	// waitedTooLong finds a pending run that is past its time in the queue.
	waitedTooLong = isActiveAsync + " AND state = 'pending' AND expires_at < clock_timestamp()"
	// hasNoJob finds a pending run whose job is gone, or was fetched before a time and never claimed. It reads
	// River's table because the API could only list the jobs of every pending run, on each pass, and in
	// another snapshot than the statement that locks the runs.
	hasNoJob = isActiveAsync + ` AND state = 'pending' AND NOT EXISTS (
		SELECT FROM rundesk.river_job AS job WHERE job.id = runs.job_id
			AND (job.state = 'available' OR job.state = 'running' AND job.attempted_at > ?))`
)

// isStale finds a running run whose worker is lost, or whose work has stalled. One in lanes is judged lane by lane.
var isStale = isActiveAsync + " AND state = 'running' AND NOT EXISTS (SELECT FROM rundesk.run_lanes WHERE run_id = runs.id) AND (" +
	workerIsLost("runs") + " OR moved_at + stall_after_ms * interval '1 millisecond' < clock_timestamp())"

// workerIsLost is the condition that the lease in a row of runs or of run_lanes has run out, or will not be renewed: the
// connection that last renewed it has closed, and its worker has let several renewals pass while the server was up.
// The release before leaves renewed_at as it was, which is then earlier than its claim.
func workerIsLost(row string) string {
	return strings.ReplaceAll(`($row.lease_until < clock_timestamp() OR (
		$row.renewed_by IS NOT NULL AND $row.renewed_at >= runs.claimed_at AND $row.renewed_at < clock_timestamp() - interval '2 seconds'
		AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $row.renewed_by)
		AND EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'
			AND backend_start < clock_timestamp() - interval '1.5 seconds')) IS TRUE)`, "$row", row)
}

// Reaped is a run that the reaper took up, with the event that it added to its timeline.
type Reaped struct {
	RunID string
	Event EventKind
}

// recovery is one thing that can be wrong with a run: how to find such runs, and what to do about each.
type recovery struct {
	where clause.Expr
	apply func(tx *gorm.DB, run *models.Run) (EventKind, error)
}

// Reap recovers runs that nobody is working on, and expires the runs and approvals that
// have waited too long. One process reaps at a time; in the others it does nothing.
func (s *Store) Reap(ctx context.Context, maxAttempts int) ([]Reaped, error) {
	recoveries := []recovery{
		{gorm.Expr(isStale), func(tx *gorm.DB, run *models.Run) (EventKind, error) { return s.recoverStale(tx, run, maxAttempts) }},
		{gorm.Expr(hasLane(laneIsStale)), func(tx *gorm.DB, run *models.Run) (EventKind, error) { return s.recoverLanes(tx, run, maxAttempts) }},
		{gorm.Expr(hasLane(laneHasNoJob), fromNow(-ClaimWindow)), s.replaceLaneJobs},
		{gorm.Expr(isAbandonedInline), s.endAbandonedInline},
		{gorm.Expr(waitedTooLong), s.expire},
		{gorm.Expr(hasNoJob, fromNow(-ClaimWindow)), s.replaceJob},
	}
	var pass reapPass
	err := s.transact(ctx, func(tx *gorm.DB) error {
		var locked bool
		err := tx.Raw("SELECT pg_try_advisory_xact_lock(?)", int64(database.ReaperLock)).Scan(&locked).Error
		if err != nil || !locked {
			return err
		}
		if err := evictRowHolders(tx); err != nil {
			return err
		}
		for _, r := range recoveries {
			if err := pass.recoverAll(tx, r); err != nil {
				return err
			}
		}
		return s.expireApprovals(tx, tx)
	})
	if err != nil {
		return nil, err
	}
	for _, r := range pass.reaped {
		if r.Event == EventWorkerLost || r.Event == EventStalled {
			s.Meter.Lost()
		}
	}
	return pass.reaped, pass.unrecovered
}

// reapPass gathers what one call of Reap has done.
type reapPass struct {
	reaped []Reaped
	// unrecovered joins the errors of the runs that had to be left as they were.
	unrecovered error
}

// recoverAll locks the runs that a recovery finds, and applies it to each.
func (p *reapPass) recoverAll(tx *gorm.DB, r recovery) error {
	// Locking a row checks the condition again, against its latest version.
	var runs []*models.Run
	err := tx.Omit("input", "checkpoint").Where(r.where).Limit(reapBatch).Clauses(forUpdateSkipLocked).Find(&runs).Error
	if err != nil {
		return err
	}
	for _, run := range runs {
		// In a savepoint, so that one run that cannot be recovered does not hold up the others.
		var event EventKind
		err := tx.Transaction(func(*gorm.DB) (err error) {
			event, err = r.apply(tx, run)
			return err
		})
		if err != nil {
			p.unrecovered = errors.Join(p.unrecovered, fmt.Errorf("recover run %s: %w", run.ID, err))
			continue
		}
		if event != "" {
			p.reaped = append(p.reaped, Reaped{run.ID, event})
		}
	}
	return nil
}

// evictRowHolders frees the stale runs that cannot be locked: a worker that froze between
// its checkpoint and its commit holds the run's own row, and would be skipped for ever.
// The others are locked first, or a live worker would begin again and seem never to have stalled.
func evictRowHolders(tx *gorm.DB) error {
	overdue := "(" + isStale + ") OR (" + isAbandonedInline + ")"
	var held []*models.Run
	err := tx.Select("id", "lock_version").Where(overdue).Limit(reapBatch).
		Where("id NOT IN (SELECT id FROM rundesk.runs WHERE " + overdue + " FOR NO KEY UPDATE SKIP LOCKED)").Find(&held).Error
	for _, run := range held {
		tryEvict(tx, run)
	}
	return err
}

// tryEvict is evict, ignoring its error: a backend of another role cannot be ended.
// That worker's writes are still fenced, so the reaper goes on.
func tryEvict(tx *gorm.DB, run *models.Run) {
	_ = tx.Transaction(func(tx *gorm.DB) error { return evict(tx, run.ID, run.LockVersion) })
}

// recoverStale takes a run from a worker that has died or stalled, and counts the attempt.
// After maxAttempts in a row with no progress, the run fails.
func (s *Store) recoverStale(tx *gorm.DB, run *models.Run, maxAttempts int) (EventKind, error) {
	var lost bool
	if err := tx.Raw("SELECT "+workerIsLost("runs")+" FROM rundesk.runs WHERE id = ?", run.ID).Scan(&lost).Error; err != nil {
		return "", err
	}
	tryEvict(tx, run)
	run.Attempts++
	run.LossesInRow++
	event := EventStalled
	if lost {
		event = EventWorkerLost
	}
	if err := addEvent(tx, run.ID, event, ""); err != nil {
		return event, err
	}
	if err := s.deleteLostJob(tx, run.JobID); err != nil {
		return event, err
	}
	if run.LossesInRow >= maxAttempts && run.CancelBy == nil && kinds.CanRestart(run) {
		return event, s.end(tx, run, Failed(givenUp(run.LossesInRow, event)))
	}
	return event, s.takeFromWorker(tx, run, false)
}

// givenUp says why a run has failed after some losses, of which the last was an event.
func givenUp(losses int, last EventKind) message.Text {
	if last == EventStalled {
		return message.New("The run was given up after %d attempts in a row made no progress; on the last, its work stalled.", losses)
	}
	return message.New("The run was given up after %d attempts in a row made no progress; on the last, its worker was lost.", losses)
}

// endAbandonedInline ends an approved call whose process stopped before it could. Its transaction never committed.
func (s *Store) endAbandonedInline(tx *gorm.DB, run *models.Run) (EventKind, error) {
	tryEvict(tx, run)
	ending := Failed(message.New("The call did not finish within its time limit, so nothing was applied."))
	if run.CancelBy != nil {
		ending = Ending{State: models.Cancelled}
	}
	return EventKind(ending.State), s.end(tx, run, ending)
}

// expire ends a run that no worker took in time, and says what it was waiting for.
func (s *Store) expire(tx *gorm.DB, run *models.Run) (EventKind, error) {
	messages, err := MessagesOfRun(tx, run)
	if err != nil {
		return "", err
	}
	cause := messages.WaitingFor
	if cause.IsZero() {
		cause = message.New("None took it from the queue “%s”.", run.Queue)
	}
	reason := message.New("The run waited too long for a worker. %s", cause)
	return EventKind(models.Expired), s.end(tx, run, Ending{State: models.Expired, Error: reason})
}

// replaceJob gives a pending run a new job, and its full time in the queue again.
func (s *Store) replaceJob(tx *gorm.DB, run *models.Run) (EventKind, error) {
	if err := s.deleteLostJob(tx, run.JobID); err != nil {
		return "", err
	}
	expiresAt := gorm.Expr("greatest(expires_at, ?)", fromNow(s.queueTTL))
	if err := s.requeue(tx, run, false, expiresAt); err != nil {
		return "", err
	}
	return EventJobLost, addEvent(tx, run.ID, EventJobLost, "")
}
