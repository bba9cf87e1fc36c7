package runstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Cancel ends a waiting run at once, and asks a running one to stop.
func (s *Store) Cancel(ctx context.Context, runID string, by Actor) error {
	return s.withActiveRun(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		if run.CancelBy != nil {
			return nil
		}
		if err := s.auditRun(tx, models.RunCancelAsked, run, by); err != nil {
			return err
		}
		if run.State != models.Running {
			return s.end(tx, run, Ending{State: models.Cancelled, Actor: by.Name})
		}
		if err := tx.Model(run).Update("cancel_by", by.Name).Error; err != nil {
			return err
		}
		return addEvent(tx, run.ID, EventStopAsked, by.Name)
	})
}

// Pause pauses a waiting run at once, and asks a running one to pause after its chunk.
func (s *Store) Pause(ctx context.Context, runID string, by Actor) error {
	return s.withActiveRun(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		switch {
		case !kinds.CanPause(run):
			return fault.New(fault.Conflict, "This work cannot stop part-way, so it cannot be paused. It can be cancelled.")
		case run.CancelBy != nil:
			return errBeingCancelled
		case run.State == models.Paused || run.PauseBy != nil:
			return nil
		}
		if err := s.auditRun(tx, models.RunPauseAsked, run, by); err != nil {
			return err
		}
		if run.State == models.Pending {
			return s.setPaused(tx, run, by.Name, run.ExpiresAt)
		}
		return tx.Model(run).Update("pause_by", by.Name).Error
	})
}

// Resume queues a paused run again, or withdraws a pause that has yet to take effect.
func (s *Store) Resume(ctx context.Context, runID string, by Actor) error {
	return s.withActiveRun(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		switch {
		case run.CancelBy != nil:
			return errBeingCancelled
		case run.State != models.Paused && run.PauseBy == nil:
			return nil
		case AwaitsGoOn(run):
			return errAwaitsGoOn
		}
		return s.resume(tx, run, by, message.Text{})
	})
}

// resume ends a pause, or the request for one. detail is for the audit log.
func (s *Store) resume(tx *gorm.DB, run *models.Run, by Actor, detail message.Text) error {
	if err := s.auditRunWith(tx, models.RunResumed, run, by, detail); err != nil {
		return err
	}
	if err := forgetFailures(tx, run); err != nil {
		return err
	}
	if run.State != models.Paused {
		return tx.Model(run).Update("pause_by", nil).Error
	}
	// Time paused does not count as waiting; nor did any before the scheduled start.
	expiresAt := gorm.Expr("expires_at + greatest(interval '0', clock_timestamp() - greatest(paused_at, queued_at))")
	if err := s.requeue(tx, run, false, expiresAt); err != nil {
		return err
	}
	return addEvent(tx, run.ID, EventResumed, by.Name)
}

var (
	errBeingCancelled = fault.New(fault.Conflict, "This run is being cancelled.")
	errEnded          = fault.New(fault.Conflict, "This run has already ended.")
)

// withActiveRun calls change in a transaction that has locked the run's row. It refuses a run that has ended.
func (s *Store) withActiveRun(ctx context.Context, runID string, change func(*gorm.DB, *models.Run) error) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		run, err := takeRun(tx.Omit("input", "checkpoint").Clauses(forUpdate).Where("id = ?", runID))
		switch {
		case err != nil:
			return err
		case run == nil:
			return ErrNoRun
		case !run.Active():
			return errEnded
		}
		return change(tx, run)
	})
}

// MarkSeen notes that a finished run's initiator has seen how it ended.
func MarkSeen(db *gorm.DB, run *models.Run, actorID string) error {
	if run.Active() || run.Seen || run.InitiatorID != actorID {
		return nil
	}
	return db.Model(run).Update("seen", true).Error
}

// MarkAllSeen is MarkSeen for every visible run of an actor's.
func MarkAllSeen(visible *gorm.DB, actorID string) error {
	return Unseen(visible.Model(&models.Run{}), actorID).Update("seen", true).Error
}
