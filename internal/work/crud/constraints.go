package crud

import (
	"cmp"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// settle checks the deferred constraints after a write, and returns the rule that it has broken, if that is its error.
func (w Writer) settle(err error) (*constraint.Violation, error) {
	if err == nil {
		err = w.Own.Exec("SET CONSTRAINTS ALL IMMEDIATE").Error
	}
	return constraint.Find(w.Own, err), err
}

var problems = map[string]string{
	constraint.Unique:     "is already in use",
	constraint.ForeignKey: "refers to a record that does not exist",
	constraint.NotNull:    "is required",
	constraint.TooLong:    "is longer than its column holds",
	constraint.TooLarge:   "is larger than its column holds",
}

// onForm puts a violation at the form's fields, if it has them.
func (w Writer) onForm(violation *constraint.Violation, err error) error {
	problem := cmp.Or(problems[violation.Code], "is not a value that the database takes")
	fields := map[string]message.Text{}
	for _, name := range violation.Columns {
		if w.Form.Field(name) != nil {
			fields[name] = message.Literal(problem)
		}
	}
	switch {
	case len(fields) > 0:
	case violation.Code == constraint.NotNull:
		return fault.Detach(err) // The form lacks a column that the table needs, which is for the developer to mend.
	case violation.Referrer != "":
		return violation.Or(err)
	case violation.Rule != "":
		problem += " (" + violation.Rule + ")"
	}
	return &fault.Error{Code: fault.Invalid, Fields: fields, Message: message.New("The %s was not saved: one of its values %s.", w.View.Resource.Noun, problem)}
}
