package forms

import (
	"fmt"
	"slices"
	"time"
)

// Hide returns the form as someone has it who may not give some of its fields. It has
// no such field to show or to type into, and Parse gives each its value from Env.Assumed.
func (f *Form) Hide(hides func(*Field) bool) *Form {
	part := f.Only(func(field *Field) bool { return !hides(field) })
	if len(part.Fields) == len(f.Fields) {
		return f
	}
	part.whole = f.Whole()
	part.Hidden = slices.DeleteFunc(slices.Clone(part.whole.Fields), func(field *Field) bool { return part.Field(field.Name) != nil })
	return part
}

// Whole returns the form with its hidden fields.
func (f *Form) Whole() *Form {
	if f.whole == nil {
		return f
	}
	return f.whole
}

// IsHidden reports whether a name is that of a hidden field.
func (f *Form) IsHidden(name string) bool {
	return f.Field(name) == nil && f.Whole().Field(name) != nil
}

// Assume returns the canonical values of the hidden fields, from the defaults of the whole form as it would show them.
func (f *Form) Assume(defaults Values, zone *time.Location) (Values, error) {
	assumed := Values{}
	for _, field := range f.Hidden {
		typed := defaults[field.Name]
		// An unticked box is not among the defaults.
		if typed == nil && field.IsCheckbox() {
			typed = field.defaults
		}
		for _, text := range typed {
			canonical, err := field.codec.read(text, orUTC(zone))
			if err != nil {
				return nil, fmt.Errorf("the default of the input %q %s", field.Name, err.Error())
			}
			assumed[field.Name] = append(assumed[field.Name], canonical)
		}
	}
	return assumed, nil
}

// Relax returns a copy of the form with no defaults, in which a field is required only if it was and stays says so.
func (f *Form) Relax(stays func(*Field) bool) *Form {
	relaxed := &Form{input: f.input, byName: map[string]*Field{}}
	for _, field := range f.Fields {
		copied := *field
		copied.Required, copied.defaults = field.Required && stays(field), nil
		relaxed.Fields = append(relaxed.Fields, &copied)
		relaxed.byName[field.Name] = &copied
	}
	return relaxed
}
