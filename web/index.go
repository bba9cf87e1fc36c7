package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

// location is the resource that a route is for, and the parent that it is under, if any.
type location struct{ resource, parent string }

func (at location) onList(handle func(*request, *catalog.View) error) handler {
	return func(c *request) error {
		view, err := c.portal.View(c.actor, at.resource)
		if err == nil && at.parent != "" {
			view, err = view.Under(c.db, at.parent, c.keyParam("parent"))
		}
		if err != nil {
			return err
		}
		return handle(c, view)
	}
}

func readIndex(view *catalog.View, query url.Values) (list, matching.Match, error) {
	resource := view.Resource
	matchNames, sortable := []string{"q"}, []string{}
	for _, filter := range resource.Filters {
		matchNames = append(matchNames, filter.Parameters()...)
	}
	for _, column := range resource.Columns {
		if column.Sort {
			sortable = append(sortable, column.Name)
		}
	}
	l, err := readList(listURL(view), query, matchNames, sortable, resource.Order)
	match := matching.Match{Search: l.match.Get("q"), Filters: map[string]string{}}
	for name := range l.match {
		if name != "q" {
			match.Filters[name] = l.match.Get(name)
		}
	}
	return l, match, err
}

func showIndex(c *request, view *catalog.View) error {
	resource, loaded := view.Resource, time.Now()
	l, match, err := readIndex(view, c.query)
	if err != nil {
		return err
	}
	matching, err := matching.Records(view, c.db, match)
	if err != nil {
		return err
	}
	page, err := matching.Page(l.request)
	if err != nil {
		return err
	}
	count, exact := int64(len(page.Records)), true
	if page.Next != "" || page.Previous != "" {
		if count, exact, err = matching.BoundedCount(); err != nil {
			return err
		}
	}

	index := ui.Index{
		Toolbar: indexToolbar(view, l), Empty: emptyIndex(view, l), Bulk: c.bulk(view, l, count, exact),
		Pager: l.pager(page, countText(count, exact, resource.Noun, resource.Nouns)),
	}
	for _, grant := range access.Grants(view, catalog.OnResource) {
		index.Actions = append(index.Actions, actionLink(grant, l.path, l.url()))
	}
	if index.Headers, index.Rows, err = c.rows(view, &l, page.Records); err != nil {
		return err
	}
	if c.portal.HasRuns {
		banner, err := c.banner(resource.Name, loaded, l.url())
		if err != nil {
			return err
		}
		index.Banner = &banner
	}
	if index.Frame, err = c.frame(resource.Label, resource.Name, parentCrumbs(view)...); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.IndexPage(index))
}

// rows formats records. With a nil list, its columns cannot be sorted.
func (c *request) rows(view *catalog.View, l *list, found []any) ([]ui.Header, []ui.Row, error) {
	resource := view.Resource
	columns := slices.DeleteFunc(slices.Clone(resource.Columns), func(column *catalog.Column) bool { return column.DetailOnly })
	headers := make([]ui.Header, len(columns))
	for i, column := range columns {
		if headers[i].Label = column.Label; column.Sort && l != nil {
			headers[i] = l.sortHeader(column.Label, column.Name)
		}
		headers[i].Number = isQuantity(resource.Table, column)
	}
	cells, err := c.cells(view, columns, found, minuteLayout)
	if err != nil {
		return nil, nil, err
	}
	rows := make([]ui.Row, len(found))
	for i, record := range found {
		row := ui.Row{Key: resource.Table.Key(record), Title: resource.Title(record), Cells: cells[i]}
		for j := range row.Cells {
			const longestInList = 200
			row.Cells[j].Text = storable.Clean(row.Cells[j].Text, longestInList)
		}
		if row.Cells[0].URL = recordURL(view, row.Key); strings.TrimSpace(row.Cells[0].Text) == "" {
			row.Cells[0].Text = row.Title
		}
		rows[i] = row
	}
	return headers, rows, nil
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
		from, to := filter.Name+catalog.From, filter.Name+catalog.To
		toolbar.Ranges = append(toolbar.Ranges, ui.Range{
			Label: filter.Label, Dates: filter.Range == forms.Date,
			From: ui.Hidden{Name: from, Value: l.match.Get(from)}, To: ui.Hidden{Name: to, Value: l.match.Get(to)},
		})
	}
	return toolbar
}

func emptyIndex(view *catalog.View, l list) ui.Empty {
	resource := view.Resource
	if len(l.match) > 0 {
		return l.noMatch(resource.Nouns)
	}
	return ui.Empty{Icon: resource.Icon, Title: "No " + resource.Nouns + " yet", Text: "They are listed here as soon as there are some."}
}

// matchPrefix keeps the index's filters apart from the bulk form's own fields.
const matchPrefix = "match."

func (c *request) bulk(view *catalog.View, l list, count int64, exact bool) *ui.Bulk {
	grants := access.Grants(view, catalog.InBulk)
	if len(grants) == 0 {
		return nil
	}
	bulk := &ui.Bulk{
		Selection: selectionName(view), Match: l.match.Encode(), Nouns: view.Resource.Nouns,
		Hidden:    []ui.Hidden{{Name: "return_to", Value: l.url()}},
		Summary:   "Tick " + view.Resource.Nouns + " to act on them",
		SelectAll: ui.Link{Label: "Select all matching", URL: withQuery(l.path, changed(l.current, "select", "all"))},
		ClearURL:  l.url(), Everything: c.query.Get("select") == "all",
	}
	all := "All matching"
	if exact {
		bulk.Total, all = strconv.FormatInt(count, 10), "All "+words.Number(count)
		bulk.SelectAll.Label = "Select all " + words.Number(count) + " matching"
	}
	if bulk.Everything {
		bulk.Summary = all + " selected, except any you untick here"
		bulk.Hidden = append(bulk.Hidden, ui.Hidden{Name: "all", Value: "1"})
	}
	for name := range l.match {
		bulk.Hidden = append(bulk.Hidden, ui.Hidden{Name: matchPrefix + name, Value: l.match.Get(name)})
	}
	for _, grant := range grants {
		link := actionLink(grant, l.path, "")
		link.URL += "/select"
		bulk.Actions = append(bulk.Actions, link)
	}
	return bulk
}

func selectionName(view *catalog.View) string { return view.Actor.ID + " " + listURL(view) }

func actionLink(grant *access.Grant, base, returnTo string) ui.Link {
	action := grant.Action
	return ui.Link{
		Label: action.Label, Icon: action.Icon, Danger: action.Danger,
		URL: withQuery(base+"/actions/"+action.Name, url.Values{"return_to": {returnTo}}),
	}
}

func parentCrumbs(view *catalog.View) []ui.Link {
	if view.Parent == nil {
		return nil
	}
	parent, err := view.OpenResource(view.Parent.Resource)
	if err != nil {
		return nil
	}
	return []ui.Link{
		{Label: parent.Resource.Label, URL: listURL(parent)},
		{Label: view.Parent.Title, URL: recordURL(parent, view.Parent.Key)},
	}
}

func listCrumbs(view *catalog.View) []ui.Link {
	return append(parentCrumbs(view), ui.Link{Label: view.Resource.Label, URL: listURL(view)})
}
