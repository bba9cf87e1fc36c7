package journal

import (
	"database/sql"
	"fmt"
	"strings"

	"gorm.io/gorm"
)

// These go round GORM, which would take a ? or an @ in a table's or a column's name for a placeholder.

func exec(db *gorm.DB, statement string, args ...any) error {
	_, err := db.Statement.ConnPool.ExecContext(db.Statement.Context, statement, args...)
	return err
}

func queryRow(db *gorm.DB, query string, args ...any) *sql.Row {
	return db.Statement.ConnPool.QueryRowContext(db.Statement.Context, query, args...)
}

// eachRow scans each row of a query into the same variables, and calls visit.
func eachRow(db *gorm.DB, query string, args, into []any, visit func() error) error {
	rows, err := db.Statement.ConnPool.QueryContext(db.Statement.Context, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// arguments gathers the arguments of one statement.
type arguments []any

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// unnest returns a FROM item named v, with a row for each of rows. Its columns are text, and are named c0, c1 and so on.
func (a *arguments) unnest(rows [][]string) string {
	var arrays, names []string
	for column := range rows[0] {
		var array strings.Builder
		separator := "{"
		for _, row := range rows {
			array.WriteString(separator)
			separator = ","
			if row[column] == null {
				array.WriteString("NULL")
				continue
			}
			array.WriteByte('"')
			_, _ = arrayEscaper.WriteString(&array, row[column]) // A Builder does not fail.
			array.WriteByte('"')
		}
		*a = append(*a, array.String()+"}")
		arrays = append(arrays, fmt.Sprintf("$%d::text[]", len(*a)))
		names = append(names, fmt.Sprint("c", column))
	}
	return fmt.Sprintf("unnest(%s) AS v(%s)", strings.Join(arrays, ", "), strings.Join(names, ", "))
}

// given is the nth column of the FROM item of unnest, as the type of one of the table's columns.
func (t *table) given(nth, column int) string {
	return fmt.Sprintf("v.c%d::%s", nth, t.traits[column].CastType)
}

// equalsGiven is the condition that some columns of the table, named t, hold the first columns of v.
func (t *table) equalsGiven(columns []int) string {
	equalities := make([]string, len(columns))
	for nth, column := range columns {
		equalities[nth] = "t." + quoteName(t.Columns[column].Name) + " = " + t.given(nth, column)
	}
	return strings.Join(equalities, " AND ")
}
