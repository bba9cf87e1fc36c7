package service

import (
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/store/schedules"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file makes a schedule of a form.

// RepeatPrefix goes before a part of a rule, in the name under which its problem is reported.
const RepeatPrefix = "_repeat."

// Repeating is how a form is to recur.
type Repeating struct {
	Rule recurrence.Rule
	// MoveDates keeps the dates of its inputs and filters as far from each occurrence as they are from today.
	MoveDates bool
}

// RepeatOffer is what a form can say of Repeat.
type RepeatOffer struct {
	// NeedsFilter is set if its records were not chosen in a way that can select them anew.
	NeedsFilter bool
	// HasDates is set if it has a date that could move.
	HasDates bool

	choice *schedules.Choice
}

// isStorable reports whether a schedule can keep an input. A secret must not outlive its run, and an upload expires.
func isStorable(field *forms.Field) bool { return !field.Secret && field.Kind != forms.File }

// canRecur reports whether an action is one that makes sense again and again, with inputs that a schedule can keep.
func canRecur(action *catalog.Action) bool {
	return action.Placement != catalog.OnRecord && action.Row == nil && !action.Work.Creates && !action.Work.Joins &&
		!slices.ContainsFunc(action.Form.Fields, func(field *forms.Field) bool { return field.Required && !isStorable(field) })
}

// OffersRepeatOf reports whether the form of an action can make a schedule.
func (s *Service) OffersRepeatOf(action *catalog.Action) bool {
	return s.OffersRepeat() && canRecur(action)
}

func (f *Form) offersRepeat() bool {
	return f.retry == nil && f.caller.service.OffersRepeatOf(f.Action)
}

// canRepeat reports whether a schedule could select by a choice again. The failures of a run are no filter to do that by.
func (f *Form) canRepeat(choice *Choice) bool {
	return f.offersRepeat() && choice.Match != nil && choice.Match.Among == nil
}

// keepChoice remembers the search and filters behind the form's selection.
func (f *Form) keepChoice(choice *Choice) error {
	if !f.canRepeat(choice) {
		return nil
	}
	except, _ := f.Resource.Table.ParseKeys(choice.Unticked)
	return schedules.KeepChoice(f.caller.db, f.Token, schedules.Choice{Match: *choice.Match, Except: except, Sort: choice.Sort})
}

// RepeatOffer returns nil unless a form that has been opened on its targets is to show Repeat.
func (f *Form) RepeatOffer() (_ *RepeatOffer, err error) {
	if !f.offersRepeat() {
		return nil, nil
	}
	offer := &RepeatOffer{HasDates: slices.ContainsFunc(f.Action.Form.Fields, holdsDate)}
	if f.Action.Placement != catalog.InBulk {
		return offer, nil
	}
	if offer.choice, err = schedules.KeptChoice(f.caller.db, f.Token); offer.choice == nil {
		return &RepeatOffer{NeedsFilter: true}, err
	}
	for parameter, values := range offer.choice.Match.Filters {
		offer.HasDates = offer.HasDates || f.isDateRange(parameter, values)
	}
	return offer, nil
}

// isDateRange reports whether a filter's parameter is an end of a range of dates, and not of numbers.
func (f *Form) isDateRange(parameter string, values []string) bool {
	if !isRange(f.Resource, parameter) || len(values) != 1 {
		return false
	}
	_, isDate := recurrence.MakeMoving(values[0], time.Time{})
	return isDate
}

// Repeat checks the form as Submit would, and stores a schedule in place of a run. Sent twice, it makes one.
func (f *Form) Repeat(s Submission, repeating Repeating) (*Schedule, error) {
	c := f.caller
	// Its runs would be the user's own, with no limits and no end.
	if err := c.CheckUnlimited(); err != nil {
		return nil, err
	}
	targets, err := f.Targets()
	if err != nil {
		return nil, err
	}
	if targets.Earlier != nil {
		return nil, ErrTokenUsed
	}
	offer, err := f.RepeatOffer()
	if err != nil {
		return nil, err
	}
	if offer == nil || offer.NeedsFilter {
		return nil, fault.New(fault.Invalid, "This form cannot be repeated.")
	}
	now, err := schedules.Now(c.db)
	if err != nil {
		return nil, err
	}
	schedule := newSchedule(schedules.IDOf("form", c.Actor.ID, f.Token), f.Resource, f.Action, repeating.Rule, now)
	setOwner(schedule, f)
	schedule.MovesDates = repeating.MoveDates && offer.HasDates
	schedule.Call = schedules.Call{Subject: new(f.Subject()), Choice: offer.choice, Zone: zoneName(f.Actor.Zone, repeating.Rule)}
	if targets.Selection != nil {
		schedule.Description = targets.Selection.DescriptionText
	}

	times, badRule := repeating.Rule.Compile()
	badInput := f.keepInput(schedule, s, now.In(f.Actor.Zone))
	parsed, err := f.dispatcher().Validate(c.ctx, f.forDispatch(Submission{Input: s.Input, Execution: models.Async}))
	if err := errors.Join(err, asFieldProblem(badRule), badInput); err != nil {
		return nil, err
	}
	schedule.ShownInput = parsed.Shown
	schedule.SetDigest()
	schedule.Plan(times, now, now)
	if err := c.db.Transaction(func(tx *gorm.DB) error { return c.insertSchedule(tx, schedule) }, readCommitted); err != nil {
		return nil, err
	}
	return c.Schedules().Get(schedule.ID)
}

// zoneName names the zone in which a form was filled in. A host may give a zone that no name loads, and the rule's then serves.
func zoneName(zone *time.Location, rule recurrence.Rule) string {
	if accounts.Zone(zone.String()) == nil {
		return rule.Zone
	}
	return zone.String()
}

// asFieldProblem reports what is wrong with a rule at its part of the form.
func asFieldProblem(err error) error {
	if problem, ok := errors.AsType[*recurrence.Problem](err); ok {
		return fault.AtField(fault.Invalid, RepeatPrefix+problem.Part, problem.Text)
	}
	return err
}

func newSchedule(id string, resource *catalog.Resource, action *catalog.Action, rule recurrence.Rule, now time.Time) *schedules.Schedule {
	return &schedules.Schedule{
		ID: id, Resource: resource.Name, Action: action.Name, ActionLabel: action.Phrase, Noun: resource.Noun, Nouns: resource.Nouns,
		Rule: rule, CreatedAt: now, ShownInput: []forms.Shown{},
	}
}

// setOwner makes a schedule that of a form's actor, in their tenant and portal.
func setOwner(schedule *schedules.Schedule, f *Form) {
	actor := f.Actor
	schedule.InitiatorID, schedule.InitiatorName, schedule.TenantName, schedule.Portal = actor.ID, actor.Name, actor.TenantName, f.Portal.Name
	schedule.TenantID = nil
	if actor.TenantID != "" {
		schedule.TenantID = &actor.TenantID
	}
}

// keepInput puts what was typed into a schedule's call, and has its dates move if they are to. It refuses what cannot recur.
func (f *Form) keepInput(schedule *schedules.Schedule, s Submission, today time.Time) error {
	problems := map[string]message.Text{}
	for name, typed := range map[string]string{StartAtField: s.StartAt, TryFirstField: s.TryFirst} {
		if typed != "" {
			problems[name] = message.New("cannot be set for something that repeats")
		}
	}
	call := &schedule.Call
	call.Input = forms.Values{}
	for _, field := range f.Action.Form.Fields {
		typed, ok := s.Input[field.Name], true
		if schedule.MovesDates && holdsDate(field) {
			typed, ok = makeMoving(typed, today)
		}
		switch {
		case !ok:
			problems[field.Name] = message.New("must be written as 2026-12-31 to move with each run")
		case isStorable(field):
			call.Input[field.Name] = typed
		case !isBlank(typed):
			problems[field.Name] = message.New("cannot be set for something that repeats")
		}
	}
	if schedule.MovesDates && call.Choice != nil {
		filters := call.Choice.Match.Filters
		for parameter, values := range maps.Clone(filters) {
			if f.isDateRange(parameter, values) {
				filters[parameter], _ = makeMoving(values, today)
			}
		}
	}
	if len(problems) > 0 {
		return &fault.Error{Code: fault.Invalid, Fields: problems}
	}
	return nil
}

func makeMoving(typed []string, today time.Time) ([]string, bool) {
	moving := make([]string, len(typed))
	for i, text := range typed {
		var ok bool
		if moving[i], ok = recurrence.MakeMoving(text, today); !ok {
			return nil, false
		}
	}
	return moving, true
}

var readCommitted = &sql.TxOptions{Isolation: sql.LevelReadCommitted}

// insertSchedule stores and audits a form's schedule, unless the form has already made it.
func (c *Caller) insertSchedule(tx *gorm.DB, schedule *schedules.Schedule) error {
	count, err := schedules.LockTenant(tx, c.Actor.TenantID)
	if err != nil {
		return err
	}
	switch earlier, err := schedules.Find(tx, schedule.ID); {
	case err == nil && earlier.Digest == schedule.Digest:
		return nil
	case err == nil:
		return fault.New(fault.Conflict, "This form has already made a schedule, with other entries. To make another, open the form again.")
	case !errors.Is(err, schedules.ErrNotFound):
		return err
	case count >= schedules.MaxPerTenant:
		return fault.New(fault.Conflict, "There are already %s schedules here, which is the most. Remove one first.", message.Number(count))
	}
	if _, err := schedules.Insert(tx, schedule); err != nil {
		return err
	}
	return c.service.auditSchedule(tx, models.ScheduleMade, schedule, c.auditActor())
}
