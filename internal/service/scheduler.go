package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/store/schedules"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// This file is what each worker does about schedules. There is no leader: an occurrence's run or request, its record and the
// schedule's next time commit together, under the lock of the schedule's row.

const (
	lookEvery = time.Second
	// occurrenceTimeout bounds the selecting and storing of one occurrence.
	occurrenceTimeout = 5 * time.Minute
	// PauseAfterFailures is how many occurrences in a row can fail before a schedule that a form made pauses itself.
	PauseAfterFailures = 5
)

// RunSchedules starts the schedules that fall due, until ctx ends. If none are set up, it returns at once.
func (s *Service) RunSchedules(ctx context.Context) {
	if !s.HasSchedules() {
		return
	}
	repeat := func(every time.Duration, failure string, step func() error) {
		for ctx.Err() == nil {
			if err := step(); err != nil && ctx.Err() == nil {
				s.dispatcher.Log.Warn(failure, "error", err)
			}
			_ = database.Sleep(ctx, every) // The loop sees that ctx has ended.
		}
	}
	var loops sync.WaitGroup
	loops.Go(func() {
		starting := true
		repeat(schedules.DeclarationLease/4, "could not store the declared schedules", func() error {
			err := s.DeclareSchedules(ctx, starting)
			starting = starting && err != nil
			return err
		})
	})
	repeat(lookEvery, "could not start a schedule yet", func() error { return s.StartDueSchedules(ctx) })
	loops.Wait()
}

// StartDueSchedules makes an occurrence of each schedule that is due.
func (s *Service) StartDueSchedules(ctx context.Context) (problems error) {
	known := schedules.Known{Forms: s.scheduling.ByStaff}
	for _, declared := range s.scheduling.Declared {
		known.Digests = append(known.Digests, declared.digest())
	}
	for {
		var claimed *schedules.Schedule
		// Another worker's claim may come between this statement's snapshot and its lock.
		err := database.RetryContended(func() (err error) {
			claimed, err = schedules.Claim(s.database(ctx), known)
			return err
		})
		if claimed == nil {
			return errors.Join(problems, err)
		}
		problems = errors.Join(problems, s.startClaimed(ctx, claimed))
	}
}

// startClaimed makes the occurrence that is due, and moves the schedule on. After an error, a later try does.
func (s *Service) startClaimed(ctx context.Context, claimed *schedules.Schedule) error {
	ctx, cancel := context.WithTimeout(ctx, occurrenceTimeout)
	defer cancel()
	return s.inScheduleTx(ctx, func(tx *gorm.DB) error {
		schedule, err := schedules.LockClaimed(tx, claimed)
		if schedule == nil {
			return err
		}
		now, err := schedules.Now(tx)
		if err != nil {
			return err
		}
		times, err := schedule.Rule.Compile()
		if err != nil {
			return err // This process lacks its zone, which another may have.
		}
		// Otherwise it was claimed because the clock has been set back.
		if !schedule.NextAt.After(now) {
			if err := s.occur(ctx, tx, schedule, times, now); err != nil {
				return err
			}
		}
		schedule.Plan(times, now, now)
		if schedule.Failures >= PauseAfterFailures && schedule.Name == nil {
			schedule.Pause("")
			if err := s.auditSchedule(tx, models.SchedulePaused, schedule, runstore.Actor{Origin: string(FromSchedule)}); err != nil {
				return err
			}
		}
		return schedules.SaveState(tx, schedule)
	})
}

// occur makes and records one occurrence, for the latest of the schedule's times that have passed.
func (s *Service) occur(ctx context.Context, tx *gorm.DB, schedule *schedules.Schedule, times *recurrence.Times, now time.Time) error {
	due := times.Latest(*schedule.NextAt, now)
	record := &schedules.Occurrence{ScheduleID: schedule.ID, At: now, DueAt: &due}
	if due.After(*schedule.NextAt) {
		record.MissedSince = schedule.NextAt
	}
	// A clock that was set back passes a time again. The token knows of runs that are older than the remembered occurrences.
	if done, err := schedules.HasOccurred(tx, schedule.ID, due); done || err != nil {
		return err
	}
	if schedule.Tries > schedules.MaxTries {
		record.Reason = message.New("Each worker that began it stopped, or ran out of time, before it had selected the records.")
		return s.recordFailure(tx, schedule, record, false)
	}
	token := schedules.IDOf(schedule.ID, due.UTC().Format(time.RFC3339Nano))
	made, going, err := occurrence{service: s, tx: tx, schedule: schedule, at: due, token: token}.start(ctx)
	switch {
	case errors.Is(err, dispatch.ErrNothingMatched):
		record.Outcome, record.Reason = schedules.NothingMatched, fault.Describe(s.dispatcher.Log, err)
	case err != nil && mayPass(err) && schedule.Tries < schedules.MaxTries:
		return err
	case err != nil:
		record.Reason = fault.Describe(s.dispatcher.Log, err)
		return s.recordFailure(tx, schedule, record, fault.Is(err, fault.Forbidden) || fault.Is(err, fault.NotFound))
	case made.Repeat:
		return nil
	case going != nil:
		record.Outcome, record.RunID, record.ApprovalID = schedules.Skipped, going.RunID, going.ApprovalID
	default:
		noteMade(record, made)
	}
	schedule.ForgetFailures()
	return schedules.Record(tx, record)
}

// mayPass reports whether an error is no refusal, so that another try may not meet it.
func mayPass(err error) bool { return fault.Merge(err) == nil || fault.Is(err, fault.Unavailable) }

// recordFailure records an occurrence that could not run. The first in a row is audited.
func (s *Service) recordFailure(tx *gorm.DB, schedule *schedules.Schedule, record *schedules.Occurrence, ownerRefused bool) error {
	record.Outcome = schedules.Failed
	schedule.Failures++
	schedule.OwnerRefused = ownerRefused
	// A declared schedule never pauses itself, and must not tell of its failure every minute.
	if schedule.Failures == 1 || schedule.Failures == PauseAfterFailures || record.At.Sub(*schedule.FailedAt) >= 12*time.Hour {
		schedule.FailedAt = &record.At
		s.dispatcher.Log.Warn("a schedule could not run", "schedule", schedule.ID, "action", schedule.Resource+"."+schedule.Action)
		if err := s.auditFailure(tx, schedule); err != nil {
			return err
		}
	}
	return schedules.Record(tx, record)
}
