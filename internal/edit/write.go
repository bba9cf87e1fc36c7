package edit

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/internal/records"
	"github.com/rundesk/rundesk/internal/tables"
)

// isStamp reports whether the column holds the time of a record's last update.
func (c *column) isStamp() bool {
	if c.field != nil {
		return c.field.AutoUpdateTime > 0 && c.field.Updatable && !c.Computed
	}
	return c.Name == "updated_at" && !c.Computed && (c.BaseID == pgtype.TimestamptzOID || c.BaseID == pgtype.TimestampOID)
}

// stamp is what GORM would write to such a column.
func (c *column) stamp(now time.Time) any {
	if c.field == nil {
		return now
	}
	switch c.field.AutoUpdateTime {
	case schema.UnixNanosecond:
		return now.UnixNano()
	case schema.UnixMillisecond:
		return now.UnixMilli()
	case schema.UnixSecond:
		return now.Unix()
	default:
		return now
	}
}

// Write applies writes to records that db's transaction has locked, in one statement.
func (s *Shape) Write(db *gorm.DB, writes Writes) error {
	if len(writes) == 0 {
		return nil
	}
	statement, args := s.update(db, writes)
	result, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, statement, args...)
	if err != nil {
		return err
	}
	written, err := result.RowsAffected()
	if err == nil && written != int64(len(writes)) {
		return errSkipped
	}
	return err
}

var errSkipped = fault.New(fault.Conflict, "A trigger or a policy of the database skipped the change.")

func (s *Shape) update(db *gorm.DB, writes Writes) (statement string, args []any) {
	args = []any{writes.json(), records.ArrayLiteral(writes.keys())}
	assigned := map[*column]string{}
	for _, c := range s.written(writes) {
		if assigned[c] = s.lookUp("->>", c) + "::" + c.Base; !writes.allSet(c.Name) {
			assigned[c] = s.newOrOld(c, assigned[c])
		}
	}
	var assignments []string
	for _, c := range s.columns {
		if c.isStamp() {
			args = append(args, s.encode(c, c.stamp(db.NowFunc())).text)
			assigned[c] = fmt.Sprintf("CASE WHEN %s IS NULL THEN $%d::text ELSE %s END::%s", s.lookUp("->", c), len(args), s.lookUp("->>", c), c.Base)
		}
		if value, ok := assigned[c]; ok {
			assignments = append(assignments, quote(c.Name)+" = "+value)
		}
	}
	return fmt.Sprintf("UPDATE %s AS %s SET %s FROM %s WHERE %s", s.name, s.alias, strings.Join(assignments, ", "), given("$1"), s.keyIn("$2")), args
}

// WriteRecorded is Write that also returns what has changed, by key. Both sides are
// read from the table, so they are what it held and not what the model makes of that.
func (s *Shape) WriteRecorded(db *gorm.DB, writes Writes) (map[string]tables.Change, error) {
	if len(writes) == 0 {
		return nil, nil
	}
	columns := s.written(writes)
	selected := []string{s.of(s.key) + "::text"}
	for _, c := range columns {
		selected = append(selected, s.of(c)+"::text")
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS %s WHERE %s", strings.Join(selected, ", "), s.name, s.alias, s.keyIn("$1"))
	keys := records.ArrayLiteral(writes.keys())
	oldRows, err := queryTexts(db, len(selected), query, keys)
	if err != nil {
		return nil, err
	}
	statement, args := s.update(db, writes)
	newRows, err := queryTexts(db, len(selected), statement+" RETURNING "+strings.Join(selected, ", "), args...)
	if err == nil && len(newRows) != len(writes) {
		err = errSkipped
	}
	// RETURNING does not see what a trigger does afterwards.
	if err == nil && s.triggered {
		newRows, err = queryTexts(db, len(selected), query, keys)
	}
	if err != nil {
		return nil, err
	}
	before := make(map[string][]*string, len(oldRows))
	for _, row := range oldRows {
		before[*row[0]] = row[1:]
	}
	changes := make(map[string]tables.Change, len(newRows))
	for _, row := range newRows {
		change := tables.Change{Key: *row[0], Before: tables.Values{}, After: tables.Values{}}
		for i, c := range columns {
			was, is := before[change.Key][i], row[i+1]
			if _, meant := writes[change.Key][c.Name]; meant && !c.isStamp() && !sameText(was, is) {
				change.Before[c.Name], change.After[c.Name] = was, is
			}
		}
		if len(change.After) > 0 {
			changes[change.Key] = change
		}
	}
	return changes, nil
}

func sameText(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// The SQLSTATEs of the rules that a write can break.
const (
	notNullViolation    = "23502"
	foreignKeyViolation = "23503"
	uniqueViolation     = "23505"
	checkViolation      = "23514"
)

// Explain puts the database's refusal of a write into words for staff. They hold
// no value, so failures group, and a masked column stays masked. Any other error stays as it is.
func Explain(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	invalid := func(format string, args ...any) error { return fault.New(fault.Invalid, format, args...) }
	switch code := refusal.Code; {
	case code == notNullViolation && refusal.ColumnName != "":
		return invalid("“%s” cannot be empty.", forms.Humanize(refusal.ColumnName))
	case code == notNullViolation:
		return invalid("A value that is required cannot be empty.")
	case code == uniqueViolation:
		return invalid("Another record already has the new value, against the database's rule “%s”.", refusal.ConstraintName)
	case code == foreignKeyViolation:
		return invalid("The change would refer to a record that does not exist, against the database's rule “%s”.", refusal.ConstraintName)
	case strings.HasPrefix(code, "23") && refusal.ConstraintName != "":
		return invalid("The change is against the database's rule “%s”.", refusal.ConstraintName)
	case strings.HasPrefix(code, "23"):
		return invalid("The change is against a rule of the database.")
	case code == "22001":
		return invalid("A new value is too long for its column.")
	case code == "22003":
		return invalid("A new value is too large for its column.")
	case strings.HasPrefix(code, "22"):
		return invalid("A new value is not one that its column can hold.")
	}
	return err
}
