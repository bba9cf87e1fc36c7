package forms

import (
	"slices"
	"strings"
	"time"
)

// Normalize is what typed text says, valid or not, without what a trip through a
// browser alters. An input that comes back with the same gist was left alone.
func (f *Field) Normalize(typed []string, zone *time.Location) string {
	parts := []string{lineBreaks.Replace(strings.Join(typed, "\n"))}
	if f.List {
		parts = strings.SplitN(parts[0], "\n", 2*f.MaxItems+1)
	}
	var entries []string
	for _, part := range parts {
		if entry := f.respell(trim(part), orUTC(zone)); entry != "" {
			entries = append(entries, entry)
		}
	}
	// Boxes come back in the order of their choices.
	if f.Kind == Select {
		slices.Sort(entries)
	}
	return strings.Join(entries, "\n")
}

func (f *Field) respell(entry string, zone *time.Location) string {
	if entry == "" || f.Kind == File || f.checkLength(entry) != nil {
		return entry
	}
	switch canonical, err := f.codec.read(entry, zone); {
	case err != nil:
		return entry
	case f.isCheckbox() && canonical == "false":
		return ""
	default:
		return f.typed(canonical, time.UTC)
	}
}

// StoredGist is the Normalize of canonical text.
func (f *Field) StoredGist(canonical []string) string {
	typed := make([]string, len(canonical))
	for i, text := range canonical {
		typed[i] = f.typed(text, time.UTC)
	}
	return f.Normalize(typed, time.UTC)
}

// keeps reports whether an input is as a record holds it. A required one may not stay empty.
func (f *Field) keeps(typed []string, env Env) bool {
	if env.Held == nil || f.Secret {
		return false
	}
	gist := f.Normalize(typed, env.Zone)
	return gist == f.StoredGist(env.Held[f.Name]) && (gist != "" || !f.Required)
}
