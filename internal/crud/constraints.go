package crud

import (
	"errors"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/fault"
)

// Write is what has been tried on a record.
type Write int

// The writes.
const (
	Saving Write = iota
	Deleting
)

const (
	notNull    = "23502"
	foreignKey = "23503"
	unique     = "23505"
)

// keyColumns finds the columns in a detail such as "Key (tenant_id, lower(sku))=(1, a) already exists", in any language.
var keyColumns = regexp.MustCompile(`\((.*?)\)=\(`)

// Settle checks the deferred constraints after a write, and puts any violation into words for staff.
// Those never quote the database, which may name another tenant's record.
func (w Writer) Settle(err error, record any, write Write) error {
	if err == nil {
		err = w.Own.Exec("SET CONSTRAINTS ALL IMMEDIATE").Error
	}
	violation, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		// A host's handle may have TranslateError set.
		if violation = translated(err); violation == nil {
			return err
		}
	}
	resource, problem := w.View.Resource, "is not a value that the database takes"
	switch code := violation.Code; {
	case write == Deleting && (code == foreignKey || code == "23001" || code == notNull):
		return fault.New(fault.Invalid, "%s cannot be deleted while other records refer to it, so nothing was deleted.", resource.Title(record))
	case write == Deleting:
		return err
	case code == unique:
		problem = "is already in use"
	case code == foreignKey:
		problem = "refers to a record that does not exist"
	case code == notNull:
		problem = "is required"
	case code == "22001":
		problem = "is longer than its column holds"
	case code == "22003":
		problem = "is larger than its column holds"
	case !strings.HasPrefix(code, "22") && !strings.HasPrefix(code, "23"):
		return err
	}
	fields := map[string]string{}
	for _, name := range columnsOf(violation) {
		if w.Form.Field(name) != nil {
			fields[name] = problem
		}
	}
	switch {
	case len(fields) > 0:
		return &fault.Error{Code: fault.Invalid, Fields: fields}
	case violation.Code == notNull:
		return err // The form lacks a column that the table needs, which is for the developer to mend.
	case violation.ConstraintName != "":
		problem += " (" + violation.ConstraintName + ")"
	}
	return fault.New(fault.Invalid, "The %s was not saved: one of its values %s.", resource.Noun, problem)
}

// overflow is how pgx refuses an integer before PostgreSQL has seen it. Its error has no type.
var overflow = regexp.MustCompile(`(greater than maximum|less than minimum) value for int\d`)

func translated(err error) *pgconn.PgError {
	if err != nil && overflow.MatchString(err.Error()) {
		return &pgconn.PgError{Code: "22003"}
	}
	for known, code := range map[error]string{gorm.ErrDuplicatedKey: unique, gorm.ErrForeignKeyViolated: foreignKey, gorm.ErrCheckConstraintViolated: "23514"} {
		if errors.Is(err, known) {
			return &pgconn.PgError{Code: code}
		}
	}
	return nil
}

func columnsOf(violation *pgconn.PgError) []string {
	if key := keyColumns.FindStringSubmatch(violation.Detail); key != nil && (violation.Code == unique || violation.Code == foreignKey) {
		return strings.FieldsFunc(key[1], func(r rune) bool { return strings.ContainsRune(`(), ":`, r) })
	}
	// PostgreSQL names a check on one column after it.
	checked, _ := strings.CutSuffix(strings.TrimPrefix(violation.ConstraintName, violation.TableName+"_"), "_check")
	return []string{violation.ColumnName, checked}
}
