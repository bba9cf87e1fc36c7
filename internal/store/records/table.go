// Package records reads an application's tables: keys, scoped queries and pages.
// A record is a pointer to the application's model, with its type erased.
package records

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/text/storable"
)

// MaxKeyBytes is the longest text key that a request may name.
const MaxKeyBytes = 1000

type keyKind int

const (
	integerKey keyKind = iota + 1
	uuidKey
	textKey
)

// Table is an application's model. Keys travel as their PostgreSQL text.
type Table struct {
	schema  *schema.Schema
	alias   string
	key     *schema.Field
	keyKind keyKind
	columns []clause.Column
	// optional are the columns that GORM is told not to migrate. Only the database can say whether they exist.
	optional []string
	known    *knownFacts
}

// Parse reads a GORM model's type.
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
	t := &Table{schema: parsed, key: parsed.PrimaryFields[0], known: &knownFacts{}}
	t.alias = parsed.Table[strings.LastIndex(parsed.Table, ".")+1:]
	if t.keyKind = kindOf(t.key); t.keyKind == 0 {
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

func kindOf(field *schema.Field) keyKind {
	goType := field.IndirectFieldType
	switch zero := reflect.Zero(goType); {
	case zero.CanInt() || zero.CanUint():
		return integerKey
	case goType.ConvertibleTo(reflect.TypeFor[uuid.UUID]()) && goType.Kind() == reflect.Array:
		return uuidKey
	case goType.Kind() != reflect.String:
		return 0
	case strings.EqualFold(string(field.DataType), "uuid"):
		return uuidKey
	}
	return textKey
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

// Value returns a record's value of a column, which is invalid for a nil pointer.
func (t *Table) Value(record any, column string) reflect.Value {
	return reflect.Indirect(t.Field(column).ReflectValueOf(context.Background(), reflect.ValueOf(record)))
}

// Key returns a record's key.
func (t *Table) Key(record any) string { return t.unpadded(KeyText(t.Value(record, t.key.DBName))) }

// unpadded takes off the spaces that fill a char(n), as PostgreSQL does when it makes text of one.
func (t *Table) unpadded(key string) string {
	if strings.HasSuffix(key, " ") && t.keyType() == "bpchar" {
		return strings.TrimRight(key, " ")
	}
	return key
}

// KeyText returns a key, or a reference to one, as PostgreSQL writes it.
func KeyText(value reflect.Value) string {
	uuidType := reflect.TypeFor[uuid.UUID]()
	switch {
	case !value.IsValid():
		return ""
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10)
	case value.CanUint():
		return strconv.FormatUint(value.Uint(), 10)
	case value.Kind() == reflect.String:
		return value.String()
	case value.Kind() == reflect.Array && value.CanConvert(uuidType):
		return value.Convert(uuidType).Interface().(uuid.UUID).String()
	}
	return fmt.Sprint(value.Interface())
}

// ParseKey returns the stored form of a key from a request, if it can be one.
func (t *Table) ParseKey(text string) (string, bool) {
	kind := t.keyKind
	// A string may be the model of a column that takes less.
	if kind == textKey {
		switch t.keyType() {
		case "uuid":
			kind = uuidKey
		case "smallint", "integer", "bigint":
			kind = integerKey
		}
	}
	return parseKey(kind, t.unpadded(text))
}

func parseKey(kind keyKind, text string) (string, bool) {
	switch kind {
	case integerKey:
		n, err := strconv.ParseInt(text, 10, 64)
		return strconv.FormatInt(n, 10), err == nil
	case uuidKey:
		id, err := uuid.Parse(text)
		return id.String(), err == nil
	}
	return text, len(text) <= MaxKeyBytes && storable.Valid(text)
}

// ParseKeys returns the distinct keys among texts, and how many distinct texts cannot be keys.
func (t *Table) ParseKeys(texts []string) (keys []string, malformed int) {
	seen := make(map[string]bool, len(texts))
	for _, text := range texts {
		key, ok := t.ParseKey(text)
		if !ok {
			key = "\x00" + text
		}
		switch {
		case seen[key]:
		case ok:
			keys = append(keys, key)
		default:
			malformed++
		}
		seen[key] = true
	}
	return keys, malformed
}

// KeyIn is the condition that a record's key is one of keys.
func (t *Table) KeyIn(keys []string) clause.Expr {
	// One array argument: a list of placeholders fails past 65,535.
	if t.keyKind == integerKey {
		return clause.Expr{SQL: "? = ANY(?::bigint[])", Vars: []any{t.KeyColumn(), ArrayLiteral(keys)}}
	}
	return clause.Expr{SQL: "? = ANY(?)", Vars: []any{t.KeyColumn(), ArrayLiteral(keys)}}
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// ArrayLiteral writes values as a PostgreSQL array, to pass as one argument of any element type.
func ArrayLiteral(values []string) string {
	var b strings.Builder
	b.WriteByte('{')
	for i, value := range values {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteByte('"')
		b.WriteString(arrayEscaper.Replace(value))
		b.WriteByte('"')
	}
	b.WriteByte('}')
	return b.String()
}
