// Package constraint finds which of the database's constraints a write has violated, and at which
// columns, and says so to staff. It does not depend on the language of the server's messages.
package constraint

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
)

// The SQLSTATEs with which PostgreSQL refuses a write.
const (
	TooLong    = "22001"
	TooLarge   = "22003"
	Restrict   = "23001"
	NotNull    = "23502"
	ForeignKey = "23503"
	Unique     = "23505"
	Check      = "23514"
	Exclusion  = "23P01"
)

// The classes that those SQLSTATEs begin with.
const (
	dataException      = "22"
	integrityViolation = "23"
)

// Violation is why PostgreSQL refused a write. It holds no value, so that like failures can be counted together, a masked column
// stays masked, and nothing is told of another tenant's record.
type Violation struct {
	// Code is the SQLSTATE.
	Code string
	// Constraint is the constraint's name, if it has one.
	Constraint string
	// Columns are those at fault, as far as they are known.
	Columns []string
	// ReferringTable names the table whose rows refer to a record, and so keep it from being deleted or changed.
	ReferringTable string
}

// Find returns the violation that err stands for, or nil. workDB is the handle that the write went through, which may
// remember the statement.
func Find(workDB *gorm.DB, err error) *Violation {
	failed := database.LastFailedStatement(workDB)
	if isTranslated(err) && failed.Err != nil {
		err = failed.Err
	}
	if failed.Err == nil || !errors.Is(err, failed.Err) {
		return FindForWrite(workDB, err, Write{})
	}
	return FindForWrite(workDB, err, parseWrite(failed.SQL, failed.Args))
}

// isTranslated recognises what a host's handle with TranslateError makes of PostgreSQL's errors.
func isTranslated(err error) bool {
	return errors.Is(err, gorm.ErrDuplicatedKey) || errors.Is(err, gorm.ErrForeignKeyViolated) || errors.Is(err, gorm.ErrCheckConstraintViolated)
}

// pgxOverflow matches how pgx refuses an integer before PostgreSQL has seen it. That error has no type or code, and is
// never translated.
var pgxOverflow = regexp.MustCompile(`(greater than maximum|less than minimum) value for int\d`)

// FindForWrite is Find for a caller that knows what the statement wrote.
func FindForWrite(db *gorm.DB, err error, write Write) *Violation {
	pgErr := asPgError(err)
	if pgErr == nil || !isViolation(pgErr.Code, write) {
		return nil
	}
	// The columns are a help, and not worth a long wait or an error of their own.
	ctx, cancel := context.WithTimeout(db.Statement.Context, 2*time.Second)
	defer cancel()
	outside := database.OutsideTx(db).WithContext(ctx)
	v := &Violation{Code: pgErr.Code, Constraint: pgErr.ConstraintName}
	switch {
	case isReferredTo(pgErr, write):
		v.ReferringTable = pgErr.TableName
	case pgErr.ColumnName != "":
		v.Columns = []string{pgErr.ColumnName}
	case pgErr.TableName != "":
		v.Columns = constraintColumns(outside, pgErr)
	default:
		v.Columns = write.columnsRefusedByType(outside, pgErr)
	}
	return v
}

// asPgError returns PostgreSQL's error in err, or nil. An integer that pgx would not send gets the code that PostgreSQL would have given.
func asPgError(err error) *pgconn.PgError {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr
	}
	if err != nil && pgxOverflow.MatchString(err.Error()) {
		return &pgconn.PgError{Code: TooLarge}
	}
	return nil
}

// isViolation reports whether an SQLSTATE says that a constraint, or a column's type, has refused a write.
func isViolation(code string, write Write) bool {
	const divisionByZero = "22012"
	if strings.HasPrefix(code, dataException) {
		// A bad value outside a write is a fault of the code.
		return code != divisionByZero && len(write.Values) > 0
	}
	return strings.HasPrefix(code, integrityViolation)
}

// isReferredTo reports whether the write was refused because other rows refer to its row,
// as opposed to its row referring to one that is missing.
func isReferredTo(pgErr *pgconn.PgError, write Write) bool {
	switch pgErr.Code {
	case Restrict:
		return true
	case ForeignKey:
		return write.Deletes || namesReferredTable(pgErr)
	case NotNull: // from ON DELETE SET NULL
		return write.Deletes
	}
	return false
}

var quotationMark = regexp.MustCompile(`["«»“”„]`)

// namesReferredTable tells the two sides of a foreign key apart, which have the same code and fields. In every language
// the message quotes the referring table and the constraint, and it quotes a third name only if the referred row was written.
func namesReferredTable(pgErr *pgconn.PgError) bool {
	const marksAroundTwoNames = 4
	marks := func(text string) int { return len(quotationMark.FindAllString(text, -1)) }
	return marks(pgErr.Message)-marks(pgErr.TableName)-marks(pgErr.ConstraintName) > marksAroundTwoNames
}

// keyColumns finds the columns in a detail such as "Key (tenant_id, lower(sku))=(1, a) already exists", in any language.
var keyColumns = regexp.MustCompile(`\((.*?)\)=\(`)

// constraintColumns returns the columns of the violated constraint. It reads the error's detail too, since a unique index
// is not a constraint and may be on expressions.
func constraintColumns(db *gorm.DB, pgErr *pgconn.PgError) (columns []string) {
	var mentioned []string
	if key := keyColumns.FindStringSubmatch(pgErr.Detail); key != nil && pgErr.Code != Check {
		mentioned = strings.FieldsFunc(key[1], func(r rune) bool { return strings.ContainsRune(`(), ":`, r) })
	}
	db.Raw(`
		SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(concat_ws('.', quote_ident(nullif(?, '')), quote_ident(?))) AND attnum > 0
			AND (attname = ANY(?::text[]) OR attnum IN (SELECT unnest(conkey) FROM pg_constraint WHERE conrelid = attrelid AND conname = ?))
		ORDER BY attnum`, pgErr.SchemaName, pgErr.TableName, records.ArrayLiteral(mentioned), pgErr.ConstraintName).Scan(&columns)
	return columns
}
