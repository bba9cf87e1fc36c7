package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/store/schedules"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file keeps the rows of the schedules that are declared in code. In a deploy, workers differ about those. The row has
// the declaration of the worker that started last, and only workers with that very declaration start it.

// DeclaredSchedule is a schedule in an application's code. Its Call is Named.
type DeclaredSchedule struct {
	Name string
	Rule recurrence.Rule
	Call schedules.Call
}

func (d DeclaredSchedule) id() string { return schedules.IDOf("declared", d.Name) }

func (d DeclaredSchedule) digest() string {
	schedule := schedules.Schedule{Name: &d.Name, Rule: d.Rule, Call: d.Call}
	schedule.SetDigest()
	return schedule.Digest
}

// fromCode is the audit log's name for a declaration.
var fromCode = runstore.Actor{Origin: string(FromGo)}

// DeclareSchedules stores this process's declarations, or renews them. One that differs from what is stored replaces that only
// if the process is starting, or no worker has renewed it of late. It also removes those that nobody has declared for long.
func (s *Service) DeclareSchedules(ctx context.Context, starting bool) (problems error) {
	ctx, cancel := context.WithTimeout(ctx, occurrenceTimeout)
	defer cancel()
	var ids []string
	for _, declared := range s.scheduling.Declared {
		problems, ids = errors.Join(problems, s.declare(ctx, declared, starting)), append(ids, declared.id())
	}
	return errors.Join(problems, s.database(ctx).Transaction(func(tx *gorm.DB) error {
		abandoned, err := schedules.LockAbandoned(tx, ids)
		for _, schedule := range abandoned {
			err = errors.Join(err, schedules.Delete(tx, schedule.ID), s.auditSchedule(tx, models.ScheduleRemoved, schedule, fromCode))
		}
		return err
	}, readCommitted))
}

func (s *Service) declare(ctx context.Context, declared DeclaredSchedule, starting bool) error {
	times, err := declared.Rule.Compile()
	if err != nil {
		return err
	}
	wanted, err := s.describeDeclared(ctx, declared, starting)
	if err != nil {
		return err
	}
	return s.database(ctx).Transaction(func(tx *gorm.DB) error {
		now, err := schedules.Now(tx)
		if err != nil {
			return err
		}
		wanted.CreatedAt, wanted.DeclaredAt = now, &now
		wanted.Plan(times, now, now)
		inserted, err := schedules.Insert(tx, wanted)
		if err != nil {
			return err
		}
		if inserted {
			return s.auditSchedule(tx, models.ScheduleMade, wanted, fromCode)
		}
		stored, err := schedules.Lock(tx, wanted.ID)
		if err != nil {
			return err
		}
		changed := stored.Digest != wanted.Digest
		if changed && !starting && !stored.IsUndeclared(now) {
			return nil
		}
		carryOver(wanted, stored, times, now)
		if err := schedules.Save(tx, wanted); err != nil || !changed {
			return err
		}
		return s.auditSchedule(tx, models.ScheduleChanged, wanted, fromCode)
	}, readCommitted)
}

// carryOver gives a declaration the state of the row that it renews or replaces.
func carryOver(wanted, stored *schedules.Schedule, times *recurrence.Times, now time.Time) {
	wanted.CreatedAt, wanted.State = stored.CreatedAt, stored.State
	// An owner who has lost their access leaves the schedule where their tenant's admins see it.
	sameOwner := stored.Call.Named.As == wanted.Call.Named.As && stored.Call.Named.Tenant == wanted.Call.Named.Tenant
	if wanted.InitiatorID == "" && sameOwner {
		wanted.Owner = stored.Owner
	}
	if wanted.Rule == stored.Rule || stored.NextAt == nil {
		return
	}
	after := now
	// A time that passed while no worker ran is still made up, if the new rule has one since.
	if stored.NextAt.Before(now) {
		after = stored.NextAt.Add(-time.Second)
	}
	wanted.Plan(times, after, now)
}

// describeDeclared returns the row of a declaration, with its owner if they can run it now.
func (s *Service) describeDeclared(ctx context.Context, declared DeclaredSchedule, starting bool) (*schedules.Schedule, error) {
	named := declared.Call.Named
	placed := declared.candidates(s.Catalog)[0] // CheckSchedules has found one.
	schedule := newSchedule(declared.id(), placed.Resource, placed.Action, declared.Rule, time.Time{})
	schedule.Name, schedule.Call, schedule.Digest, schedule.InitiatorName = &declared.Name, declared.Call, declared.digest(), named.As
	for _, field := range placed.Action.Form.Fields {
		if typed, given := declared.Call.Input[field.Name]; given {
			schedule.ShownInput = append(schedule.ShownInput, showDeclared(field, typed))
		}
	}
	if choice := declared.Call.Choice; choice != nil {
		schedule.Description = describeChoice(placed.Resource, named.Parent, choice)
	}
	var form *Form
	owner, err := s.AsUser(ctx, FromSchedule, named.As, named.Tenant)
	if err == nil {
		form, err = owner.FormNamed(named.Reference)
	}
	if err == nil {
		setOwner(schedule, form)
	}
	if fault.Merge(err) == nil {
		return schedule, err
	}
	// A refusal stops nothing. The user may have been added by the time that the schedule falls due.
	if starting {
		s.dispatcher.Log.Warn("a schedule cannot run until its Call.As has access to its action", "schedule", declared.Name, "reason", err)
	}
	return schedule, nil
}

// showDeclared shows an input as the code has it, but for a date that moves, which is put into words.
func showDeclared(field *forms.Field, typed []string) forms.Shown {
	shown := forms.Shown{Name: field.Name, Label: field.FullLabel(), Text: typed, Restricted: field.Restricted}
	if holdsDate(field) {
		for _, text := range typed {
			shown.Messages = append(shown.Messages, recurrence.DescribeDate(text))
		}
	}
	return shown
}

// describeChoice says which records a declaration takes, in the words of the code.
func describeChoice(resource *catalog.Resource, parent string, choice *schedules.Choice) message.Text {
	match := choice.Match
	criteria := []message.Text{message.Literal(parent), message.Literal(match.Words + match.Phrase)}
	for _, parameter := range slices.Sorted(maps.Keys(match.Filters)) {
		criteria = append(criteria, message.Literal(parameter+"="+strings.Join(match.Filters[parameter], "|")))
	}
	all, narrowed := message.New("All %s", message.Label(resource.Nouns)), message.Join(", ", criteria...)
	if narrowed.IsZero() {
		return all
	}
	return message.New("%s matching %s", all, narrowed)
}
