package service

import (
	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/store/schedules"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

var errNotSchedulesOwner = fault.New(fault.Forbidden, "Only the schedule's owner, or an admin, can do that.")

// CheckControl refuses a caller who may not pause, resume, run or remove the schedule.
func (s *Schedule) CheckControl() error {
	if !s.MayControl {
		return errNotSchedulesOwner
	}
	return s.caller.CheckUnlimited()
}

// change calls do with the schedule as it is now, locked, if the caller controls it.
func (s *Schedule) change(do func(tx *gorm.DB, locked *schedules.Schedule) error) error {
	if err := s.CheckControl(); err != nil {
		return err
	}
	return s.caller.service.inScheduleTx(s.caller.ctx, func(tx *gorm.DB) error {
		locked, err := schedules.Lock(tx, s.ID)
		if err != nil {
			return err
		}
		return do(tx, locked)
	})
}

func (s *Service) auditSchedule(tx *gorm.DB, event models.AuditEvent, schedule *schedules.Schedule, by runstore.Actor) error {
	return s.dispatcher.Runs.AuditSchedule(tx, event, schedule.Request(), by, schedule.Rule.Text())
}

// Pause keeps the schedule from falling due. What it has begun goes on. One that is paused stays so.
func (s *Schedule) Pause() error {
	c := s.caller
	return s.change(func(tx *gorm.DB, locked *schedules.Schedule) error {
		if locked.NextAt == nil {
			return nil
		}
		locked.Pause(c.Actor.Name)
		if err := schedules.SaveState(tx, locked); err != nil {
			return err
		}
		return c.service.auditSchedule(tx, models.SchedulePaused, locked, c.auditActor())
	})
}

// Resume has a paused schedule fall due at its next time. Those that it has passed are not made up.
func (s *Schedule) Resume() error {
	c := s.caller
	return s.change(func(tx *gorm.DB, locked *schedules.Schedule) error {
		if locked.NextAt != nil {
			return nil
		}
		times, err := locked.Rule.Compile()
		if err != nil {
			return err
		}
		now, err := schedules.Now(tx)
		if err != nil {
			return err
		}
		locked.Plan(times, now, now)
		locked.ForgetFailures()
		if err := schedules.SaveState(tx, locked); err != nil {
			return err
		}
		return c.service.auditSchedule(tx, models.ScheduleResumed, locked, c.auditActor())
	})
}

// CheckRemove returns why the caller cannot remove the schedule, or nil.
func (s *Schedule) CheckRemove() error {
	if err := s.CheckControl(); err != nil {
		return err
	}
	if !s.CanRemove() {
		return fault.New(fault.Conflict, "This schedule is declared in the application's code, so it can be paused but not removed.")
	}
	return nil
}

// Remove deletes the schedule. Its runs and its requests stay.
func (s *Schedule) Remove() error {
	if err := s.CheckRemove(); err != nil {
		return err
	}
	c := s.caller
	return s.change(func(tx *gorm.DB, locked *schedules.Schedule) error {
		if err := schedules.Delete(tx, locked.ID); err != nil {
			return err
		}
		return c.service.auditSchedule(tx, models.ScheduleRemoved, locked, c.auditActor())
	})
}

// ErrStillGoing refuses to run a schedule beside its own last run.
var ErrStillGoing = fault.New(fault.Conflict, "The schedule's last run, or its request for approval, is not over yet.")

// RunNow makes an occurrence out of turn, and leaves the next time alone. It goes through dispatch as the caller, whoever
// the owner is. key, if set, makes a second press lead to the same run.
func (s *Schedule) RunNow(key string) (receipt *Receipt, err error) {
	c := s.caller
	if c.operator {
		return nil, fault.New(fault.Forbidden, "A schedule is run with the rights of whoever asks, so say who, with --as EMAIL.")
	}
	token := uuid.NewString()
	if key != "" {
		token = schedules.IDOf(s.ID, "now", key)
	}
	err = s.change(func(tx *gorm.DB, locked *schedules.Schedule) error {
		now, err := schedules.Now(tx)
		if err != nil {
			return err
		}
		turn := occurrence{service: c.service, tx: tx, schedule: locked, at: now, token: token, presser: c}
		made, going, err := turn.start(c.ctx)
		switch {
		case err != nil:
			return err
		case going != nil:
			return ErrStillGoing
		}
		receipt = (&Form{caller: c}).newReceipt(made)
		if made.Repeat {
			return nil
		}
		if s.IsMine() {
			locked.ForgetFailures()
		}
		// Written even if nothing changes, so that an occurrence which has waited for the row begins again, and sees this run.
		if err := schedules.SaveState(tx, locked); err != nil {
			return err
		}
		record := &schedules.Occurrence{ScheduleID: s.ID, At: now, StartedBy: c.Actor.Name}
		noteMade(record, made)
		return schedules.Record(tx, record)
	})
	return receipt, err
}

// auditFailure records that a schedule could not run. The reason may quote an input, so it is left for the schedule's page.
func (s *Service) auditFailure(tx *gorm.DB, schedule *schedules.Schedule) error {
	by := runstore.Actor{ID: schedule.InitiatorID, Name: schedule.InitiatorName, Origin: string(FromSchedule)}
	return s.dispatcher.Runs.AuditSchedule(tx, models.ScheduleFailed, schedule.Request(), by, message.New("Nothing was run."))
}
