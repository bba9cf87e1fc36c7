package catalog

import (
	"reflect"
	"slices"

	"github.com/rundesk/rundesk/internal/store/records"
)

// SameTable reports whether two resources offer the same records, whatever their portals and policies.
func (r *Resource) SameTable(other *Resource) bool {
	return r.Table.Name() == other.Table.Name() && slices.Equal(r.Table.KeyNames(), other.Table.KeyNames())
}

// Value is one column of a record, without its pointer or nullable wrapper. It is not valid for NULL.
type Value struct{ reflect.Value }

// Value returns a column of a record.
func (r *Resource) Value(record any, column string) Value {
	return Value{records.Unwrap(r.Table.Value(record, column))}
}

// Text returns the value as a person reads it, with no separators or time zone applied.
func (v Value) Text() string { return records.FormatValue(v.Value) }

// Key returns the value as the key of a record that it refers to.
func (v Value) Key() string { return records.KeyText(v.Value) }
