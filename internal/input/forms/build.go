package forms

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Build makes an addressable value of the input type from canonical text,
// without validating it again. It fails if the struct has changed since so that
// a value would be lost or a required one is absent. file turns the id of a file
// into a value of Types.File.
func (f *Form) Build(values, secrets Values, file func(id string) (reflect.Value, error)) (reflect.Value, error) {
	f = f.Whole()
	stored := Values{}
	maps.Copy(stored, values)
	maps.Copy(stored, secrets)
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		// Names that begin with "_" are reserved for what is stored beside the fields.
		if f.Field(name) == nil && !strings.HasPrefix(name, "_") {
			return reflect.Value{}, fmt.Errorf("input %q is stored, but %v no longer has it", name, f.input)
		}
	}
	input := reflect.New(f.input).Elem()
	for _, field := range f.Fields {
		_, wasSecret := secrets[field.Name]
		loader := loader{field: field, file: file, secret: wasSecret || field.Secret}
		if err := loader.fill(input.FieldByIndex(field.index), stored[field.Name]); err != nil {
			return reflect.Value{}, fmt.Errorf("input %q: %w", field.Name, err)
		}
	}
	return input, nil
}

// loader sets one field of an input struct from its canonical text.
type loader struct {
	field  *Field
	file   func(id string) (reflect.Value, error)
	secret bool // the value must not appear in an error
}

// fill sets the whole struct field, whether it is one value or a list.
func (l loader) fill(target reflect.Value, stored []string) error {
	switch {
	// Parse stores an empty list for a required input that nobody could be asked for.
	case stored == nil && l.field.Required:
		return errors.New("it is required, but no value is stored")
	case len(stored) == 0:
		return nil
	case !l.field.List && len(stored) > 1:
		return fmt.Errorf("it takes one value, but %d are stored", len(stored))
	case !l.field.List:
		return l.load(target, stored[0])
	}
	target.Set(reflect.MakeSlice(target.Type(), len(stored), len(stored)))
	for i, canonical := range stored {
		if err := l.load(target.Index(i), canonical); err != nil {
			return err
		}
	}
	return nil
}

// load sets one value, and allocates it if target is a pointer.
func (l loader) load(target reflect.Value, canonical string) error {
	if target.Type() != l.field.Type {
		target.Set(reflect.New(l.field.Type))
		target = target.Elem()
	}
	if l.field.Kind == File {
		return l.loadFile(target, canonical)
	}
	err := l.field.codec.load(canonical, target)
	switch {
	case err == nil:
		return nil
	case l.secret: // parsers quote what they refuse
		return fmt.Errorf("the stored value does not fit %v", l.field.Type)
	default:
		return fmt.Errorf("the stored value does not fit %v: %w", l.field.Type, err)
	}
}

func (l loader) loadFile(target reflect.Value, id string) error {
	if l.file == nil {
		return errors.New("no source of files was given")
	}
	file, err := l.file(id)
	if err != nil {
		return err
	}
	if !file.IsValid() || !file.Type().AssignableTo(target.Type()) {
		return fmt.Errorf("the source of files did not return a %v", target.Type())
	}
	target.Set(file)
	return nil
}
