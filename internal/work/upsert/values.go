package upsert

import (
	"context"
	"database/sql"
	"reflect"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// This file carries values between a row's struct and a record, whose types may differ by a pointer, a wrapper or a width.

// fieldOf returns the field of a record that holds a column. It can be set.
func fieldOf(table *records.Table, record any, column string) reflect.Value {
	return table.Field(column).ReflectValueOf(context.Background(), reflect.ValueOf(record))
}

// isWrapper reports whether a type is one of the likes of sql.NullString.
func isWrapper(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(0).IsExported() &&
		t.Field(1).Name == "Valid" && reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]())
}

// bare returns a type without its pointer or its wrapper.
func bare(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if isWrapper(t) {
		return t.Field(0).Type
	}
	return t
}

// fits reports whether every value of one type can be kept in another.
func fits(from, to reflect.Type) bool {
	from, to = bare(from), bare(to)
	if reflect.Zero(from).CanInt() && reflect.Zero(to).CanInt() {
		return from.Size() <= to.Size()
	}
	return from.Kind() == to.Kind() && from.ConvertibleTo(to)
}

// assign sets to to the value of from. It writes through no pointer, which another record may share.
func assign(to, from reflect.Value) {
	if to.Type() == from.Type() && to.Kind() != reflect.Pointer {
		to.Set(from)
		return
	}
	to.SetZero()
	from = reflect.Indirect(from)
	if from.IsValid() && isWrapper(from.Type()) {
		if !from.Field(1).Bool() {
			return
		}
		from = from.Field(0)
	}
	if !from.IsValid() {
		return
	}
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	if isWrapper(to.Type()) {
		to.Field(1).SetBool(true)
		to = to.Field(0)
	}
	to.Set(from.Convert(to.Type()))
}

// isSameText takes É for the same whether it is one character or two. Texts of one length
// are compared as they are, since Unicode also equates some ideographs that are drawn differently.
func isSameText(a, b string) bool {
	return a == b || utf8.RuneCountInString(a) != utf8.RuneCountInString(b) && norm.NFC.String(a) == norm.NFC.String(b)
}
