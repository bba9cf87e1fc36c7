// Package fault holds the errors whose text is safe to show to staff. Every
// other error is logged in full and shown as a reference.
package fault

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"unicode/utf8"
)

// Code is the kind of a fault. The web package maps it to a status.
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

// Error is a refusal or a failure, in words for staff.
type Error struct {
	Code    Code
	Message string
	// Fields holds a message for each faulty input, by field name.
	Fields map[string]string
}

func (e *Error) Error() string {
	parts := []string{}
	if e.Message != "" {
		parts = append(parts, e.Message)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Fields)) {
		parts = append(parts, name+" "+e.Fields[name])
	}
	return strings.Join(parts, "; ")
}

// New returns an Error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Is reports whether err is an Error with that code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Merge returns the Errors in err's tree as one, or nil if any branch holds
// none: an unexpected error must not hide behind a field's message.
func Merge(err error) *Error {
	switch e := err.(type) { //nolint:errorlint // Walks the tree itself, to see every branch.
	case *Error:
		return e
	case interface{ Unwrap() error }:
		return Merge(e.Unwrap())
	case interface{ Unwrap() []error }:
		merged := &Error{Fields: map[string]string{}}
		for _, branch := range e.Unwrap() {
			part := Merge(branch)
			if part == nil {
				return nil
			}
			merged.Code = part.Code
			merged.Message = strings.TrimSpace(merged.Message + " " + part.Message)
			maps.Copy(merged.Fields, part.Fields)
		}
		return merged
	}
	return nil
}

// Own marks the error of an application's work as the work's own. An unexpected
// one keeps its text alone, so that its network error is not taken for the database's.
func Own(err error) error {
	if safe := Merge(err); safe != nil {
		return safe
	}
	return errors.New(err.Error())
}

// Unexpected is what staff read in place of an error that was not written for them.
const Unexpected = "An unexpected error occurred."

// Explain returns the words for staff about err. An error that has none is
// logged under the returned reference.
func Explain(log *slog.Logger, err error) (message, reference string) {
	if safe := Merge(err); safe != nil {
		return Clean(safe.Error(), MaxMessage), ""
	}
	reference = rand.Text()[:10]
	log.Error("unexpected error", "reference", reference, "error", err)
	return Unexpected, reference
}

// Describe is Explain as one string.
func Describe(log *slog.Logger, err error) string {
	message, reference := Explain(log, err)
	return WithReference(message, reference)
}

// WithReference appends a reference, if there is one, to a message.
func WithReference(message, reference string) string {
	if reference == "" {
		return message
	}
	return message + " Reference: " + reference
}

// MaxMessage is the most characters kept of a message from an application's code.
const MaxMessage = 1000

// Clean makes text storable in PostgreSQL and cuts it to limit characters.
func Clean(text string, limit int) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// Storable reports whether PostgreSQL takes text as it is.
func Storable(text string) bool {
	return utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// Catch calls an application's code and turns a panic into an error.
func Catch(call func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return call()
}
