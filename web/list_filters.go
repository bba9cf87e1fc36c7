package web

import (
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file reads the search and filters of the lists of runs, audit entries and users. A resource's are declared.

// menuFilter is a menu above a list.
type menuFilter struct {
	name, label string
	choices     []forms.Choice
}

// searchBox is the text box above a list.
type searchBox struct{ name, label string }

// readFilteredList is readList for a list with a search box and menus. It checks their values, and returns their toolbar.
func readFilteredList(path string, query url.Values, box searchBox, menus []menuFilter, sortable []string, order string) (list, ui.Toolbar, error) {
	names := []string{box.name}
	for _, menu := range menus {
		names = append(names, menu.name)
	}
	l, err := readList(path, query, firstValues(query, names...), sortable, order)
	if err != nil {
		return l, ui.Toolbar{}, err
	}
	toolbar := l.toolbar()
	toolbar.SearchName, toolbar.SearchLabel, toolbar.Search = box.name, box.label, l.match.Get(box.name)
	if !storable.Valid(toolbar.Search) || utf8.RuneCountInString(toolbar.Search) > matching.MaxSearch {
		return l, toolbar, fault.New(fault.BadRequest, "A search must be text of at most %d characters.", matching.MaxSearch)
	}
	for _, menu := range menus {
		toolbar.Filters = append(toolbar.Filters, l.filter(menu.name, menu.label, menu.choices))
		value := l.match.Get(menu.name)
		if value != "" && !slices.ContainsFunc(menu.choices, func(choice forms.Choice) bool { return choice.Value == value }) {
			return l, toolbar, fault.New(fault.BadRequest, "The filter “%s” has no choice %q.", message.Label(menu.label), storable.Clean(value, 50))
		}
	}
	return l, toolbar, nil
}
