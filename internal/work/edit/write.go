package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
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
	if err := s.checkOneRowEach(db, writes); err != nil {
		return err
	}
	statement, args := s.update(db, writes)
	result, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, statement, args...)
	if err != nil {
		return s.explain(db, writes, err)
	}
	written, err := result.RowsAffected()
	return cmp.Or(err, checkCount(int(written), writes))
}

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
	return fmt.Sprintf("UPDATE %s AS %s SET %s FROM %s WHERE %s", s.name, s.alias, strings.Join(assignments, ", "), given("$1"), s.targeted("$2")), args
}

// WriteRecorded is Write that also returns what has changed, by key. Both sides are
// read from the table, so they are what it held and not what the model makes of that.
func (s *Shape) WriteRecorded(db *gorm.DB, writes Writes) (map[string]records.Change, error) {
	if len(writes) == 0 {
		return nil, nil
	}
	if err := s.checkOneRowEach(db, writes); err != nil {
		return nil, err
	}
	columns := s.written(writes)
	selected := []string{s.of(s.key) + "::text"}
	for _, c := range slices.Concat(columns, s.rowColumns()) {
		selected = append(selected, s.of(c)+"::text")
	}
	statement, args := s.update(db, writes)
	oldRows, err := s.readExactly(db, selected, args[0], args[1])
	if err != nil {
		return nil, err
	}
	newRows, err := queryTexts(db, len(selected), statement+" RETURNING "+strings.Join(selected, ", "), args...)
	if err != nil {
		return nil, s.explain(db, writes, err)
	}
	if err := checkCount(len(newRows), writes); err != nil {
		return nil, err
	}
	// A view may work its key out of what has changed.
	if slices.ContainsFunc(newRows, func(row []*string) bool { return row[0] == nil || writes[*row[0]] == nil }) {
		return nil, errKeyChanged
	}
	// RETURNING does not see what a trigger does afterwards.
	if s.facts.Triggered || s.facts.StandardIntervals {
		newRows, err = s.readExactly(db, selected, args[0], args[1])
	}
	if err != nil {
		return nil, err
	}
	before := make(map[string][]*string, len(oldRows))
	for _, row := range oldRows {
		before[*row[0]] = row[1:]
	}
	changes := make(map[string]records.Change, len(newRows))
	for _, row := range newRows {
		change := records.Change{Key: *row[0], Before: records.Values{}, After: records.Values{}}
		for i, c := range columns {
			was, is := before[change.Key][i], row[i+1]
			if _, meant := writes[change.Key][c.Name]; meant && !c.isStamp() && !sameText(was, is) {
				change.Before[c.Name], change.After[c.Name] = was, is
			}
		}
		if len(change.After) > 0 {
			s.noteRow(change, row[1+len(columns):])
			changes[change.Key] = change
		}
	}
	return changes, nil
}

// readExactly reads the targeted rows as text that means the same under any setting. Only intervals are not pinned
// for the whole session, because a model may read one as a string. All of their styles but one are unambiguous.
func (s *Shape) readExactly(db *gorm.DB, selected []string, writes, keys any) ([][]*string, error) {
	// The writes are large, and needed only to tell rows with one key apart.
	if s.facts.UniqueKey {
		writes = "{}"
	}
	query := fmt.Sprintf("SELECT %s FROM %s AS %s, %s WHERE %s", strings.Join(selected, ", "), s.name, s.alias, given("$1"), s.targeted("$2"))
	if !s.facts.StandardIntervals {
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

// explain puts the database's refusal of one record's write into words. Of several, it is not known whose it is.
func (s *Shape) explain(db *gorm.DB, writes Writes, err error) error {
	if err == nil || len(writes) > 1 {
		return err
	}
	write := constraint.Write{Table: s.name}
	for _, values := range writes {
		for _, name := range Columns(values) {
			write.Values = append(write.Values, constraint.Value{Column: name, Text: values[name]})
		}
	}
	return constraint.FindIn(db, err, write).Or(err)
}
