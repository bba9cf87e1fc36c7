package edit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// isUpdateTime reports whether the column holds the time of a record's last update.
func (c *column) isUpdateTime() bool {
	if c.field != nil {
		return c.field.AutoUpdateTime > 0 && c.field.Updatable && !c.Computed
	}
	return c.Name == "updated_at" && !c.Computed && (c.BaseTypeID == pgtype.TimestamptzOID || c.BaseTypeID == pgtype.TimestampOID)
}

// updateTime returns what GORM would write to an update-time column.
func (c *column) updateTime(now time.Time) any {
	if c.field == nil {
		return now
	}
	return inTimeType(c.field.AutoUpdateTime, now)
}

// Write applies writes to records that db's transaction has locked, in one statement.
func (e *Editor) Write(db *gorm.DB, writes Writes) error {
	if len(writes) == 0 {
		return nil
	}
	if err := e.checkOneRowEach(db, writes); err != nil {
		return err
	}
	statement, args := e.updateStatement(db, writes)
	result, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, statement, args...)
	if err != nil {
		return e.explainViolation(db, writes, err)
	}
	written, err := result.RowsAffected()
	if err != nil {
		return err
	}
	return checkCount(int(written), writes)
}

// checkCount fails unless the statement has written one row for each of the writes.
func checkCount(written int, writes Writes) error {
	switch {
	case written > len(writes):
		return records.ErrSharedKey
	case written < len(writes):
		return errSkipped
	}
	return nil
}

var errSkipped = fault.New(fault.Conflict, "A trigger or a policy of the database skipped the change.")

// updateStatement builds the UPDATE, which also sets the time of the last update. Its first two arguments are the writes
// and their keys.
func (e *Editor) updateStatement(db *gorm.DB, writes Writes) (statement string, args []any) {
	args = []any{writes.json(), records.ArrayLiteral(writes.keys())}
	assigned := map[*column]string{}
	for _, c := range e.writtenColumns(writes) {
		assigned[c] = e.newValue(asText, c) + "::" + c.BaseType
		if !writes.allSet(c.Name) {
			assigned[c] = e.newOrOld(c, assigned[c])
		}
	}
	var assignments []string
	for _, c := range e.columns {
		if c.isUpdateTime() {
			args = append(args, e.encode(c, c.updateTime(db.NowFunc())).text)
			assigned[c] = fmt.Sprintf("CASE WHEN %s IS NULL THEN $%d::text ELSE %s END::%s", e.newValue(asJSON, c), len(args), e.newValue(asText, c), c.BaseType)
		}
		if value, ok := assigned[c]; ok {
			assignments = append(assignments, quote(c.Name)+" = "+value)
		}
	}
	return fmt.Sprintf("UPDATE %s AS %s SET %s FROM %s WHERE %s", e.name, e.alias, strings.Join(assignments, ", "), writesFromItem("$1"), e.isTargetSQL("$2")), args
}

// WriteRecorded is Write that also returns what has changed, by key. Both sides are
// read from the table, so they are what it held and not what the model makes of that.
func (e *Editor) WriteRecorded(db *gorm.DB, writes Writes) (map[string]records.Change, error) {
	if len(writes) == 0 {
		return nil, nil
	}
	if err := e.checkOneRowEach(db, writes); err != nil {
		return nil, err
	}
	columns := e.writtenColumns(writes)
	selected := []string{e.keyText}
	for _, c := range slices.Concat(columns, e.identityColumns()) {
		selected = append(selected, e.qualified(c)+"::text")
	}
	statement, args := e.updateStatement(db, writes)
	oldRows, err := e.readExactly(db, selected, args[0], args[1])
	if err != nil {
		return nil, err
	}
	newRows, err := queryTexts(db, len(selected), statement+" RETURNING "+strings.Join(selected, ", "), args...)
	if err != nil {
		return nil, e.explainViolation(db, writes, err)
	}
	if err := checkCount(len(newRows), writes); err != nil {
		return nil, err
	}
	// A view may work its key out of what has changed.
	if slices.ContainsFunc(newRows, func(row []*string) bool { return row[0] == nil || writes[*row[0]] == nil }) {
		return nil, errKeyChanged
	}
	// RETURNING does not see what a trigger does afterwards.
	if e.info.MayHaveTriggers || e.info.StandardIntervals {
		newRows, err = e.readExactly(db, selected, args[0], args[1])
		if err != nil {
			return nil, err
		}
	}
	return e.changesBetween(oldRows, newRows, columns, writes), nil
}

// changesBetween compares rows from before and after the writes. Each row holds its key, then columns, then identityColumns.
// It leaves out what a record's own write did not set, and the records in which nothing has changed.
func (e *Editor) changesBetween(oldRows, newRows [][]*string, columns []*column, writes Writes) map[string]records.Change {
	before := make(map[string][]*string, len(oldRows))
	for _, row := range oldRows {
		before[*row[0]] = row[1:]
	}
	changes := make(map[string]records.Change, len(newRows))
	for _, row := range newRows {
		change := records.Change{Key: *row[0], Before: records.Values{}, After: records.Values{}}
		for i, c := range columns {
			was, is := before[change.Key][i], row[i+1]
			_, meant := writes[change.Key][c.Name]
			if meant && !c.isUpdateTime() && !sameText(was, is) {
				change.Before[c.Name], change.After[c.Name] = was, is
			}
		}
		if len(change.After) > 0 {
			e.addRowIdentity(change, row[1+len(columns):])
			changes[change.Key] = change
		}
	}
	return changes
}

// readExactly reads the targeted rows as text that means the same under any setting. Only intervals are not given a setting
// for the whole session, because a model may read one as a string. All of their styles but one are unambiguous.
func (e *Editor) readExactly(db *gorm.DB, selected []string, writes, keys any) ([][]*string, error) {
	// The writes are large, and needed only to tell rows with one key apart.
	if e.info.UniqueKey {
		writes = "{}"
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS %s, %s WHERE %s", strings.Join(selected, ", "), e.name, e.alias, writesFromItem("$1"), e.isTargetSQL("$2"))
	if !e.info.StandardIntervals {
		return queryTexts(db, len(selected), query, writes, keys)
	}
	if err := db.Exec("SET LOCAL IntervalStyle = postgres").Error; err != nil {
		return nil, err
	}
	rows, err := queryTexts(db, len(selected), query, writes, keys)
	if err != nil {
		return nil, err
	}
	return rows, db.Exec("SET LOCAL IntervalStyle = sql_standard").Error
}

func sameText(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

// explainViolation turns a constraint's refusal of one record's write into a fault for staff. With several writes it
// returns err as it is, since it is not known whose it is.
func (e *Editor) explainViolation(db *gorm.DB, writes Writes, err error) error {
	if err == nil || len(writes) > 1 {
		return err
	}
	write := constraint.Write{Table: e.name}
	for _, values := range writes {
		for _, name := range Columns(values) {
			write.Values = append(write.Values, constraint.Value{Column: name, Text: values[name]})
		}
	}
	return constraint.FindForWrite(db, err, write).Or(err)
}
