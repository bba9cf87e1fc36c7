package constraint

import (
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// Explain puts the database's refusal of work into words for staff. Any other error stays as it is.
func Explain(lent *gorm.DB, err error) error {
	switch {
	case err == nil || fault.Merge(err) != nil:
		return err
	case database.Code(err) == database.Cancelled:
		return fault.New(fault.Conflict, "The work was too slow: the database stopped one of its statements at its time limit (statement_timeout), or someone cancelled it.")
	case database.Code(err) == database.LockNotAvailable:
		return fault.New(fault.Conflict, "The work needed a lock that another transaction holds, and is written not to wait for it.")
	}
	return Find(lent, err).Or(err)
}

// Or returns the violation in words for staff, or err if v is nil.
func (v *Violation) Or(err error) error {
	if v == nil {
		return err
	}
	return fault.New(fault.Invalid, "%s", v.words())
}

func (v *Violation) words() string {
	labels := make([]string, len(v.Columns))
	for i, column := range v.Columns {
		labels[i] = "“" + forms.Humanize(column) + "”"
	}
	fields := strings.Join(labels, " and ")
	value, of, to := "A new value", "", ""
	if fields != "" {
		value, of, to = "The new value of "+fields, " of "+fields, " to "+fields
	}
	rule, against := "a rule of the database", ""
	if v.Rule != "" {
		rule = "the database's rule “" + v.Rule + "”"
		against = ", against " + rule
	}
	switch {
	case v.Referrer != "":
		return "Records in the table “" + v.Referrer + "” refer to what would be deleted or changed" + against + "."
	case v.Code == NotNull && fields != "":
		return fields + " cannot be empty."
	case v.Code == NotNull:
		return "A value that is required cannot be empty."
	case v.Code == Unique:
		return "Another record already has the new value" + of + against + "."
	case v.Code == ForeignKey:
		return "The change" + to + " would refer to a record that does not exist" + against + "."
	case v.Code == TooLong:
		return value + " is too long for its column."
	case v.Code == TooLarge:
		return value + " is too large for its column."
	case strings.HasPrefix(v.Code, "22"):
		return value + " is not one that its column can hold."
	}
	return "The change" + to + " is against " + rule + "."
}
