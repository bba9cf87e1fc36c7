package web

import (
	"net/url"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// This file reads the search and filters of a resource's index, and shows their toolbar.

// readIndex reads the address of a resource's index.
func readIndex(view *catalog.View, query url.Values) (list, matching.Match, error) {
	resource := view.Resource
	matchNames, sortable := []string{"q"}, []string{}
	for _, filter := range resource.Filters {
		matchNames = append(matchNames, filter.Parameters()...)
	}
	for _, column := range view.Columns() {
		if column.Sort {
			sortable = append(sortable, column.Name)
		}
	}
	l, err := readList(listURL(view), query, matchNames, sortable, view.Order())
	match := matching.Match{Search: l.match.Get("q"), Filters: map[string]string{}}
	for name := range l.match {
		if name != "q" {
			match.Filters[name] = l.match.Get(name)
		}
	}
	return l, match, err
}

func indexToolbar(view *catalog.View, l list) ui.Toolbar {
	toolbar := l.toolbar()
	if len(view.Resource.Search) > 0 {
		toolbar.SearchLabel = "Search " + view.Resource.Nouns
	}
	for _, filter := range view.Resource.Filters {
		if filter.Range == "" {
			toolbar.Filters = append(toolbar.Filters, l.filter(filter.Name, filter.Label, filter.Choices))
			continue
		}
		from, to := filter.Name+catalog.FromSuffix, filter.Name+catalog.ToSuffix
		toolbar.Ranges = append(toolbar.Ranges, ui.Range{
			Label: filter.Label, Dates: filter.Range == forms.Date,
			From: ui.Hidden{Name: from, Value: l.match.Get(from)}, To: ui.Hidden{Name: to, Value: l.match.Get(to)},
		})
	}
	return toolbar
}
