package runstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/models"
)

// Cancel ends a waiting run at once, and asks a running one to stop.
func (s *Store) Cancel(ctx context.Context, runID, by string) error {
	return s.control(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		switch {
		case run.State != models.Running:
			return end(tx, run, Ending{State: models.Cancelled, Actor: by})
		case run.CancelBy != nil:
			return nil
		}
		if err := tx.Model(run).Update("cancel_by", by).Error; err != nil {
			return err
		}
		return addEvent(tx, run.ID, models.EventStopAsked, by)
	})
}

// Pause holds a waiting run at once, and asks a running one to hold after its chunk.
func (s *Store) Pause(ctx context.Context, runID, by string) error {
	return s.control(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		switch {
		case !run.Stoppable():
			return fault.New(fault.Conflict, "This work cannot stop part-way, so it cannot be paused. It can be cancelled.")
		case run.CancelBy != nil:
			return errStopping
		case run.State == models.Pending:
			return pause(tx, run, by, run.ExpiresAt)
		case run.State == models.Running && run.PauseBy == nil:
			return tx.Model(run).Update("pause_by", by).Error
		}
		return nil
	})
}

// Resume queues a paused run again, or withdraws a pause that has yet to take effect.
func (s *Store) Resume(ctx context.Context, runID, by string) error {
	return s.control(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		switch {
		case run.CancelBy != nil:
			return errStopping
		case run.State != models.Paused:
			return tx.Model(run).Update("pause_by", nil).Error
		}
		// Time paused does not count as waiting; nor did any before the scheduled start.
		expiresAt := gorm.Expr("expires_at + greatest(interval '0', clock_timestamp() - greatest(paused_at, queued_at))")
		if err := s.requeue(tx, run, false, expiresAt); err != nil {
			return err
		}
		return addEvent(tx, run.ID, models.EventResumed, by)
	})
}

var errStopping = fault.New(fault.Conflict, "This run is being cancelled.")

func (s *Store) control(ctx context.Context, runID string, change func(*gorm.DB, *models.Run) error) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		run, err := take(tx.Omit("input", "checkpoint").Clauses(forUpdate).Where("id = ?", runID))
		switch {
		case err != nil:
			return err
		case run == nil:
			return ErrNoRun
		case !run.Active():
			return fault.New(fault.Conflict, "This run has already ended.")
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
