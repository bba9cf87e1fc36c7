package forms

import (
	"slices"
	"strings"
	"time"
)

// Normalize reduces typed text, valid or not, to a form that can be compared. It evens out what a
// browser alters by itself, such as line breaks, so an input that comes back equal was not edited.
func (f *Field) Normalize(typed []string, zone *time.Location) string {
	if len(typed) == 1 && !f.List && !strings.Contains(typed[0], "\r") {
		return f.normalizeEntry(trim(typed[0]), orUTC(zone))
	}
	parts := []string{lineBreaks.Replace(strings.Join(typed, "\n"))}
	if f.List {
		parts = strings.SplitN(parts[0], "\n", 2*f.MaxItems+1)
	}
	var entries []string
	for _, part := range parts {
		if entry := f.normalizeEntry(trim(part), orUTC(zone)); entry != "" {
			entries = append(entries, entry)
		}
	}
	// Checkboxes come back in the order of their choices.
	if f.Kind == Select {
		slices.Sort(entries)
	}
	return strings.Join(entries, "\n")
}

// normalizeEntry gives each value one spelling, and leaves text that is not a value as it is.
func (f *Field) normalizeEntry(entry string, zone *time.Location) string {
	if entry == "" || f.Kind == File || f.checkLength(entry) != nil {
		return entry
	}
	canonical, err := f.codec.read(entry, zone)
	switch {
	case err != nil:
		return entry
	case f.IsCheckbox() && canonical == "false":
		return ""
	default:
		return f.toTyped(canonical, time.UTC)
	}
}

// NormalizeStored is like Normalize, for canonical text.
func (f *Field) NormalizeStored(canonical []string) string {
	typed := make([]string, len(canonical))
	for i, text := range canonical {
		typed[i] = f.toTyped(text, time.UTC)
	}
	return f.Normalize(typed, time.UTC)
}

// isUnchanged reports whether typed is what env.Held has for the field, and so needs no
// checking. It is false of a required field that is empty, which must be filled in.
func (f *Field) isUnchanged(typed []string, env Env) bool {
	if env.Held == nil || f.Secret {
		return false
	}
	normalized := f.Normalize(typed, env.Zone)
	if normalized == "" && f.Required {
		return false
	}
	return normalized == f.NormalizeStored(env.Held[f.Name])
}
