package forms

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// Typed turns canonical values back into what a form shows, leaving out secrets
// and unticked boxes. A time that a clock change repeats carries its offset,
// which a datetime-local control cannot hold.
func (f *Form) Typed(values Values, zone *time.Location) Values {
	typed := Values{}
	for _, field := range f.Fields {
		for _, canonical := range values[field.Name] {
			if !field.Secret && (!field.IsCheckbox() || canonical == "true") {
				typed[field.Name] = append(typed[field.Name], field.toTyped(canonical, orUTC(zone)))
			}
		}
	}
	return typed
}

// Encode writes an input struct, or a pointer to one, as the text that Parse
// reads. Secrets are included. Files are left out, and so is an optional field
// at its zero value, which Build restores.
func (f *Form) Encode(input reflect.Value, zone *time.Location) (Values, error) {
	values, err := f.Canonical(input)
	for name, texts := range values {
		for i, canonical := range texts {
			texts[i] = f.Field(name).toTyped(canonical, orUTC(zone))
		}
	}
	return values, err
}

// Canonical is like Encode, but writes the canonical text that Build reads.
func (f *Form) Canonical(input reflect.Value) (Values, error) {
	input = reflect.Indirect(input)
	if !input.IsValid() || input.Type() != f.input {
		return nil, fmt.Errorf("the input must be a %v", f.input)
	}
	values := Values{}
	for _, field := range f.Fields {
		for _, element := range field.elements(input.FieldByIndex(field.index)) {
			text, err := field.encode(element)
			if err != nil {
				return nil, fmt.Errorf("input %q: %w", field.Name, err)
			}
			if text != "" {
				values[field.Name] = append(values[field.Name], text)
			}
		}
	}
	return values, nil
}

// elements lists the values of a struct field that a person would have typed.
func (f *Field) elements(value reflect.Value) []reflect.Value {
	if f.Kind == File || value.IsZero() && !f.zeroIsAnAnswer() {
		return nil
	}
	if !f.List {
		return []reflect.Value{value}
	}
	elements := make([]reflect.Value, value.Len())
	for i := range elements {
		elements[i] = value.Index(i)
	}
	return elements
}

// zeroIsAnAnswer reports whether the Go zero value counts as filled in. That is true of
// a required quantity, which may be 0, and false of a required date or record.
func (f *Field) zeroIsAnAnswer() bool {
	return f.Required && !f.Nullable && f.Type != timeType && f.Kind != Pick && f.Kind != Boolean
}

// encode writes one value as canonical text.
func (f *Field) encode(element reflect.Value) (string, error) {
	element = reflect.Indirect(element)
	if !element.IsValid() {
		return "", errors.New("an entry is nil")
	}
	canonical, err := f.codec.store(element)
	if err != nil {
		return "", err
	}
	if f.splitsLines() && strings.ContainsAny(canonical, "\r\n") {
		return "", errors.New("an entry has a line break, and would be read as two")
	}
	return canonical, nil
}
