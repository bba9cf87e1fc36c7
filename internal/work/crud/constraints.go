package crud

import (
	"slices"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// checkConstraints takes the error of a write, and checks the deferred constraints if there was none.
// It returns the error of either, and the violation that it stands for, if any.
func (w Writer) checkConstraints(writeErr error) (*constraint.Violation, error) {
	if writeErr != nil {
		return constraint.Find(w.Own, writeErr), writeErr
	}
	err := w.Own.Exec("SET CONSTRAINTS ALL IMMEDIATE").Error
	return constraint.Find(w.Own, err), err
}

// problemOf says what is wrong with a value that was refused with an SQLSTATE. It is worded to follow the field's label.
func problemOf(code string) message.Text {
	switch code {
	case constraint.Unique:
		return message.New("is already in use")
	case constraint.ForeignKey:
		return message.New("refers to a record that does not exist")
	case constraint.NotNull:
		return message.New("is required")
	case constraint.TooLong:
		return message.New("is longer than its column holds")
	case constraint.TooLarge:
		return message.New("is larger than its column holds")
	}
	return message.New("is not a value that the database takes")
}

// formError turns a violation into a fault that marks the form's fields, if the form has those at fault. err is the
// write's own error.
func (w Writer) formError(violation *constraint.Violation, err error) error {
	problem, noun := problemOf(violation.Code), message.Label(w.View.Resource.Noun)
	text := message.New("The %s was not saved: one of its values %s.", noun, problem)
	if key := w.table().KeyNames(); violation.Code == constraint.Unique && len(key) > 1 && sameColumns(violation.Columns, key) {
		problem = message.New("is already in use in this combination")
		text = message.New("This %s already exists, so nothing was saved.", noun)
	}
	fields := w.atInputs(violation.Columns, problem)
	switch {
	case len(fields) > 0:
		// The marked fields say the rest.
	case violation.Code == constraint.NotNull:
		return fault.Detach(err) // The form lacks a column that the table needs, which is for the developer to fix.
	case violation.ReferringTable != "":
		return violation.Or(err)
	case violation.Constraint != "":
		text = message.New("The %s was not saved: one of its values %s (%s).", noun, problem, violation.Constraint)
	}
	return &fault.Error{Code: fault.Invalid, Fields: fields, Message: text}
}

func sameColumns(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
