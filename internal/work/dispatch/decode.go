package dispatch

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// StartAtField is the name under which a faulty Submission.StartAt is reported.
const StartAtField = "_start_at"

// maxDelay is how far ahead a run can be scheduled.
const maxDelay = 366 * 24 * time.Hour

// decode parses the submitted values by the action's form. Faulty ones give a fault.Invalid with Fields.
func (d *Dispatcher) decode(ctx context.Context, s *submission) (err error) {
	if s.opened, err = d.OpenForm(ctx, s.grant, s.record, d.selectionOf(ctx, s), s.Retry); err != nil {
		return err
	}
	form := s.opened
	if err := form.RefuseHidden(s.Input); err != nil {
		return err
	}
	parsed, problems, err := form.Action.Form.Parse(ctx, s.Input, form.Env)
	if err != nil {
		return err
	}
	invalid := &fault.Error{Code: fault.Invalid, Fields: map[string]message.Text{}}
	maps.Copy(invalid.Fields, problems)
	if problem := s.readStartAt(ctx); !problem.IsZero() {
		invalid.Fields[StartAtField] = problem
	}
	if problem := s.readTryFirst(); !problem.IsZero() {
		invalid.Fields[TryFirstField] = problem
	}
	if len(invalid.Fields) > 0 {
		// The fault may be in a value that was left alone, and that the record no longer has.
		if _, conflict := form.Rebase(s.Input); conflict != nil {
			return conflict
		}
		return invalid
	}
	if form.Action.Work.Updates {
		parsed.Values[crud.VersionInput] = []string{form.VersionToStore(s.Input)}
	}
	if s.record != nil && s.Input[crud.SeenInput] != nil && len(form.Action.ConflictsOn) > 0 {
		// It is checked again under the record's lock, which for work that waits is too late to tell the form.
		if conflict := crud.CheckSeen(s.grant, s.record, s.Input); conflict != nil {
			return conflict
		}
		parsed.Values[crud.SeenInput] = crud.Seen(s.grant, s.record)
	}
	if row := form.Action.Row; row != nil && slices.ContainsFunc(row.Fields, func(field *forms.Field) bool { return field.Restricted }) {
		// The file may hold what the row restricts.
		at := slices.IndexFunc(parsed.Shown, func(shown forms.Shown) bool { return len(shown.Files) > 0 })
		parsed.Shown[at].Restricted = true
	}
	s.parsed, s.input = parsed, runinput.Input{Values: parsed.Values, Secrets: parsed.Secrets}
	return nil
}

// selectionOf returns what finds a submission's selection. It freezes a Choice when it is first called.
func (d *Dispatcher) selectionOf(ctx context.Context, s *submission) func() (*runstore.Selection, error) {
	return sync.OnceValues(func() (_ *runstore.Selection, err error) {
		switch {
		case s.Choice != nil && s.previewing:
			// The preview's own selection has been rolled back.
			choice := *s.Choice
			choice.Exact = false
			return d.Freeze(ctx, s.grant, choice)
		case s.Choice != nil && s.selection == nil:
			s.selection, err = d.Freeze(ctx, s.grant, *s.Choice)
		}
		return s.selection, err
	})
}

// validate builds the input struct and calls its Validate method, now that the number of targets is known.
func (d *Dispatcher) validate(ctx context.Context, s *submission) (err error) {
	action := s.grant.Action
	validate := action.Work.Input.Validate
	if validate == nil && action.Approval == nil {
		return nil
	}
	if s.Subject.Undo {
		s.form, err = d.undoneForm(ctx, s)
		return err
	}
	s.form, err = invoke.FormValue(d.Storage, action, s.input, d.fileFinder(ctx, s))
	if err != nil || validate == nil {
		return err
	}
	form := s.opened.context
	if s.selection != nil {
		form.Targets = s.selection.Total
	} else if s.record != nil {
		form.Targets = 1
	}
	return s.input.RedactError(fault.Catch(func() error { return validate(ctx, form, s.form) }))
}

// schedule lets StartAt be read by the same rules as any other time on a form.
type schedule struct{ At *time.Time }

// One field of a known type always compiles.
var scheduleForm, _ = forms.Compile(reflect.TypeFor[schedule](), forms.Types{})

// readStartAt sets startAt from StartAt, or returns what is wrong with it.
func (s *submission) readStartAt(ctx context.Context) (problem message.Text) {
	notATime := message.New("is not a time")
	parsed, problems, err := scheduleForm.Parse(ctx, forms.Values{"at": {s.StartAt}}, forms.Env{Zone: s.grant.Actor.Zone})
	if len(problems) > 0 {
		return problems["at"]
	}
	if err != nil {
		return notATime
	}
	value, err := scheduleForm.Build(parsed.Values, nil, nil)
	if err != nil {
		return notATime
	}
	s.startAt = value.Interface().(schedule).At
	switch {
	case s.startAt == nil:
	case s.Execution == models.Sync:
		return message.New("cannot be set: this runs at once, and not in the background")
	// The form takes whole minutes, so the present one is allowed.
	case time.Until(*s.startAt) < -time.Minute:
		return message.New("is in the past; leave it empty to start now")
	case time.Until(*s.startAt) > maxDelay:
		return message.New("must be within a year")
	}
	return message.Text{}
}
