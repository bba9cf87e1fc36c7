package dispatch

import (
	"context"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/payload"
	"github.com/rundesk/rundesk/models"
)

// StartAtField is the name under which a faulty Submission.StartAt is reported.
const StartAtField = "_start_at"

const maxDelay = 366 * 24 * time.Hour

func (d *Dispatcher) decode(ctx context.Context, s *submission) (err error) {
	action, env := s.grant.Action, d.FormEnv(s.grant, s.record, s.Retry)
	if env.Held, err = crud.StoredValues(s.grant, s.record); err != nil {
		return err
	}
	parsed, problems, err := action.Form.Parse(ctx, s.Input, env)
	if err != nil {
		return err
	}
	invalid := &fault.Error{Code: fault.Invalid, Fields: map[string]message.Text{}}
	maps.Copy(invalid.Fields, problems)
	if problem := s.readStartAt(ctx); problem != "" {
		invalid.Fields[StartAtField] = message.Literal(problem)
	}
	if len(invalid.Fields) > 0 {
		// The fault may be in a value that was left alone, and that the record no longer has.
		if env.Held != nil {
			if _, err := crud.CheckVersion(s.grant, s.record, s.Input); err != nil {
				return err
			}
		}
		return invalid
	}
	if action.Work.Current != nil {
		parsed.Values[crud.VersionInput] = []string{storable.Clean(strings.Join(s.Input[crud.VersionInput], ""), forms.DefaultLongTextLength)}
	}
	s.parsed, s.input = parsed, payload.Input{Values: parsed.Values, Secrets: parsed.Secrets}
	return nil
}

// validate asks the input's own method, now that the number of targets is known.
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
	s.form, err = d.Storage.Build(action, s.input, func(id string) (blobs.File, string, error) {
		file, err := d.file(ctx, s.grant, s.Retry, id)
		return file, "", err
	})
	if err != nil || validate == nil {
		return err
	}
	form := d.formContext(ctx, s.grant, s.record)
	if s.selection != nil {
		form.Targets = s.selection.Total
	} else if s.record != nil {
		form.Targets = 1
	}
	return s.input.HideIn(fault.Catch(func() error { return validate(ctx, form, s.form) }))
}

type schedule struct{ At *time.Time }

// One field of a known type always compiles.
var scheduleForm, _ = forms.Compile(reflect.TypeFor[schedule](), forms.Types{})

func (s *submission) readStartAt(ctx context.Context) (problem string) {
	parsed, problems, err := scheduleForm.Parse(ctx, forms.Values{"at": {s.StartAt}}, forms.Env{Zone: s.grant.Actor.Zone})
	if len(problems) > 0 {
		return problems["at"].String()
	}
	var value reflect.Value
	if err == nil {
		value, err = scheduleForm.Build(parsed.Values, nil, nil)
	}
	if err != nil {
		return "is not a time"
	}
	switch s.startAt = value.Interface().(schedule).At; {
	case s.startAt == nil:
	case s.Execution == models.Sync:
		return "cannot be set: this runs at once, and not in the background"
	// The form takes whole minutes, so the present one is allowed.
	case time.Until(*s.startAt) < -time.Minute:
		return "is in the past; leave it empty to start now"
	case time.Until(*s.startAt) > maxDelay:
		return "must be within a year"
	}
	return ""
}

func (d *Dispatcher) formContext(ctx context.Context, grant *access.Grant, record any) catalog.FormContext {
	return catalog.FormContext{View: grant.View, DB: d.DB.WithContext(ctx), Record: record}
}

// FormEnv answers a form's questions about choices, records and files, as the actor may see them.
func (d *Dispatcher) FormEnv(grant *access.Grant, record any, retry *Retry) forms.Env {
	env := payload.Env(grant.Action.Work.Input, catalog.FormContext{View: grant.View, DB: d.DB, Record: record})
	env.File = func(ctx context.Context, _ *forms.Field, id string) (forms.FileInfo, bool, error) {
		file, err := d.file(ctx, grant, retry, id)
		if errors.Is(err, blobs.ErrNotFound) {
			return forms.FileInfo{}, false, nil
		}
		return payload.InfoOf(file), err == nil, err
	}
	return env
}

// file finds an upload of the actor's own, or of the run that is being retried.
func (d *Dispatcher) file(ctx context.Context, grant *access.Grant, retry *Retry, id string) (blobs.File, error) {
	file, err := d.Storage.Staged(ctx, id, grant.Actor.ID, grant.Actor.TenantID)
	if retry != nil && errors.Is(err, blobs.ErrNotFound) {
		return d.Storage.OfRun(ctx, retry.Of.ID, id)
	}
	return file, err
}

// Stage streams an upload to storage and returns its id, which is the field's
// value. A file past the field's limit gives a fault.TooLarge, without being read further.
func (d *Dispatcher) Stage(ctx context.Context, grant *access.Grant, field *forms.Field, name, contentType string, content io.Reader) (string, error) {
	file, err := d.Storage.Stage(ctx, blobs.Upload{
		Backend: d.Storage.Backend(grant.Action, field), Name: name, ContentType: contentType,
		OwnerID: grant.Actor.ID, TenantID: grant.Actor.TenantID, Limit: field.MaxSize,
	}, content)
	if errors.Is(err, blobs.ErrTooLarge) {
		return "", &fault.Error{Code: fault.TooLarge, Fields: map[string]message.Text{field.Name: message.New("must be at most %s", forms.FormatSize(field.MaxSize))}}
	}
	return file.ID, err
}

// Defaults returns what a form shows when it opens.
func (d *Dispatcher) Defaults(ctx context.Context, grant *access.Grant, record any, retry *Retry) (forms.Values, error) {
	form, input, zone := grant.Action.Form, grant.Action.Work.Input, grant.Actor.Zone
	if retry != nil && !grant.Subject().Undo {
		earlier, err := payload.InputOf(retry.Of)
		typed := form.Typed(earlier.Values, zone)
		if version, ok := earlier.Values[crud.VersionInput]; ok {
			typed[crud.VersionInput] = version
		}
		return typed, err
	}
	if grant.Action.Work.Current != nil && record != nil {
		return crud.OpenForm(grant, record)
	}
	values := form.Defaults(zone)
	if parent := grant.Parent; grant.Action.Work.Creates && parent != nil && form.Field(parent.Column) != nil {
		values[parent.Column] = []string{parent.Key}
	}
	if input.Defaults == nil {
		return values, nil
	}
	filled := reflect.New(input.Type)
	blank, err := form.Encode(filled.Elem(), zone)
	if err != nil {
		return nil, err
	}
	err = fault.Catch(func() error { return input.Defaults(ctx, d.formContext(ctx, grant, record), filled.Interface()) })
	if err != nil {
		return nil, err
	}
	computed, err := form.Encode(filled.Elem(), zone)
	for name, value := range computed {
		if !slices.Equal(value, blank[name]) {
			values[name] = value
		}
	}
	return values, err
}
