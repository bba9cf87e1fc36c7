package web

import (
	"maps"
	"net/url"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// readIndex reads the address of a resource's index.
func readIndex(lang *locale.Language, view *catalog.View, query url.Values) (list, matching.Match, error) {
	given := firstValues(query, "q", service.FailedFilter)
	for _, filter := range view.Filters() {
		maps.Copy(given, firstValues(query, filter.Parameters()...))
		// A key or an enum's label may begin or end with a space.
		values := slices.DeleteFunc(slices.Clone(query[filter.Name]), func(value string) bool { return value == "" })
		switch {
		case len(values) == 0:
		case filter.Multiple:
			given[filter.Name] = values
		case filter.Pick != "" || filter.IsBare():
			given[filter.Name] = values[:1]
		}
	}
	keepTypedIn(view, given, query)
	var sortable []string
	for _, column := range view.Columns() {
		if column.Sort {
			sortable = append(sortable, column.Name)
		}
	}
	l, err := readList(lang, listURL(view), query, given, sortable, view.Order())
	match := matching.Match{Words: given.Get("q"), Filters: maps.Clone(given)}
	delete(match.Filters, "q")
	return l, match, err
}
