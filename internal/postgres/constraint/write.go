package constraint

import (
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// PostgreSQL does not say at which column a value is too long or outside its domain, so the statement has to.

// Write is what a statement tried to do.
type Write struct {
	// Table is a name in SQL.
	Table   string
	Deletes bool
	Values  []Value
}

// Value is what a write gives a column. Text is nil for NULL.
type Value struct {
	Column string
	Text   *string
	// InSQL is set for an expression, whose result is not known.
	InSQL bool
}

const namePattern = `(?:"[^"]+"|\w+)`

var (
	statementStart = regexp.MustCompile(`(?i)\b(UPDATE|INSERT\s+INTO|DELETE\s+FROM)\s+(?:ONLY\s+)?(` + namePattern + `(?:\.` + namePattern + `)?)`)
	assignment     = regexp.MustCompile(`(?i)(?:\bSET\s|,)\s*(` + namePattern + `)\s*=`)
	bracketed      = regexp.MustCompile(`\(([^()]*)\)`)
	loneParameter  = regexp.MustCompile(`(?i)^\s*\$(\d+)\s*(?:,|$|WHERE\b|FROM\b|RETURNING\b)`)
)

// parseWrite understands the statements that GORM makes, and plain ones like them. Of others it finds less.
func parseWrite(sql string, args []any) Write {
	start := statementStart.FindStringSubmatchIndex(sql)
	if start == nil {
		return Write{}
	}
	verb, rest := strings.ToUpper(sql[start[2]:start[3]]), sql[start[1]:]
	write := Write{Table: sql[start[4]:start[5]], Deletes: strings.HasPrefix(verb, "DELETE")}
	if lists := bracketed.FindAllStringSubmatch(rest, -1); strings.HasPrefix(verb, "INSERT") && len(lists) > 0 {
		columns := strings.Split(lists[0][1], ",")
		for _, list := range lists[1:] {
			if given := strings.Split(list[1], ","); len(given) == len(columns) {
				for i, column := range columns {
					write.Values = append(write.Values, valueOf(column, given[i], args))
				}
			}
		}
		if len(write.Values) == 0 {
			for _, column := range columns {
				write.Values = append(write.Values, valueOf(column, "", nil))
			}
		}
	}
	for _, at := range assignment.FindAllStringSubmatchIndex(rest, -1) {
		write.Values = append(write.Values, valueOf(rest[at[2]:at[3]], rest[at[1]:], args))
	}
	return write
}

// valueOf reads what sql, from its start, gives a column.
func valueOf(column, sql string, args []any) Value {
	column = strings.TrimSpace(column)
	if !strings.HasPrefix(column, `"`) {
		column = strings.ToLower(column)
	}
	value := Value{Column: strings.Trim(column, `"`), InSQL: true}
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
	value.InSQL = err != nil
	return value
}

// unfit finds the column whose type refuses its value, by asking each type. Among expressions it goes by the type that the refusal names.
func (w Write) unfit(db *gorm.DB, refusal *pgconn.PgError) []string {
	var columns []struct{ Name, Type string }
	db.Raw("SELECT attname AS name, format_type(atttypid, atttypmod) AS type FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 ORDER BY attnum",
		w.Table).Scan(&columns)
	var expressions, named []string
	for _, column := range columns {
		for _, value := range w.Values {
			switch {
			case value.Column != column.Name || column.Type == "text":
			case value.InSQL:
				expressions = append(expressions, column.Name)
				if strings.Contains(refusal.Message, column.Type) {
					named = append(named, column.Name)
				}
			case database.Code(store(db, value.Text, column.Type)) == refusal.Code:
				return []string{column.Name}
			}
		}
	}
	// Otherwise it may be a trigger's write that was refused.
	if expressions = slices.Compact(expressions); len(expressions) == 1 && refusal.Code == TooLarge && refusal.Where == "" {
		return expressions
	}
	return slices.Compact(named)
}

// store fails as storing text in a column of the type would. A cast would cut it short.
func store(db *gorm.DB, text *string, columnType string) error {
	_, err := db.Statement.ConnPool.ExecContext(db.Statement.Context,
		"SELECT value::text FROM json_to_record(json_build_object('value', $1::text)) AS stored(value "+columnType+")", text)
	return err
}
