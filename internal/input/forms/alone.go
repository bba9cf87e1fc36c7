package forms

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/rundesk/rundesk/internal/text/message"
)

// This file reads one field at a time, for the rows of a file, which are too many to Parse and Build whole.

// StandsAlone reports whether the field's text is all that is needed to check it: no record, file or application's list has a say.
func (f *Field) StandsAlone() bool { return f.Kind != Pick && f.Kind != File && !f.Dynamic }

// ReadAlone returns the canonical values of a field that StandsAlone, or what is wrong with its text, as Parse would.
func (f *Field) ReadAlone(ctx context.Context, typed []string, zone *time.Location) (canonical []string, invalid message.Text, err error) {
	read, err := f.readTyped(ctx, typed, Env{Zone: orUTC(zone), unshown: true, others: &Others{}})
	if err == nil {
		return read.values, invalid, nil
	}
	if found, isProblem := errors.AsType[*problem](err); isProblem {
		return nil, found.text, nil
	}
	return nil, invalid, fmt.Errorf("input %q: %w", f.Name, err)
}

// Fill sets the field of an addressable input struct from canonical values.
func (f *Field) Fill(input reflect.Value, canonical []string) error {
	if err := (loader{field: f, secret: f.Secret}).fill(input.FieldByIndex(f.index), canonical); err != nil {
		return fmt.Errorf("input %q: %w", f.Name, err)
	}
	return nil
}
