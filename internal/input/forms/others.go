package forms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Others is the rest of a form, for the code that lists one field's choices. It
// notes what that code reads, which is then what the field depends on.
type Others struct {
	// Inputs are those that have been read, but for hidden ones.
	Inputs []*Field
	// Changed is set if one of those is not what an edit's record holds.
	Changed bool
	// Targets is set by whoever reads the form's targets.
	Targets bool

	form  *Form
	field *Field
	typed Values
	env   Env
	// asker is set if the field is itself being read for another's sake.
	asker  *Others
	values map[*Field]reflect.Value
	err    error
}

// Others returns the rest of the form, as it is typed, for one of its fields.
func (f *Form) Others(field *Field, typed Values, env Env) *Others {
	env.Zone = orUTC(env.Zone)
	return &Others{form: f, field: field, typed: typed, env: env}
}

// Err returns the first error that Load met. The choices that were listed after it cannot be trusted.
func (o *Others) Err() error { return o.err }

// Load sets into to the value of another input. It returns false if that is empty or not
// valid, so a choice or a key that it gives is one that the person may choose.
func (o *Others) Load(ctx context.Context, name string, into reflect.Value) bool {
	loaded, err := o.load(ctx, name, into)
	if err != nil {
		o.err = cmp.Or(o.err, fmt.Errorf("read the input %q: %w", name, err))
	}
	return loaded
}

func (o *Others) load(ctx context.Context, name string, into reflect.Value) (bool, error) {
	field := o.find(name)
	if field == nil {
		return false, errors.New("the form has no such input")
	}
	if field.Secret || field.Kind == File {
		return false, errors.New("choices cannot depend on a secret or a file")
	}
	from := field.Type
	if field.List {
		from = o.form.input.FieldByIndex(field.index).Type
	}
	if from.Kind() != into.Kind() || !from.ConvertibleTo(into.Type()) {
		return false, fmt.Errorf("it is a %v, not a %v", from, into.Type())
	}
	value, err := o.valueOf(ctx, field, from)
	if value.IsValid() {
		into.Set(value.Convert(into.Type()))
	}
	return value.IsValid(), err
}

// find looks for a field in the asking field's own group first, so that a struct can be used under any name.
func (o *Others) find(name string) *Field {
	whole := o.form.Whole()
	if group := o.field.Group; group != nil && whole.Field(group.Name+"."+name) != nil {
		return whole.Field(group.Name + "." + name)
	}
	return whole.Field(name)
}

// valueOf reads a field once. The value is not valid if the field has none.
func (o *Others) valueOf(ctx context.Context, field *Field, of reflect.Type) (reflect.Value, error) {
	if value, known := o.values[field]; known {
		return value, nil
	}
	for asker := o; asker != nil; asker = asker.asker {
		if asker.field == field {
			return reflect.Value{}, errors.New("its choices depend on themselves")
		}
	}
	next := o.form.Others(field, o.typed, o.env)
	next.asker = o
	read, err := o.form.read(ctx, next)
	_, invalid := errors.AsType[*problem](err)
	if err != nil && !invalid {
		return reflect.Value{}, err
	}
	if o.form.Field(field.Name) != nil && !slices.Contains(o.Inputs, field) {
		o.Inputs = append(o.Inputs, field)
	}
	o.Changed = o.Changed || invalid || read.entered
	var value reflect.Value
	if !invalid && len(read.values) > 0 {
		value = reflect.New(of).Elem()
		if err := (loader{field: field}).fill(value, read.values); err != nil {
			return reflect.Value{}, err
		}
	}
	if o.values == nil {
		o.values = map[*Field]reflect.Value{}
	}
	o.values[field] = value
	return value, nil
}

// explain says why a value is not among the choices, if they depend on anything. If not, it returns plain.
func (o *Others) explain(plain *problem) *problem {
	labels := make([]message.Text, len(o.Inputs))
	for i, input := range o.Inputs {
		labels[i] = message.Label(input.Label)
	}
	switch {
	case len(labels) > 0:
		return problemf("does not go with what is entered for %s: choose it again", message.Join(", ", labels...))
	case o.Targets:
		return problemf("is not a choice for what is selected: choose it again")
	}
	return plain
}
