// Package fault holds the errors whose message is safe to show to staff. Every
// other error is logged in full and shown as a reference.
package fault

import (
	"errors"
	"maps"
	"slices"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Code is the kind of a fault. Each front end maps it to a status of its own.
type Code int

// The kinds of fault.
const (
	BadRequest Code = iota + 1
	Invalid
	Forbidden
	NotFound
	Conflict
	Gone
	TooLarge
	Unavailable
)

// Error is a refusal or a failure, with a message for staff.
type Error struct {
	Code    Code
	Message message.Text
	// Fields holds a message for each faulty input, by field name.
	Fields map[string]message.Text
}

// Text returns the error's message and those of its fields as one.
func (e *Error) Text() message.Text {
	parts := []message.Text{e.Message}
	for _, name := range slices.Sorted(maps.Keys(e.Fields)) {
		parts = append(parts, message.New("%s %s", name, e.Fields[name]))
	}
	return message.Join("; ", parts...)
}

func (e *Error) Error() string { return e.Text().String() }

// New returns an Error whose message is made by [message.New].
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: message.New(format, args...)}
}

// AtField returns an Error about one input. problem is worded to follow the input's label.
func AtField(code Code, field string, problem message.Text) *Error {
	return &Error{Code: code, Fields: map[string]message.Text{field: problem}}
}

// Is reports whether err is an Error with that code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Merge returns the Errors that err wraps or joins as one. It returns nil if any joined
// error has none: an unexpected error must not hide behind a field's message.
func Merge(err error) *Error {
	switch e := err.(type) { //nolint:errorlint // Walks the tree itself, to see every branch.
	case *Error:
		return e
	case interface{ Unwrap() error }:
		return Merge(e.Unwrap())
	case interface{ Unwrap() []error }:
		merged := &Error{Fields: map[string]message.Text{}}
		for _, branch := range e.Unwrap() {
			part := Merge(branch)
			if part == nil {
				return nil
			}
			merged.Code = part.Code
			merged.Message = message.Join(" ", merged.Message, part.Message)
			maps.Copy(merged.Fields, part.Fields)
		}
		return merged
	}
	return nil
}
