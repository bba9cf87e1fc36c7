package constraint

import (
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Explain turns a violated constraint, a statement timeout or a refused lock into a fault for staff. Any other error stays
// as it is. workDB is the handle that the work used.
func Explain(workDB *gorm.DB, err error) error {
	switch {
	case err == nil || fault.Merge(err) != nil:
		return err
	case database.SQLState(err) == database.Cancelled:
		return fault.New(fault.Conflict, "The work was too slow: the database stopped one of its statements at its time limit (statement_timeout), or someone cancelled it.")
	case database.SQLState(err) == database.LockNotAvailable:
		return fault.New(fault.Conflict, "The work needed a lock that another transaction holds, and is written not to wait for it.")
	}
	return Find(workDB, err).Or(err)
}

// Or returns the violation as a fault for staff, or err if v is nil.
func (v *Violation) Or(err error) error {
	if v == nil {
		return err
	}
	return &fault.Error{Code: fault.Invalid, Message: v.text()}
}

// text says what was wrong with the write.
func (v *Violation) text() message.Text {
	switch {
	case v.ReferringTable != "" && v.Constraint != "":
		return message.New("Records in the table “%s” refer to what would be deleted or changed, against the database's rule “%s”.", v.ReferringTable, v.Constraint)
	case v.ReferringTable != "":
		return message.New("Records in the table “%s” refer to what would be deleted or changed.", v.ReferringTable)
	}
	sentences := wordingOf(v.Code, v.columnLabels(), v.Constraint)
	hasColumns := len(v.Columns) > 0
	hasConstraint := v.Constraint != "" && !sentences.withConstraint.IsZero()
	switch {
	case hasColumns && hasConstraint:
		return sentences.withBoth
	case hasColumns:
		return sentences.withColumns
	case hasConstraint:
		return sentences.withConstraint
	}
	return sentences.plain
}

// columnLabels lists the columns at fault: “Room” and “Day”.
func (v *Violation) columnLabels() message.Text {
	labels := make([]message.Text, len(v.Columns))
	for i, column := range v.Columns {
		labels[i] = message.New("“%[1]s”", message.Label(forms.Humanize(column)))
	}
	return message.And(labels...)
}

// wording holds a whole sentence for each thing that may be known of a violation: nothing more, its columns,
// its constraint's name, or both. The last two are empty where the name would not help.
type wording struct{ plain, withColumns, withConstraint, withBoth message.Text }

// wordingOf returns the sentences for an SQLSTATE.
func wordingOf(code string, columns message.Text, constraint string) wording {
	switch {
	case code == NotNull:
		return wording{
			plain:       message.New("A value that is required cannot be empty."),
			withColumns: message.New("%s cannot be empty.", columns),
		}
	case code == Unique:
		return wording{
			plain:          message.New("Another record already has the new value."),
			withColumns:    message.New("Another record already has the new value of %s.", columns),
			withConstraint: message.New("Another record already has the new value, against the database's rule “%s”.", constraint),
			withBoth:       message.New("Another record already has the new value of %s, against the database's rule “%s”.", columns, constraint),
		}
	case code == ForeignKey:
		return wording{
			plain:          message.New("The change would refer to a record that does not exist."),
			withColumns:    message.New("The change to %s would refer to a record that does not exist.", columns),
			withConstraint: message.New("The change would refer to a record that does not exist, against the database's rule “%s”.", constraint),
			withBoth:       message.New("The change to %s would refer to a record that does not exist, against the database's rule “%s”.", columns, constraint),
		}
	case code == TooLong:
		return wording{
			plain:       message.New("A new value is too long for its column."),
			withColumns: message.New("The new value of %s is too long for its column.", columns),
		}
	case code == TooLarge:
		return wording{
			plain:       message.New("A new value is too large for its column."),
			withColumns: message.New("The new value of %s is too large for its column.", columns),
		}
	case strings.HasPrefix(code, dataException):
		return wording{
			plain:       message.New("A new value is not one that its column can hold."),
			withColumns: message.New("The new value of %s is not one that its column can hold.", columns),
		}
	}
	return wording{
		plain:          message.New("The change is against a rule of the database."),
		withColumns:    message.New("The change to %s is against a rule of the database.", columns),
		withConstraint: message.New("The change is against the database's rule “%s”.", constraint),
		withBoth:       message.New("The change to %s is against the database's rule “%s”.", columns, constraint),
	}
}
