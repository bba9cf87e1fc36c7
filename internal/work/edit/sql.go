package edit

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
)

// Every statement takes its writes as one jsonb object and looks each row up in
// it. A join would leave the planner free to choose a plan that is quadratic.

// The operators that look a new value up.
const (
	// asJSON gives NULL only if the write does not set the column.
	asJSON = "->"
	// asText gives the value, which may be NULL.
	asText = "->>"
)

func quote(name string) string { return withoutPlaceholders(pgx.Identifier{name}.Sanitize()) }

var placeholderEscaper = strings.NewReplacer(`\`, `\\`, "?", `\003F`, "@", `\0040`)

// withoutPlaceholders rewrites a quoted name or string, with Unicode escapes for what GORM would take for a placeholder.
func withoutPlaceholders(quoted string) string {
	if strings.ContainsAny(quoted, "?@") {
		return "U&" + placeholderEscaper.Replace(quoted)
	}
	return quoted
}

// qualified is a column's name in SQL, after the table's alias.
func (e *Editor) qualified(c *column) string { return e.alias + "." + quote(c.Name) }

// writesFromItem is the FROM item that holds the writes, which parameter gives as JSON.
func writesFromItem(parameter string) string {
	return "(SELECT " + parameter + "::jsonb) AS rundesk_given(writes)"
}

// newValue is the SQL for a row's new value of a column. operator is asJSON or asText.
func (e *Editor) newValue(operator string, c *column) string {
	return e.newValueNamed(operator, c.Name)
}

// newValueNamed is newValue for any name in a record's values.
func (e *Editor) newValueNamed(operator, name string) string {
	return fmt.Sprintf("(rundesk_given.writes -> %s %s %s)", e.keyText, operator, withoutPlaceholders("'"+strings.ReplaceAll(name, "'", "''")+"'"))
}

// newOrOld is the SQL for newValue in a row whose write sets the column, and for the old value in any other.
func (e *Editor) newOrOld(c *column, newValue string) string {
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END", e.newValue(asJSON, c), e.qualified(c), newValue)
}

// keyIn is the SQL condition that a row's key is in the array that parameter gives.
func (e *Editor) keyIn(parameter string) string {
	if len(e.key) > 1 {
		return e.table.KeyAmongSQL("unnest("+parameter+"::text[])", e.key)
	}
	return fmt.Sprintf("%s = ANY(%s::%s[])", e.key[0], parameter, e.column(e.table.KeyNames()[0]).BaseType)
}

// queryTexts returns the rows of a query of width text columns. It bypasses GORM, which would take a ? or an @ in a
// table's own constraints for a parameter.
func queryTexts(db *gorm.DB, width int, query string, args ...any) (found [][]*string, err error) {
	rows, err := db.Statement.ConnPool.QueryContext(db.Statement.Context, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	into := make([]any, width)
	for rows.Next() {
		row := make([]*string, width)
		for i := range row {
			into[i] = &row[i]
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}
