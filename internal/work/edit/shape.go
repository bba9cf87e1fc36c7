// Package edit finds what a function has changed in a record, writes the changes
// of many records in one statement, and reads records as they would be after one.
// Values travel as PostgreSQL's own text, which is exact for every type.
package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Writes holds the new values of some records, by key.
type Writes map[string]records.Values

func (w Writes) keys() []string { return slices.Collect(maps.Keys(w)) }

func (w Writes) allSet(name string) bool {
	for _, values := range w {
		if _, set := values[name]; !set {
			return false
		}
	}
	return true
}

// Shape is a model's table as PostgreSQL has it. It is not safe for concurrent use.
type Shape struct {
	table *records.Table
	// name and alias are quoted.
	name, alias string
	columns     []*column
	key         *column
	// fields are the model's. One that the table lacks has a column with no Base.
	fields []*column
	types  *pgtype.Map
	facts  *records.Facts
	// db is for asking about hooks.
	db *gorm.DB
}

type column struct {
	records.ColumnFacts

	field *schema.Field
	// inSQL is set for a field that GORM writes as an expression.
	flat, inSQL bool
}

func quote(name string) string { return pgx.Identifier{name}.Sanitize() }

// Inspect reads the shape of a model's table.
func Inspect(db *gorm.DB, table *records.Table) (*Shape, error) {
	facts, err := table.Inspect(db)
	if err != nil {
		return nil, err
	}
	s := &Shape{table: table, name: table.QuotedName(db), alias: quote(table.KeyColumn().Table), types: pgtype.NewMap(), facts: facts, db: db}
	for _, c := range facts.Columns {
		s.columns = append(s.columns, &column{ColumnFacts: c})
	}
	for _, field := range table.Fields() {
		c := s.column(field.DBName)
		if c == nil {
			c = &column{ColumnFacts: records.ColumnFacts{Name: field.DBName}}
		}
		c.field, c.flat, c.inSQL, s.fields = field, isFlat(field), implements[gorm.Valuer](field), append(s.fields, c)
	}
	if s.key = s.column(table.KeyName()); s.key == nil {
		return nil, fmt.Errorf("the table %s has no column %s", s.name, table.KeyName())
	}
	return s, nil
}

func (s *Shape) column(name string) *column {
	if i := slices.IndexFunc(s.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

// written lists the table's columns that any of the writes sets.
func (s *Shape) written(writes Writes) []*column {
	named := map[string]bool{}
	for _, values := range writes {
		for name := range values {
			named[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.columns), func(c *column) bool { return !named[c.Name] })
}

// Every statement takes its writes as one jsonb object and looks each row up in
// it. A join would leave the planner free to choose a plan that is quadratic.

func (s *Shape) of(c *column) string { return s.alias + "." + quote(c.Name) }

// given is the FROM item that holds the writes.
func given(parameter string) string {
	return "(SELECT " + parameter + "::jsonb) AS rundesk_given(writes)"
}

// lookUp is a row's new value of a column: with "->" NULL only if it has none, with "->>" as text.
func (s *Shape) lookUp(operator string, c *column) string { return s.lookUpName(operator, c.Name) }

func (s *Shape) lookUpName(operator, name string) string {
	return fmt.Sprintf("(rundesk_given.writes -> %s::text %s '%s')", s.of(s.key), operator, strings.ReplaceAll(name, "'", "''"))
}

func (s *Shape) newOrOld(c *column, newValue string) string {
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s ELSE %s END", s.lookUp("->", c), s.of(c), newValue)
}

func (s *Shape) keyIn(parameter string) string {
	return fmt.Sprintf("%s = ANY(%s::%s[])", s.of(s.key), parameter, s.key.Base)
}

// queryTexts reads rows of text. It goes past GORM, which would take a ? or an @ in a table's own rules for a parameter.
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
