// Package records reads an application's tables: keys, scoped queries and pages.
// A record is a pointer to the application's model, with its type erased.
package records

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// Table is an application's GORM model, with its type erased. Keys are passed around as text: see keys.go.
type Table struct {
	schema *schema.Schema
	// alias is the table's name without its schema. Subqueries that stand for the table go by it.
	alias string
	// key holds the fields of the key, in order. It is empty if nothing identifies a record.
	key     []*schema.Field
	columns []clause.Column
	// optional are the columns that GORM is told not to migrate. Only the database can say whether they exist.
	optional   []string
	cachedInfo *atomic.Pointer[TableInfo] // a pointer, so that the copies made by Without share it
}

// Parse makes a Table of a GORM model's type, without the database. Its key is the model's primary fields, if it has any.
func Parse(model reflect.Type, namer schema.Namer) (*Table, error) {
	t, err := ParseKeyless(model, namer)
	if err != nil {
		return nil, err
	}
	t.key = t.schema.PrimaryFields
	for _, field := range t.key {
		if keyKindOf(field) == 0 && !isTime(field) {
			return nil, fmt.Errorf("the key of %s is a %s, and must be an integer, a UUID, a string or a time", model, field.FieldType)
		}
	}
	return t, nil
}

// ParseKeyless is Parse for a model whose fields identify no record, whatever GORM takes for its key.
func ParseKeyless(model reflect.Type, namer schema.Namer) (*Table, error) {
	if model.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the model %s is not a struct", model)
	}
	parsed, err := schema.Parse(reflect.New(model).Interface(), &sync.Map{}, namer)
	if err != nil {
		return nil, fmt.Errorf("the model %s: %w", model, err)
	}
	t := &Table{schema: parsed, cachedInfo: new(atomic.Pointer[TableInfo])}
	t.alias = parsed.Table[strings.LastIndex(parsed.Table, ".")+1:]
	// Named columns, because a cached SELECT * fails once after a column is added.
	for _, name := range parsed.DBNames {
		field := parsed.FieldsByDBName[name]
		if field.Readable {
			t.columns = append(t.columns, t.Column(name))
		}
		if field.IgnoreMigration {
			t.optional = append(t.optional, name)
		}
	}
	return t, nil
}

// Without returns the table with some columns left out of what it loads.
func (t *Table) Without(columns ...string) *Table {
	slim := *t
	slim.columns = slices.DeleteFunc(slices.Clone(t.columns),
		func(c clause.Column) bool { return slices.Contains(columns, c.Name) })
	return &slim
}

// Model returns the model's Go type.
func (t *Table) Model() reflect.Type { return t.schema.ModelType }

// QuotedName returns the table's name as SQL.
func (t *Table) QuotedName(db *gorm.DB) string { return db.Statement.Quote(t.schema.Table) }

// Name returns the table's name as the model gives it.
func (t *Table) Name() string { return t.schema.Table }

// Schema returns what GORM makes of the model.
func (t *Table) Schema() *schema.Schema { return t.schema }

// SoftDeletes reports whether GORM only marks the model's records as deleted.
func (t *Table) SoftDeletes() bool { return len(t.schema.DeleteClauses) > 0 }

// Fields lists the model's fields that have a column.
func (t *Table) Fields() []*schema.Field {
	fields := make([]*schema.Field, len(t.schema.DBNames))
	for i, name := range t.schema.DBNames {
		fields[i] = t.Field(name)
	}
	return fields
}

// Alias returns the name that the table goes by in a query.
func (t *Table) Alias() string { return t.alias }

// DefaultOrder is the column that a list is sorted by when nothing else is said, after "-" for descending. It is empty
// for a table with no key.
func (t *Table) DefaultOrder() string {
	if !t.HasKey() {
		return ""
	}
	return "-" + t.key[0].DBName
}

// Column returns a column of the table, for use as an argument of a condition.
func (t *Table) Column(name string) clause.Column { return clause.Column{Table: t.alias, Name: name} }

// Columns is Column for several.
func (t *Table) Columns(names []string) []clause.Column {
	columns := make([]clause.Column, len(names))
	for i, name := range names {
		columns[i] = t.Column(name)
	}
	return columns
}

// Field returns the model's field for a column, or nil.
func (t *Table) Field(column string) *schema.Field { return t.schema.FieldsByDBName[column] }

// Value returns a record's value of a column, following a pointer. For a nil pointer that is the invalid reflect.Value.
func (t *Table) Value(record any, column string) reflect.Value {
	return reflect.Indirect(t.Field(column).ReflectValueOf(context.Background(), reflect.ValueOf(record)))
}

// Getter returns Value for one column, which is quicker over many records.
func (t *Table) Getter(column string) func(record any) reflect.Value {
	field := t.Field(column)
	return func(record any) reflect.Value {
		return reflect.Indirect(field.ReflectValueOf(context.Background(), reflect.ValueOf(record)))
	}
}
