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
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// This file is what every list shares: its address, sort, filters and pages.

const pageSize = 50

// longestEchoed is how much of a search that is too long is shown again.
const longestEchoed = 1000

// list is one page of a list, as its address asks for it.
type list struct {
	lang *locale.Language
	path string
	// match is the search and filters; sorted adds the sort and the layout, and current the cursor.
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
func readList(lang *locale.Language, path string, query, match url.Values, sortable []string, defaultOrder string) (list, error) {
	l := list{lang: lang, path: path, match: match}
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

// laidOut returns the list with the parameters of a layout in all its addresses.
func (l list) laidOut(params url.Values) list {
	maps.Copy(l.sorted, params)
	maps.Copy(l.current, params)
	return l
}

// unmatched is the list's sort and layout.
func (l list) unmatched() url.Values {
	params := maps.Clone(l.sorted)
	maps.DeleteFunc(params, func(name string, values []string) bool { return l.match.Has(name) || values[0] == "" })
	return params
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
	header.SortURL = withQuery(l.path, withParam(l.sorted, "sort", next))
	return header
}

// pager links to the pages at two cursors, either of which may be empty.
func (l list) pager(previous, next, summary string) ui.Pager {
	pager := ui.Pager{Summary: summary}
	if previous != "" {
		pager.First = withQuery(l.path, l.sorted)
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
	return withQuery(l.path, l.unmatched())
}

func (l list) toolbar() ui.Toolbar {
	return ui.Toolbar{
		URL: l.path, SearchName: "q", Search: storable.Clean(l.match.Get("q"), longestEchoed), SearchLimit: matching.MaxSearch,
		ClearURL: l.clearURL(), Hidden: hiddenInputs("", l.unmatched()), Applied: l.sorted,
	}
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
	filter := ui.Filter{Name: name, Label: label, Options: []ui.Option{{Label: l.lang.Say("Any"), Selected: !l.match.Has(name)}}}
	for _, choice := range choices {
		filter.Options = append(filter.Options,
			ui.Option{Value: choice.Value, Label: choice.Label, Selected: choice.Value == l.match.Get(name)})
	}
	return filter
}

// rangeFilter is the filter of a pair of days or of numbers, at their present values.
func (l list) rangeFilter(label, from, to string, dates bool) ui.Filter {
	end := func(name string) ui.Hidden {
		return ui.Hidden{Name: name, Value: storable.Clean(l.match.Get(name), longestEchoed)}
	}
	return ui.Filter{Label: label, Range: &ui.Range{Dates: dates, From: end(from), To: end(to)}}
}

// chip is a filter that a link has applied, and that can only be removed.
func (l list) chip(label, value, name string) ui.Filter {
	return ui.Filter{Name: name, Label: label, Fixed: &ui.Option{Value: l.match.Get(name), Label: value}}
}

// noMatch is the empty state of a list that a search or filter has emptied.
func (l list) noMatch(nouns message.Text) ui.Empty {
	return ui.Empty{
		Icon: "search", Title: l.lang.Say("No %s match", nouns), Text: l.lang.Say("Try another search, or fewer filters."),
		Next: ui.Link{Label: l.lang.Say("Show all %s", nouns), URL: l.clearURL()},
	}
}

// countText words a count that may have stopped at a bound.
func countText(lang *locale.Language, n int64, exact bool, noun, nouns string) string {
	if !exact {
		return lang.Say("More than %s", message.Count(n, noun, nouns))
	}
	return lang.Count(n, noun, nouns)
}
