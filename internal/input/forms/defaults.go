package forms

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Defaults returns the default tags as a form shows them. Parse does not apply
// them, since a person may clear a field or untick a box.
func (f *Form) Defaults(zone *time.Location) Values {
	zone = orUTC(zone)
	values := Values{}
	for _, field := range f.Fields {
		for _, text := range field.defaults {
			text = field.resolveDefault(text, zone)
			if !field.IsCheckbox() || text == "true" {
				values[field.Name] = append(values[field.Name], text)
			}
		}
	}
	return values
}

// HasDefault reports whether the field has a default tag.
func (f *Field) HasDefault() bool { return len(f.defaults) > 0 }

// isDefault reports whether typed is what the default tag gives, which is nothing if there is none.
func (f *Field) isDefault(typed []string, zone *time.Location) bool {
	defaults := make([]string, len(f.defaults))
	for i, text := range f.defaults {
		defaults[i] = f.resolveDefault(text, zone)
	}
	return f.Normalize(typed, zone) == f.Normalize(defaults, zone)
}

// resolveDefault turns one entry of a default tag into typed text.
func (f *Field) resolveDefault(entry string, zone *time.Location) string {
	if f.isRelative(entry) {
		return f.toTyped(f.currentValue(zone), zone)
	}
	canonical, err := f.codec.read(entry, zone)
	if err != nil {
		return entry
	}
	return f.toTyped(canonical, zone)
}

// setDefault checks and keeps the default tag. A list's entries are separated by "|".
func (f *Field) setDefault(tag string) error {
	switch {
	case tag == "":
		return nil
	case f.Secret:
		return errors.New("a secret cannot have a default, which the form would show")
	case f.Kind == File:
		return errors.New("a file cannot have a default")
	}
	written := []string{tag}
	if f.List {
		written = strings.Split(tag, "|")
	}
	entries, err := f.entries(written)
	if err != nil {
		return fmt.Errorf("default %q %w", tag, err)
	}
	for _, entry := range entries {
		if err := f.checkDefault(entry); err != nil {
			return fmt.Errorf("default %q %w", entry, err)
		}
	}
	f.defaults = entries
	return nil
}

// checkDefault applies the rules that depend on neither the database nor the
// clock: a program that starts today must also start tomorrow.
func (f *Field) checkDefault(entry string) error {
	if f.isRelative(entry) {
		return nil
	}
	if f.Dynamic || f.Kind == Pick {
		_, err := f.codec.read(entry, time.UTC)
		return err
	}
	fixed := *f
	if f.isRelative(f.Min) {
		fixed.Min = ""
	}
	if f.isRelative(f.Max) {
		fixed.Max = ""
	}
	_, err := fixed.readEntry(context.Background(), entry, f.Choices, Env{Zone: time.UTC, others: &Others{}})
	return err
}
