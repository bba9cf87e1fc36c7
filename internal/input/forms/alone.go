package forms

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file reads one field at a time, for the rows of a file, which are too many to Parse and Build whole.

// StandsAlone reports whether the field's text is all that is needed to check it: no record, file or application's list has a say.
func (f *Field) StandsAlone() bool { return f.Kind != Pick && f.Kind != File && !f.Dynamic }

// ReadAlone returns the canonical values of a field that StandsAlone, or what is wrong with its text, as Parse would.
func (f *Field) ReadAlone(ctx context.Context, typed []string, zone *time.Location) (canonical []string, invalid message.Text, err error) {
	if f.isCanonical(typed, orUTC(zone)) {
		return typed, invalid, nil
	}
	read, err := f.readTyped(ctx, typed, Env{Zone: orUTC(zone), unshown: true, others: &Others{}})
	if err == nil {
		return read.values, invalid, nil
	}
	if found, isProblem := errors.AsType[*problem](err); isProblem {
		return nil, found.text, nil
	}
	return nil, invalid, fmt.Errorf("input %q: %w", f.Name, err)
}

// isCanonical reports whether typed is one valid value that needs no cleaning, as most of a file's are.
func (f *Field) isCanonical(typed []string, zone *time.Location) bool {
	if len(typed) != 1 || f.List || f.Kind == Select || f.Kind == Boolean {
		return false
	}
	text := typed[0]
	isVisible := func(b byte) bool { return b > ' ' && b < utf8.RuneSelf }
	if text == "" || !isVisible(text[0]) || !isVisible(text[len(text)-1]) || strings.Contains(text, "\r") || !storable.Valid(text) || f.checkLength(text) != nil {
		return false
	}
	canonical, err := f.codec.read(text, zone)
	return err == nil && canonical == text && f.checkBounds(canonical, zone) == nil
}

// Fill sets the field of an addressable input struct from canonical values.
func (f *Field) Fill(input reflect.Value, canonical []string) error {
	if err := (loader{field: f, secret: f.Secret}).fill(input.FieldByIndex(f.index), canonical); err != nil {
		return fmt.Errorf("input %q: %w", f.Name, err)
	}
	return nil
}
