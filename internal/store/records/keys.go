package records

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/text/storable"
)

// MaxKeyBytes is the longest text key that a request may name.
const MaxKeyBytes = 1000

// keyKind is the type of a model's key. 0 is a type that cannot be one.
type keyKind int

const (
	integerKey keyKind = iota + 1
	uuidKey
	textKey
)

func keyKindOf(field *schema.Field) keyKind {
	goType := field.IndirectFieldType
	zero := reflect.Zero(goType)
	switch {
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

// ParseKey returns a key from a request as PostgreSQL would write it, and false if text cannot be a key of this table.
func (t *Table) ParseKey(text string) (string, bool) {
	kind := t.keyKind
	// The model may have a string for a column that takes only UUIDs or integers.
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
			key = "\x00" + text // No valid key has a NUL.
		}
		if seen[key] {
			continue
		}
		seen[key] = true
		if ok {
			keys = append(keys, key)
		} else {
			malformed++
		}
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
