package web

import (
	"net/http"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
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
func readFilteredList(
	lang *locale.Language, path string, query url.Values, box searchBox, menus []menuFilter, sortable []string, order string,
) (list, ui.Toolbar, error) {
	names := []string{box.name}
	for _, menu := range menus {
		names = append(names, menu.name)
	}
	l, err := readList(lang, path, query, firstValues(query, names...), sortable, order)
	if err != nil {
		return l, ui.Toolbar{}, err
	}
	toolbar := l.toolbar()
	toolbar.SearchName, toolbar.SearchLabel, toolbar.Search = box.name, box.label, storable.Clean(l.match.Get(box.name), longestEchoed)
	for _, menu := range menus {
		toolbar.Filters = append(toolbar.Filters, l.filter(menu.name, menu.label, menu.choices))
	}
	if search := l.match.Get(box.name); !storable.Valid(search) || utf8.RuneCountInString(search) > matching.MaxSearch {
		return l, toolbar, fault.New(fault.BadRequest, "A search must be text of at most %d characters.", matching.MaxSearch)
	}
	for _, menu := range menus {
		value := l.match.Get(menu.name)
		if value != "" && !slices.ContainsFunc(menu.choices, func(choice forms.Choice) bool { return choice.Value == value }) {
			return l, toolbar, fault.New(fault.BadRequest, "The filter “%s” has no choice %q.", menu.label, storable.Clean(value, 50))
		}
	}
	return l, toolbar, nil
}

// showBadFilter explains a search or a filter that cannot be used under the toolbar that can put it right. It returns any other error.
func showBadFilter(c *request, title, section string, toolbar ui.Toolbar, problem error) error {
	if !fault.Is(problem, fault.BadRequest) || toolbar.URL == "" {
		return problem
	}
	frame, err := frameOf(c, title, section)
	if err != nil {
		return err
	}
	page := ui.ListPage{Frame: frame, Toolbar: toolbar, Table: ui.Table{Empty: badList(c, problem, ui.Link{Label: c.lang.Say("Show all"), URL: toolbar.URL})}}
	return c.render(http.StatusBadRequest, views.TablePage(page))
}

// badList stands in for the rows of a list that cannot be shown as it was asked for.
func badList(c *request, problem error, next ui.Link) ui.Empty {
	return ui.Empty{Icon: "alert", Title: c.lang.Say("This list cannot be shown"), Text: c.lang.Text(c.Describe(problem)), Next: next}
}
