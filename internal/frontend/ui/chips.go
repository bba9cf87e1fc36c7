package ui

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file works out a filter's chip from its controls, so that the two cannot disagree.

// parameters lists the names under which a filter's values are sent.
func (f Filter) parameters() []string {
	names := []string{f.Name}
	if f.Range != nil {
		names = append(names, f.Range.From.Name, f.Range.To.Name)
	}
	if f.Panel != nil {
		names = append(names, f.Panel.Values.Name, f.Panel.Emptiness.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// ID names the filter's element.
func (f Filter) ID() string { return "filter-" + url.QueryEscape(f.parameters()[0]) }

// Describe says what a filter has been given, or returns "" if it is not in use.
func (t Toolbar) Describe(lang *locale.Language, f Filter) string {
	var parts []string
	options := f.Options
	if f.Range != nil {
		parts = f.Range.describe(lang)
	}
	if f.Panel != nil {
		options = slices.Concat(f.Panel.Values.Options, f.Panel.Emptiness.Options)
	}
	if f.Fixed != nil {
		parts = append(parts, f.Fixed.Label)
	}
	for _, option := range options {
		if option.Selected && option.Value != "" {
			parts = append(parts, option.Label)
		}
	}
	// A value that is none of the choices needs a chip too, to be removed by.
	if len(parts) == 0 {
		for _, name := range f.parameters() {
			parts = append(parts, t.Applied[name]...)
		}
	}
	const longest = 300
	return storable.Clean(strings.Join(parts, ", "), longest)
}

func (r Range) describe(lang *locale.Language) []string {
	from, to := r.bound(lang, r.From.Value), r.bound(lang, r.To.Value)
	switch {
	case from == "" && to == "":
		return nil
	case from == to:
		return []string{from}
	case to == "":
		return []string{lang.Say("from %s", from)}
	case from == "":
		return []string{lang.Say("up to %s", to)}
	}
	return []string{from + " – " + to}
}

// bound writes one end of the range as cells are written, if it is valid.
func (r Range) bound(lang *locale.Language, value string) string {
	if day, err := time.Parse(time.DateOnly, value); err == nil {
		return lang.Time(day, "2 Jan 2006")
	}
	whole, fraction, _ := strings.Cut(value, lang.DecimalMark())
	if !r.Dates && strings.Trim(strings.TrimPrefix(whole, "-")+fraction, "0123456789") == "" {
		return lang.Grouped(whole) + value[len(whole):]
	}
	return value
}

// Without is the address of the list without one filter.
func (t Toolbar) Without(f Filter) string {
	query := maps.Clone(t.Applied)
	maps.DeleteFunc(query, func(name string, values []string) bool {
		return slices.Contains(f.parameters(), name) || len(values) == 0 || values[0] == ""
	})
	return strings.TrimSuffix(t.URL+"?"+query.Encode(), "?")
}
