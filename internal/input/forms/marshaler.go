package forms

import (
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"time"

	"github.com/rundesk/rundesk/internal/text/storable"
)

// marshals reports whether t, or a pointer to it, has MarshalText.
func marshals(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// unmarshals reports whether t, or a pointer to it, has UnmarshalText.
func unmarshals(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// marshalerCodec handles a type with MarshalText and UnmarshalText.
type marshalerCodec struct {
	typ    reflect.Type
	secret bool // what the type's methods say may quote the value, so it is withheld
	// number is set for a type such as an application's Money, which is then typed in its reader's notation.
	number bool
}

// newMarshalerCodec tries whether the type is a number. A code or a version tells 01.5 from 1.50, and a number does not.
func newMarshalerCodec(t reflect.Type) marshalerCodec {
	c := marshalerCodec{typ: t}
	// What the type refuses is read as "", which is no number.
	one, _ := c.read("01.5", nil)
	other, _ := c.read("1.50", nil)
	c.number = one == other && isOneAndAHalf(one)
	return c
}

var isOneAndAHalf = regexp.MustCompile(`^1\.50*$`).MatchString

func (c marshalerCodec) read(typed string, _ *time.Location) (string, error) {
	value := reflect.New(c.typ).Elem()
	if err := c.load(typed, value); err != nil {
		return "", err
	}
	if c.secret {
		return typed, nil // such a type often marshals to asterisks
	}
	canonical, err := c.store(value)
	if err != nil {
		return "", err
	}
	// Text that cannot be loaded again would otherwise fail only in the worker.
	if !storable.Valid(canonical) || c.load(canonical, reflect.New(c.typ).Elem()) != nil {
		return "", fmt.Errorf("%v.MarshalText must write UTF-8 text without NUL that UnmarshalText reads", c.typ)
	}
	return canonical, nil
}

func (c marshalerCodec) load(text string, into reflect.Value) (err error) {
	defer c.catchPanic("UnmarshalText", &err)
	if c.typ.Kind() == reflect.Map {
		into.Set(reflect.MakeMap(c.typ))
	}
	refusal := into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
	switch {
	case refusal == nil:
		return nil
	case c.secret:
		return problemf("is not valid")
	}
	return problemf("is not valid: %.200s", storable.Repair(refusal.Error()))
}

func (c marshalerCodec) store(value reflect.Value) (canonical string, err error) {
	defer c.catchPanic("MarshalText", &err)
	pointer := reflect.New(c.typ)
	pointer.Elem().Set(value)
	text, err := pointer.Interface().(encoding.TextMarshaler).MarshalText()
	switch {
	case err == nil:
		return string(text), nil
	case c.secret:
		return "", fmt.Errorf("%v.MarshalText failed", c.typ)
	}
	return "", fmt.Errorf("%v.MarshalText: %w", c.typ, err)
}

// catchPanic, when deferred, turns a panic in one of the type's methods into *err.
func (c marshalerCodec) catchPanic(method string, err *error) {
	cause := recover()
	switch {
	case cause == nil:
	case c.secret:
		*err = fmt.Errorf("%v.%s panicked", c.typ, method)
	default:
		*err = fmt.Errorf("%v.%s panicked: %v", c.typ, method, cause)
	}
}
