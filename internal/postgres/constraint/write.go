package constraint

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// PostgreSQL does not say at which column a value is too long or outside its domain, so the statement has to.

// Write is what a statement tried to do.
type Write struct {
	// Table is the table's name as SQL, quoted if need be.
	Table   string
	Deletes bool
	Values  []Value
}

// Value is what a write gives a column. Text is nil for NULL.
type Value struct {
	Column string
	Text   *string
	// IsExpression is set if the value is worked out in SQL, so that it is not known.
	IsExpression bool
}

const namePattern = `(?:"[^"]+"|\w+)`

var (
	statementStart = regexp.MustCompile(`(?i)\b(UPDATE|INSERT\s+INTO|DELETE\s+FROM)\s+(?:ONLY\s+)?(` + namePattern + `(?:\.` + namePattern + `)?)`)
	assignment     = regexp.MustCompile(`(?i)(?:\bSET\s|,)\s*(` + namePattern + `)\s*=`)
	bracketed      = regexp.MustCompile(`\(([^()]*)\)`)
	loneParameter  = regexp.MustCompile(`(?i)^\s*\$(\d+)\s*(?:,|$|WHERE\b|FROM\b|RETURNING\b)`)
)

// parseWrite reads an INSERT, UPDATE or DELETE. It understands those that GORM makes, and plain ones like them. Of others
// it finds less.
func parseWrite(sql string, args []any) Write {
	start := statementStart.FindStringSubmatchIndex(sql)
	if start == nil {
		return Write{}
	}
	verb := strings.ToUpper(sql[start[2]:start[3]])
	rest := sql[start[1]:]
	write := Write{Table: sql[start[4]:start[5]], Deletes: strings.HasPrefix(verb, "DELETE")}
	if strings.HasPrefix(verb, "INSERT") {
		write.Values = insertedValues(rest, args)
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(rest, -1) {
		write.Values = append(write.Values, valueOf(rest[at[2]:at[3]], rest[at[1]:], args))
	}
	return write
}

// insertedValues reads what follows the table's name in an INSERT: a list of columns, then a list of values for each row.
func insertedValues(sql string, args []any) (values []Value) {
	lists := bracketed.FindAllStringSubmatch(sql, -1)
	if len(lists) == 0 {
		return nil
	}
	columns := strings.Split(lists[0][1], ",")
	for _, list := range lists[1:] {
		row := strings.Split(list[1], ",")
		if len(row) != len(columns) {
			continue
		}
		for i, column := range columns {
			values = append(values, valueOf(column, row[i], args))
		}
	}
	// As in INSERT … SELECT, where only the columns are known.
	if len(values) == 0 {
		for _, column := range columns {
			values = append(values, valueOf(column, "", nil))
		}
	}
	return values
}

// valueOf returns the value that the expression at the start of sql gives a column. It is known only if that is a lone parameter.
func valueOf(column, sql string, args []any) Value {
	column = strings.TrimSpace(column)
	if !strings.HasPrefix(column, `"`) {
		column = strings.ToLower(column)
	}
	value := Value{Column: strings.Trim(column, `"`), IsExpression: true}
	parameter := loneParameter.FindStringSubmatch(sql)
	if parameter == nil {
		return value
	}
	number, _ := strconv.Atoi(parameter[1]) // Out of range, it is no argument's.
	if number < 1 || number > len(args) {
		return value
	}
	converted, err := driver.DefaultParameterConverter.ConvertValue(args[number-1])
	switch given := converted.(type) {
	case nil:
	case time.Time:
		value.Text = new(given.Format(time.RFC3339Nano))
	case []byte:
		value.Text = new(string(given))
	default:
		value.Text = new(fmt.Sprint(given))
	}
	value.IsExpression = err != nil
	return value
}
