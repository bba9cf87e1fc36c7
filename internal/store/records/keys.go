package records

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm/schema"
)

// A key is one string, the same in URLs, JSON, the command line and packs. It is its columns' values, joined by "~".
// Where there are several, the characters that would be taken for separators are escaped as in a URL. key_part.go has
// the text of one value, and key_sql.go does in SQL what this file does in Go.

const keySeparator = "~"

// keyEscapes are those of the separator, and of what a list of keys on the command line cannot hold. "%" comes first,
// since SQL applies them one after another.
var keyEscapes = []struct{ plain, escaped string }{
	{"%", "%25"}, {keySeparator, "%7E"}, {",", "%2C"}, {`"`, "%22"}, {"\r", "%0D"}, {"\n", "%0A"},
}

var keyEscaper, keyUnescaper = func() (escaper, unescaper *strings.Replacer) {
	var there, back []string
	for _, e := range keyEscapes {
		there = append(there, e.plain, e.escaped)
		back = append(back, e.escaped, e.plain)
	}
	return strings.NewReplacer(there...), strings.NewReplacer(back...)
}()

// HasKey reports whether anything identifies a record.
func (t *Table) HasKey() bool { return len(t.key) > 0 }

// KeyNames lists the key's columns, in order.
func (t *Table) KeyNames() []string {
	names := make([]string, len(t.key))
	for i, field := range t.key {
		names[i] = field.DBName
	}
	return names
}

// InKey reports whether a column is part of the key.
func (t *Table) InKey(column string) bool { return slices.Contains(t.key, t.Field(column)) }

// IntegerKeys reports whether the key is one integer.
func (t *Table) IntegerKeys() bool { return len(t.key) == 1 && keyKindOf(t.key[0]) == integerKey }

// UUIDKeys reports whether the key is one UUID.
func (t *Table) UUIDKeys() bool { return len(t.key) == 1 && keyKindOf(t.key[0]) == uuidKey }

// Key returns a record's key.
func (t *Table) Key(record any) string {
	if len(t.key) == 1 {
		value := reflect.Indirect(t.key[0].ReflectValueOf(context.Background(), reflect.ValueOf(record)))
		if value.CanInt() {
			return KeyText(value) // The column's type has no say in it.
		}
		return t.keyPart(0).format(value)
	}
	key, _ := t.Reference(t, record, t.KeyNames())
	return key
}

// KeysOf returns the distinct keys of some records, in their order.
func (t *Table) KeysOf(records ...any) []string {
	keys, seen := make([]string, 0, len(records)), make(map[string]bool, len(records))
	for _, record := range records {
		if key := t.Key(record); !seen[key] {
			keys, seen[key] = append(keys, key), true
		}
	}
	return keys
}

// Reference returns the key of this table's that some columns of a record of from hold. It returns false if one is NULL.
func (t *Table) Reference(from *Table, record any, columns []string) (key string, set bool) {
	parts := make([]string, len(columns))
	for i, column := range columns {
		value := from.Value(record, column)
		if value.Kind() == reflect.Struct {
			value = Unwrap(value)
		}
		if !value.IsValid() {
			return "", false
		}
		parts[i] = t.keyPart(i).format(value)
	}
	return joinKey(parts), true
}

// joinKey makes a key of the texts of its parts, which it overwrites.
func joinKey(parts []string) string {
	if len(parts) > 1 {
		for i, part := range parts {
			parts[i] = keyEscaper.Replace(part)
		}
	}
	return strings.Join(parts, keySeparator)
}

// KeyParts returns the text of each part of a key.
func (t *Table) KeyParts(key string) []string {
	if len(t.key) == 1 {
		return []string{key}
	}
	parts := strings.Split(key, keySeparator)
	for i, part := range parts {
		parts[i] = keyUnescaper.Replace(part)
	}
	return parts
}

// ParseKey returns a key from a request in its one spelling, and false if text cannot be a key of this table.
func (t *Table) ParseKey(text string) (string, bool) {
	if len(t.key) == 1 {
		return t.keyPart(0).parse(text)
	}
	if !t.HasKey() || strings.Count(text, keySeparator) != len(t.key)-1 {
		return "", false
	}
	parts := t.KeyParts(text)
	for i, part := range parts {
		var ok bool
		if parts[i], ok = t.keyPart(i).parse(part); !ok {
			return "", false
		}
	}
	return joinKey(parts), true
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

// SetKey puts the parts of a key of the table to into some columns of a record of this one. zone is that in which a
// timestamp without one is read.
func (t *Table) SetKey(record any, columns []string, to *Table, key string, zone *time.Location) error {
	parts := to.KeyParts(key)
	if len(parts) != len(columns) {
		return fmt.Errorf("%q is not a key of %d columns", key, len(columns))
	}
	for i, column := range columns {
		if err := t.SetText(record, column, parts[i], zone); err != nil {
			return err
		}
	}
	return nil
}

// SetText sets a field of a record to a part of a key.
func (t *Table) SetText(record any, column, text string, zone *time.Location) error {
	field := t.Field(column)
	var value any = text
	// GORM reads text into an integer, but not into a pointer to one.
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && keyKindOf(field) == integerKey {
		value = number
	}
	if moment, layout, ok := parseKeyTime(text); ok && field.GORMDataType != schema.String {
		if layout == wallClockLayout {
			moment, _ = time.ParseInLocation(layout, text, zone)
		}
		value = moment
	}
	return field.Set(context.Background(), reflect.ValueOf(record), value)
}

// KeyOfTexts returns a key from its columns as PostgreSQL writes them, with DateStyle ISO and in UTC. It overwrites texts.
func (t *Table) KeyOfTexts(texts []string) string {
	for i, text := range texts {
		part := t.keyPart(i)
		texts[i] = part.unpadded(text)
		if layout := part.timeLayout(); layout == wallClockLayout || layout == momentLayout {
			texts[i] = strings.NewReplacer(" ", "T", "+00", "Z").Replace(text)
		}
	}
	return joinKey(texts)
}
