// Package edit finds what a function has changed in a record, writes the changes
// of many records in one statement, and reads records as they would be after one.
// Values travel as PostgreSQL's own text, which is exact for every type.
package edit

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Writes holds the new values of some records, by key.
type Writes map[string]records.Values

func (w Writes) keys() []string { return slices.Collect(maps.Keys(w)) }

// allSet reports whether every one of the writes sets a column.
func (w Writes) allSet(name string) bool {
	for _, values := range w {
		if _, set := values[name]; !set {
			return false
		}
	}
	return true
}

// Editor finds, simulates and writes changes to the records of one table, as PostgreSQL has it now. It is not safe for concurrent use.
type Editor struct {
	table *records.Table
	// name and alias are quoted.
	name, alias string
	// columns are the table's.
	columns []*column
	// key is the SQL of each of the key's columns, and keyText that of the key as text.
	key     []string
	keyText string
	// fields are the model's. One that the table lacks has a column with no BaseType.
	fields []*column
	types  *pgtype.Map
	info   *records.TableInfo
	// db is for checking the model's hooks.
	db *gorm.DB
}

// column is a column of the table, a field of the model, or both.
type column struct {
	records.ColumnInfo

	// field is nil if the model has none for the column.
	field *schema.Field
	// shallow caches isShallow.
	shallow bool
	// encodesItself is set if the application's code decides what is stored for the field.
	encodesItself bool
	// gormValuer is set for a field that GORM writes as an SQL expression.
	gormValuer bool
}

// NewEditor reads a table's columns from PostgreSQL, and matches them with its model's fields.
func NewEditor(db *gorm.DB, table *records.Table) (*Editor, error) {
	info, err := table.Inspect(db)
	if err != nil {
		return nil, err
	}
	e := &Editor{table: table, name: table.QuotedName(db), alias: quote(table.Alias()), types: pgtype.NewMap(), info: info, db: db}
	for _, c := range info.Columns {
		e.columns = append(e.columns, &column{ColumnInfo: c})
	}
	for _, field := range table.Fields() {
		c := e.column(field.DBName)
		if c == nil {
			c = &column{ColumnInfo: records.ColumnInfo{Name: field.DBName}}
		}
		c.field = field
		c.shallow = isShallow(field)
		c.encodesItself = field.Serializer != nil || implements[driver.Valuer](field)
		c.gormValuer = implements[gorm.Valuer](field)
		e.fields = append(e.fields, c)
	}
	for _, name := range table.KeyNames() {
		c := e.column(name)
		if c == nil {
			return nil, fmt.Errorf("the table %s has no column %s", e.name, name)
		}
		e.key = append(e.key, e.qualified(c))
	}
	e.keyText = table.KeySQL(e.key)
	return e, nil
}

// column returns the table's column with that name, or nil.
func (e *Editor) column(name string) *column {
	if i := slices.IndexFunc(e.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return e.columns[i]
	}
	return nil
}

// writtenColumns lists the table's columns that any of the writes sets.
func (e *Editor) writtenColumns(writes Writes) []*column {
	named := map[string]bool{}
	for _, values := range writes {
		for name := range values {
			named[name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(e.columns), func(c *column) bool { return !named[c.Name] })
}

// json encodes the writes as the argument for writesFromItem.
func (w Writes) json() string {
	encoded, _ := json.Marshal(w) // Strings always encode.
	return string(encoded)
}
