// Package constraint finds which of the database's rules a write has broken, and at which columns.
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

// The SQLSTATEs of the rules that a write can break.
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

// Violation is a broken rule. It holds no value, so failures group, a masked column
// stays masked, and nothing is told of another tenant's record.
type Violation struct {
	Code string
	// Rule is the constraint's name, if it has one.
	Rule string
	// Columns are those at fault, as far as they are known.
	Columns []string
	// Referrer is set if the rows of that table keep a record from going.
	Referrer string
}

// Find returns the violation that err stands for, or nil. lent is the handle that the write went through.
func Find(lent *gorm.DB, err error) *Violation {
	rejection := database.LastRejection(lent)
	if isTranslated(err) && rejection.Err != nil {
		err = rejection.Err
	}
	if rejection.Err == nil || !errors.Is(err, rejection.Err) {
		return FindIn(lent, err, Write{})
	}
	return FindIn(lent, err, parseWrite(rejection.SQL, rejection.Args))
}

// isTranslated recognises what a host's handle with TranslateError makes of PostgreSQL's errors.
func isTranslated(err error) bool {
	return errors.Is(err, gorm.ErrDuplicatedKey) || errors.Is(err, gorm.ErrForeignKeyViolated) || errors.Is(err, gorm.ErrCheckConstraintViolated)
}

// overflow is how pgx refuses an integer before PostgreSQL has seen it. Its error has no type.
var overflow = regexp.MustCompile(`(greater than maximum|less than minimum) value for int\d`)

// FindIn is Find for a write that is known.
func FindIn(db *gorm.DB, err error, write Write) *Violation {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok && err != nil && overflow.MatchString(err.Error()) {
		refusal, ok = &pgconn.PgError{Code: TooLarge}, true
	}
	const divisionByZero = "22012"
	// A bad value outside a write is a fault of the code, and no rule.
	badValue := ok && strings.HasPrefix(refusal.Code, "22") && refusal.Code != divisionByZero && len(write.Values) > 0
	if !badValue && (!ok || !strings.HasPrefix(refusal.Code, "23")) {
		return nil
	}
	// The columns are a help, and not worth a long wait or an error of their own.
	ctx, cancel := context.WithTimeout(db.Statement.Context, 2*time.Second)
	defer cancel()
	aside := database.Aside(db).WithContext(ctx)
	v := &Violation{Code: refusal.Code, Rule: refusal.ConstraintName}
	switch {
	case isReferredTo(refusal, write):
		v.Referrer = refusal.TableName
	case refusal.ColumnName != "":
		v.Columns = []string{refusal.ColumnName}
	case refusal.TableName != "":
		v.Columns = columnsOfRule(aside, refusal)
	default:
		v.Columns = write.unfit(aside, refusal)
	}
	return v
}

// isReferredTo tells the two sides of a foreign key apart. A deferred one has only its message to go by.
func isReferredTo(refusal *pgconn.PgError, write Write) bool {
	switch refusal.Code {
	case Restrict:
		return true
	case ForeignKey:
		return write.Deletes || strings.HasPrefix(refusal.Message, "update or delete")
	}
	return refusal.Code == NotNull && write.Deletes
}

// keyColumns finds the columns in a detail such as "Key (tenant_id, lower(sku))=(1, a) already exists", in any language.
var keyColumns = regexp.MustCompile(`\((.*?)\)=\(`)

// columnsOfRule reads the detail too, since a unique index is not a constraint and may be on expressions.
func columnsOfRule(db *gorm.DB, refusal *pgconn.PgError) (columns []string) {
	var mentioned []string
	if key := keyColumns.FindStringSubmatch(refusal.Detail); key != nil && refusal.Code != Check {
		mentioned = strings.FieldsFunc(key[1], func(r rune) bool { return strings.ContainsRune(`(), ":`, r) })
	}
	db.Raw(`
		SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(concat_ws('.', quote_ident(nullif(?, '')), quote_ident(?))) AND attnum > 0
			AND (attname = ANY(?::text[]) OR attnum IN (SELECT unnest(conkey) FROM pg_constraint WHERE conrelid = attrelid AND conname = ?))
		ORDER BY attnum`, refusal.SchemaName, refusal.TableName, records.ArrayLiteral(mentioned), refusal.ConstraintName).Scan(&columns)
	return columns
}
