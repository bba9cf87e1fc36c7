package service

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/schedules"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// This file takes one occurrence of a schedule through dispatch.

// inScheduleTx runs a transaction that locks a schedule. It has one snapshot, as freezing a selection needs, and is begun
// again if the schedule changes first. If this process freezes in the middle, the server ends it.
func (s *Service) inScheduleTx(ctx context.Context, work func(tx *gorm.DB) error) error {
	return database.RetryContended(func() error {
		return s.dispatcher.InlineDB.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
			if err := tx.Exec("SET LOCAL idle_in_transaction_session_timeout = '1min'").Error; err != nil {
				return err
			}
			return work(tx)
		}, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	})
}

// occurrence is one turn of a schedule that tx has locked.
type occurrence struct {
	service  *Service
	tx       *gorm.DB
	schedule *schedules.Schedule
	// at is the time that it stands for. Dates that move are counted from its day.
	at    time.Time
	token string
	// presser is whoever has asked for it out of turn, or nil.
	presser *Caller
}

// start makes the occurrence's run or request, unless an earlier one is still going. After an error, tx is as it was.
func (o occurrence) start(ctx context.Context) (made dispatch.Receipt, going *schedules.Going, err error) {
	err = o.service.InTransaction(ctx, o.tx, func(within *Service) error {
		return fault.Catch(func() error {
			form, err := o.openForm(ctx, within)
			if err != nil {
				return err
			}
			made.Created, err = within.dispatcher.FindDuplicate(ctx, form.Actor.ID, o.token, nil)
			if made.Repeat = made.Request() != nil; made.Repeat || err != nil {
				return err
			}
			earlier, err := schedules.StillGoing(o.tx, o.schedule.ID)
			if err != nil {
				return err
			}
			if earlier != (schedules.Going{}) {
				going = &earlier
				return nil
			}
			made, err = o.submit(form)
			return err
		})
	})
	return made, going, err
}

// openForm opens the schedule's action, with the rights that its owner or its presser has now.
func (o occurrence) openForm(ctx context.Context, within *Service) (*Form, error) {
	caller, err := o.caller(ctx, within)
	if err != nil {
		return nil, err
	}
	call := o.schedule.Call
	if call.Named != nil {
		return caller.FormNamed(call.Named.Reference)
	}
	subject := *call.Subject
	subject.ActorID = caller.Actor.ID
	grant, err := within.access.Authorize(ctx, caller.db, subject)
	if err != nil {
		return nil, err
	}
	return caller.newForm(grant)
}

// caller loads whoever the occurrence runs as, in the schedule's tenant.
func (o occurrence) caller(ctx context.Context, within *Service) (*Caller, error) {
	named := o.schedule.Call.Named
	actorID, origin := o.schedule.InitiatorID, FromSchedule
	switch {
	case o.presser == nil && named != nil:
		return within.AsUser(ctx, origin, named.As, named.Tenant)
	case o.presser != nil && named != nil && o.schedule.InitiatorID == "":
		return nil, fault.New(fault.Conflict, "This schedule cannot be run until its owner, %s, has access to what it does.", named.As)
	case o.presser != nil:
		actorID, origin = o.presser.Actor.ID, o.presser.origin
	}
	actor, err := within.access.ActorFor(within.database(ctx), actorID, o.schedule.Request())
	return within.AsActor(ctx, origin, actor), err
}

// submit fills the form in as the schedule says, and queues its run.
func (o occurrence) submit(form *Form) (made dispatch.Receipt, err error) {
	call := o.schedule.Call
	zone, err := time.LoadLocation(call.Zone)
	if err != nil {
		return made, err
	}
	form.Grant, form.Token = form.InZone(zone), o.token
	today := o.at.In(zone)
	submission := Submission{Execution: models.Async, Tags: call.Tags}
	if submission.Input, err = recurringInput(form, call.Input, today); err != nil {
		return made, err
	}
	if submission.Choice, err = recurringChoice(form, call.Choice, today); err != nil {
		return made, err
	}
	given := form.forDispatch(submission)
	given.ScheduleID = &o.schedule.ID
	return form.dispatcher().Submit(form.caller.ctx, given)
}

// recurringInput returns a schedule's inputs over the form's defaults. It refuses one that the form no longer takes.
func recurringInput(form *Form, stored forms.Values, today time.Time) (forms.Values, error) {
	values, err := form.Defaults(nil)
	if err != nil {
		return nil, err
	}
	for name, typed := range stored {
		switch field := form.Action.Form.Field(name); {
		case field != nil && holdsDate(field):
			values[name] = resolveDates(typed, today)
		case field != nil:
			values[name] = typed
		case !isBlank(typed):
			return nil, fault.New(fault.Invalid, "The input “%s” no longer exists, or %s may not give it.", name, form.Actor.Name)
		}
	}
	return values, nil
}

// recurringChoice returns a schedule's choice as it is on a day. Package matching refuses a filter that is gone.
func recurringChoice(form *Form, stored *schedules.Choice, today time.Time) (*Choice, error) {
	if (stored != nil) != (form.Action.Placement == catalog.InBulk) {
		return nil, fault.New(fault.Conflict, "“%s” no longer takes the targets that the schedule gives it.", form.Action.LabelText())
	}
	if stored == nil {
		return nil, nil
	}
	// An exception that is no longer read would let its record in.
	if _, malformed := form.Resource.Table.ParseKeys(stored.Except); malformed > 0 {
		return nil, fault.New(fault.Conflict, "The records that the schedule leaves out can no longer be told by their keys.")
	}
	match := stored.Match
	match.Filters = maps.Clone(match.Filters)
	for parameter, values := range match.Filters {
		if isRange(form.Resource, parameter) {
			match.Filters[parameter] = resolveDates(values, today)
		}
	}
	return &Choice{Match: &match, Unticked: stored.Except, Sort: stored.Sort}, nil
}

func holdsDate(field *forms.Field) bool { return field.Kind == forms.Date || field.Kind == forms.Time }

// isRange reports whether a parameter is an end of one of a resource's range filters.
func isRange(resource *catalog.Resource, parameter string) bool {
	return slices.ContainsFunc(resource.Filters, func(f *catalog.Filter) bool {
		return f.WantsRange && (parameter == f.Name+catalog.FromSuffix || parameter == f.Name+catalog.ToSuffix)
	})
}

func isBlank(typed []string) bool {
	return !slices.ContainsFunc(typed, func(text string) bool { return text != "" })
}

func resolveDates(typed []string, today time.Time) []string {
	resolved := make([]string, len(typed))
	for i, text := range typed {
		resolved[i] = recurrence.ResolveDates(text, today)
	}
	return resolved
}

// noteMade puts into the record of an occurrence what it has made.
func noteMade(record *schedules.Occurrence, made dispatch.Receipt) {
	if made.Run != nil {
		record.Outcome, record.RunID = schedules.Started, &made.Run.ID
	} else {
		record.Outcome, record.ApprovalID = schedules.Requested, &made.Approval.ID
	}
}
