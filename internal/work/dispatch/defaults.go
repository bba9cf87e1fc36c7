package dispatch

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/runinput"
)

// Defaults returns the values that a form shows when it opens: those of the retried run, of the edited record, or as declared.
func (d *Dispatcher) Defaults(ctx context.Context, grant *access.Grant, record any, retry *Retry) (forms.Values, error) {
	form, err := crud.Open(d.DB.WithContext(ctx), grant, record)
	switch {
	case err != nil:
		return nil, err
	case retry != nil && !grant.Subject().Undo:
		earlier, err := runinput.Of(retry.Of)
		return form.Reopen(earlier.Values), err
	case form.Stored != nil:
		return form.Current(), nil
	}
	values, err := d.declaredDefaults(ctx, form)
	maps.DeleteFunc(values, func(name string, _ []string) bool { return form.Action.Form.IsHidden(name) })
	return values, err
}

// assume returns the values of the inputs that are hidden from the actor: the edited record's, or else their defaults.
func (d *Dispatcher) assume(ctx context.Context, form *crud.Form) (forms.Values, error) {
	inputs := form.Action.Form
	if len(inputs.Hidden) == 0 || form.Action.Work.Updates {
		return form.Stored, nil
	}
	defaults, err := d.declaredDefaults(ctx, form)
	if err != nil {
		return nil, err
	}
	for _, field := range inputs.Hidden {
		if !form.Writes(field) {
			delete(defaults, field.Name)
		} else if field.Required && defaults[field.Name] == nil {
			return nil, form.ErrNeedsHiddenInput()
		}
	}
	return inputs.Assume(defaults, form.Actor.Zone)
}

// declaredDefaults returns the defaults of every input, hidden or not: from its tag, from the parent, or from a Defaults method.
func (d *Dispatcher) declaredDefaults(ctx context.Context, form *crud.Form) (forms.Values, error) {
	whole, input, zone := form.Action.Form.Whole(), form.Action.Work.Input, form.Actor.Zone
	values := whole.Defaults(zone)
	maps.Copy(values, form.ParentInputs())
	if input.Defaults == nil {
		return values, nil
	}
	// Only the fields that the input's Defaults method sets replace the declared defaults.
	filled := reflect.New(input.Type)
	blank, err := whole.Encode(filled.Elem(), zone)
	if err != nil {
		return nil, err
	}
	readable := catalog.FormContext{View: form.View, DB: d.DB.WithContext(ctx), Record: form.Record}
	err = fault.Catch(func() error { return input.Defaults(ctx, readable, filled.Interface()) })
	if err != nil {
		return nil, err
	}
	computed, err := whole.Encode(filled.Elem(), zone)
	for name, value := range computed {
		if !slices.Equal(value, blank[name]) {
			values[name] = value
		}
	}
	return values, err
}
