// Package crud carries values between a form and a record, and writes the record,
// for the built-in actions that create, edit and delete.
package crud

import (
	"maps"
	"reflect"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Form is an action's form on one record, or on none. For work that is not a built-in create or edit, it adds nothing to its grant.
type Form struct {
	// Grant also hides the inputs of each related record that the actor cannot write.
	*access.Grant
	Record any
	// Related are the related records that they can.
	Related []catalog.RelatedRecord
	// Stored has the canonical values of an edit's records, for hidden inputs too. It is nil for any other form.
	Stored forms.Values

	// granted is the grant before the records were looked at.
	granted *access.Grant
}

// Locker takes the row lock of a record.
type Locker func(resource *catalog.Resource, key string) error

// Open finds the records that a form reads and writes. record is nil unless the action is on one.
func Open(db *gorm.DB, grant *access.Grant, record any) (*Form, error) {
	return OpenLocked(db, grant, record, func(*catalog.Resource, string) error { return nil })
}

// OpenLocked is Open for a record that is locked. It locks the related ones before it reads them.
func OpenLocked(db *gorm.DB, grant *access.Grant, record any, lock Locker) (*Form, error) {
	f := &Form{Grant: grant, granted: grant, Record: record}
	if grant.Action.Work.Updates && record == nil {
		return f, nil
	}
	held := map[*catalog.Related]any{nil: record}
	for _, related := range grant.Action.Related {
		found, writable, err := f.findRelated(db, related, lock)
		if err != nil {
			return nil, err
		}
		held[related] = found.Record
		if writable {
			f.Related = append(f.Related, found)
		} else {
			f.Grant = f.Hiding(func(field *forms.Field) bool { return field.Group == related.Group })
		}
	}
	if !grant.Action.Work.Updates {
		return f, nil
	}
	return f, f.readStored(held)
}

// readStored sets Stored from the form's own record, which is under nil, and the related ones.
func (f *Form) readStored(held map[*catalog.Related]any) (err error) {
	whole, input := f.Action.Form.Whole(), reflect.New(f.Action.Work.Input.Type)
	filled := map[string]bool{}
	for _, field := range whole.Fields {
		binding, bound := f.Action.Bindings[field.Name]
		if record := held[binding.Related]; bound && record != nil && !field.Secret {
			readInput(field.Of(input), binding, ownerOf(binding, f.Resource).Table, record)
			filled[field.Name] = true
		}
	}
	f.Stored, err = whole.Canonical(input)
	// The zero of any other input is no value of a record's, and must not pass for one.
	maps.DeleteFunc(f.Stored, func(name string, _ []string) bool { return !filled[name] })
	return err
}

// OptionalGroups returns the groups whose record does not exist, and need not be made.
func (f *Form) OptionalGroups() map[*forms.Group]bool {
	optional := map[*forms.Group]bool{}
	for _, related := range f.Related {
		optional[related.Group] = related.Record == nil && !related.Required
	}
	return optional
}

// Writes reports whether the form may write the record that an input is for.
func (f *Form) Writes(field *forms.Field) bool {
	related := f.Action.RelatedOf(field)
	return related == nil || slices.ContainsFunc(f.Related, func(found catalog.RelatedRecord) bool { return found.Related == related })
}

// ParentInputs returns the values that a nested route gives to the inputs of a new record.
func (f *Form) ParentInputs() forms.Values {
	values := forms.Values{}
	if f.Parent == nil || !f.Action.Work.Creates {
		return values
	}
	columns := f.Parent.Columns()
	parts := f.Portal.Resource(f.Parent.Resource).Table.KeyParts(f.Parent.Key)
	for name, binding := range f.Action.Bindings {
		switch at := slices.Index(columns, binding.Columns[0]); {
		case binding.Related != nil:
		case slices.Equal(binding.Columns, columns):
			values[name] = []string{f.Parent.Key}
		case binding.Picked == nil && at >= 0:
			values[name] = []string{parts[at]}
		}
	}
	return values
}

// RefuseHidden refuses a submission that gives a hidden input. An edit may still send one as its form opened with it.
func (f *Form) RefuseHidden(typed forms.Values) error {
	problems := map[string]message.Text{}
	opened := readDigests(f.Grant, typed)
	for i, field := range f.Action.Form.Whole().Fields {
		given, sent := typed[field.Name]
		if !sent || !f.Action.Form.IsHidden(field.Name) {
			continue
		}
		if f.Action.Work.Updates && (opened[i] == notGiven || opened[i] == digest(field.Normalize(given, f.Actor.Zone))) {
			continue
		}
		problems[field.Name] = message.New("is not an input of this action")
		if !f.granted.Action.Form.IsHidden(field.Name) {
			problems[field.Name] = f.unwritable(field)
		}
	}
	if len(problems) > 0 {
		return &fault.Error{Code: fault.Invalid, Fields: problems}
	}
	return nil
}

// unwritable is the problem of an input whose related record the actor cannot write.
func (f *Form) unwritable(field *forms.Field) message.Text {
	related := f.Action.RelatedOf(field)
	return message.New("cannot be given: you cannot change the %s of this %s", message.Label(related.Resource.Noun), message.Label(f.Resource.Noun))
}

// CheckStored refuses the stored input of a run that would write a related record which is
// now out of reach, or whose records are no longer as they were when it was submitted.
func (f *Form) CheckStored(values, secrets forms.Values) error {
	if len(f.Action.Form.Hidden) > len(f.granted.Action.Form.Hidden) {
		untouched := Untouched(f.granted, values, secrets)
		for _, field := range f.granted.Action.Form.Fields {
			if !f.Writes(field) && !untouched[field.Name] {
				return fault.AtField(fault.Conflict, field.Name, f.unwritable(field))
			}
		}
	}
	if conflict := CheckSeen(f.Grant, f.Record, values); conflict != nil {
		return conflict
	}
	return f.checkVersion(values)
}
