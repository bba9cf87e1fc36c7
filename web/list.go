package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
)

// This file is what every list shares: its address, sort, filters and pages.

const pageSize = 50

// list is one page of a list, as its address asks for it.
type list struct {
	path string
	// match is the search and filters; sorted adds the sort, and current the cursor.
	match, sorted, current url.Values
	request                service.PageRequest
}

// firstValues takes from a query the first value of each of some names, unless it is blank.
func firstValues(query url.Values, names ...string) url.Values {
	values := url.Values{}
	for _, name := range names {
		if value := strings.TrimSpace(query.Get(name)); value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// readList reads the sort and the cursor of a list. match is its search and filters: only those that it declares.
func readList(path string, query, match url.Values, sortable []string, defaultOrder string) (list, error) {
	l := list{path: path, match: match}
	order := query.Get("sort")
	l.sorted = withParam(l.match, "sort", order)
	if order == "" || order == defaultOrder {
		order = defaultOrder
	} else if !slices.Contains(sortable, strings.TrimPrefix(order, "-")) {
		return l, fault.New(fault.BadRequest, "This list cannot be sorted by %q.", storable.Clean(order, 50))
	}
	column, descending := strings.CutPrefix(order, "-")
	l.request = service.PageRequest{
		Sort: column, Descending: descending, After: query.Get("after"), Before: query.Get("before"), Size: pageSize,
	}
	l.current = withParam(withParam(l.sorted, "after", l.request.After), "before", l.request.Before)
	return l, nil
}

func (l list) url() string { return withQuery(l.path, l.current) }

// sortHeader is a column's header that sorts by it, or reverses the sort.
func (l list) sortHeader(label, column string) ui.Header {
	header, next := ui.Header{Label: label}, column
	switch {
	case l.request.Sort != column:
	case l.request.Descending:
		header.Sorted = "descending"
	default:
		header.Sorted, next = "ascending", "-"+column
	}
	header.SortURL = withQuery(l.path, withParam(l.match, "sort", next))
	return header
}

// pager links to the pages at two cursors, either of which may be empty.
func (l list) pager(previous, next, summary string) ui.Pager {
	pager := ui.Pager{Summary: summary}
	if previous != "" {
		pager.Previous = withQuery(l.path, withParam(l.sorted, "before", previous))
	}
	if next != "" {
		pager.Next = withQuery(l.path, withParam(l.sorted, "after", next))
	}
	return pager
}

// clearURL is the list without its search and filters, or "" if it has none.
func (l list) clearURL() string {
	if len(l.match) == 0 {
		return ""
	}
	return withQuery(l.path, url.Values{"sort": l.sorted["sort"]})
}

func (l list) toolbar() ui.Toolbar {
	toolbar := ui.Toolbar{URL: l.path, SearchName: "q", Search: l.match.Get("q"), SearchLimit: matching.MaxSearch, ClearURL: l.clearURL()}
	if order := l.sorted.Get("sort"); order != "" {
		toolbar.Hidden = []ui.Hidden{{Name: "sort", Value: order}}
	}
	return toolbar
}

// hiddenInputs carries some values through a form, each under its name after a prefix.
func hiddenInputs(prefix string, values url.Values) (inputs []ui.Hidden) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			inputs = append(inputs, ui.Hidden{Name: prefix + name, Value: value})
		}
	}
	return inputs
}

// filter is the menu of one filter, at its present value.
func (l list) filter(name, label string, choices []forms.Choice) ui.Filter {
	filter := ui.Filter{Name: name, Label: label, Options: []ui.Option{{Label: label + ": any"}}}
	for _, choice := range choices {
		filter.Options = append(filter.Options,
			ui.Option{Value: choice.Value, Label: choice.Label, Selected: choice.Value == l.match.Get(name)})
	}
	return filter
}

// noMatch is the empty state of a list that a search or filter has emptied.
func (l list) noMatch(nouns string) ui.Empty {
	return ui.Empty{
		Icon: "search", Title: "No " + nouns + " match", Text: "Try another search, or fewer filters.",
		Next: ui.Link{Label: "Show all " + nouns, URL: l.clearURL()},
	}
}

// countText words a count that may have stopped at a bound.
func countText(n int64, exact bool, noun, nouns string) string {
	if !exact {
		return "More than " + words.Count(n, noun, nouns)
	}
	return words.Count(n, noun, nouns)
}
