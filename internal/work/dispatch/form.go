package dispatch

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/internal/work/runinput"
)

// formContext is what the input's Defaults and Validate methods may read.
func (d *Dispatcher) formContext(ctx context.Context, grant *access.Grant, record any) catalog.FormContext {
	return catalog.FormContext{View: grant.View, DB: d.DB.WithContext(ctx), Record: record}
}

// FormEnv answers a form's questions about choices, records and files, as the actor may see them.
func (d *Dispatcher) FormEnv(grant *access.Grant, record any, retry *Retry) forms.Env {
	env := grant.Action.Work.Input.FormEnv(catalog.FormContext{View: grant.View, DB: d.DB, Record: record})
	env.File = func(ctx context.Context, _ *forms.Field, id string) (forms.FileInfo, bool, error) {
		file, err := d.findFile(ctx, grant, retry, id)
		if errors.Is(err, blobs.ErrNotFound) {
			return forms.FileInfo{}, false, nil
		}
		return runfiles.InfoOf(file), err == nil, err
	}
	return env
}

// findFile finds an upload of the actor's own, or of the run that is being retried.
func (d *Dispatcher) findFile(ctx context.Context, grant *access.Grant, retry *Retry, id string) (blobs.File, error) {
	file, err := d.Storage.Staged(ctx, id, grant.Actor.ID, grant.Actor.TenantID)
	if retry != nil && errors.Is(err, blobs.ErrNotFound) {
		return d.Storage.OfRun(ctx, retry.Of.ID, id)
	}
	return file, err
}

// fileFinder is findFile for one submission.
func (d *Dispatcher) fileFinder(ctx context.Context, s *submission) invoke.FileFinder {
	return func(id string) (blobs.File, error) { return d.findFile(ctx, s.grant, s.Retry, id) }
}

// Stage streams an upload to storage and returns its id, which is the field's
// value. A file past the field's limit gives a fault.TooLarge, without being read further.
func (d *Dispatcher) Stage(ctx context.Context, grant *access.Grant, field *forms.Field, name, contentType string, content io.Reader) (string, error) {
	file, err := d.Storage.Stage(ctx, blobs.Upload{
		Backend: d.Storage.Backend(grant.Action, field), Name: name, ContentType: contentType,
		OwnerID: grant.Actor.ID, TenantID: grant.Actor.TenantID, Limit: field.MaxSize,
	}, content)
	if errors.Is(err, blobs.ErrTooLarge) {
		return "", fault.AtField(fault.TooLarge, field.Name, message.New("must be at most %s", forms.FormatSize(field.MaxSize)))
	}
	return file.ID, err
}

// Defaults returns the values that a form shows when it opens: those of the retried run, of the edited record, or as declared.
func (d *Dispatcher) Defaults(ctx context.Context, grant *access.Grant, record any, retry *Retry) (forms.Values, error) {
	form, input, zone := grant.Action.Form, grant.Action.Work.Input, grant.Actor.Zone
	if retry != nil && !grant.Subject().Undo {
		earlier, err := runinput.Of(retry.Of)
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
	parent := grant.Parent
	if grant.Action.Work.Creates && parent != nil && form.Field(parent.Column) != nil {
		values[parent.Column] = []string{parent.Key}
	}
	if input.Defaults == nil {
		return values, nil
	}
	// Only the fields that the input's Defaults method sets replace the declared defaults.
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
