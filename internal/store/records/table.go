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

// Table is an application's GORM model, with its type erased. Keys are passed around as the text that PostgreSQL writes
// for them.
type Table struct {
	schema *schema.Schema
	// alias is the table's name without its schema. Subqueries that stand for the table go by it.
	alias   string
	key     *schema.Field
	keyKind keyKind
	columns []clause.Column
	// optional are the columns that GORM is told not to migrate. Only the database can say whether they exist.
	optional   []string
	cachedInfo *atomic.Pointer[TableInfo] // a pointer, so that the copies made by Without share it
}

// Parse makes a Table of a GORM model's type, without the database. The model needs a key of one column.
func Parse(model reflect.Type, namer schema.Namer) (*Table, error) {
	if model.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the model %s is not a struct", model)
	}
	parsed, err := schema.Parse(reflect.New(model).Interface(), &sync.Map{}, namer)
	if err != nil {
		return nil, fmt.Errorf("the model %s: %w", model, err)
	}
	if len(parsed.PrimaryFields) != 1 {
		return nil, fmt.Errorf("the model %s needs a primary key of one column, and has %d", model, len(parsed.PrimaryFields))
	}
	t := &Table{schema: parsed, key: parsed.PrimaryFields[0], cachedInfo: new(atomic.Pointer[TableInfo])}
	t.alias = parsed.Table[strings.LastIndex(parsed.Table, ".")+1:]
	t.keyKind = keyKindOf(t.key)
	if t.keyKind == 0 {
		return nil, fmt.Errorf("the key of %s is a %s, and must be an integer, a UUID or a string", model, t.key.FieldType)
	}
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

// Fields lists the model's fields that have a column.
func (t *Table) Fields() []*schema.Field {
	fields := make([]*schema.Field, len(t.schema.DBNames))
	for i, name := range t.schema.DBNames {
		fields[i] = t.Field(name)
	}
	return fields
}

// KeyName returns the name of the key's column.
func (t *Table) KeyName() string { return t.key.DBName }

// KeyNames lists the key's columns, in order.
func (t *Table) KeyNames() []string { return []string{t.key.DBName} }

// DefaultOrder is the column that a list is sorted by when nothing else is said, after "-" for descending.
func (t *Table) DefaultOrder() string { return "-" + t.key.DBName }

// IntegerKeys reports whether the key is an integer.
func (t *Table) IntegerKeys() bool { return t.keyKind == integerKey }

// UUIDKeys reports whether the key is a UUID.
func (t *Table) UUIDKeys() bool { return t.keyKind == uuidKey }

// Column returns a column of the table, for use as an argument of a condition.
func (t *Table) Column(name string) clause.Column { return clause.Column{Table: t.alias, Name: name} }

// KeyColumn returns the key's Column.
func (t *Table) KeyColumn() clause.Column { return t.Column(t.key.DBName) }

// Field returns the model's field for a column, or nil.
func (t *Table) Field(column string) *schema.Field { return t.schema.FieldsByDBName[column] }

// Value returns a record's value of a column, following a pointer. For a nil pointer that is the invalid reflect.Value.
func (t *Table) Value(record any, column string) reflect.Value {
	return reflect.Indirect(t.Field(column).ReflectValueOf(context.Background(), reflect.ValueOf(record)))
}
