package web

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

// location is the resource that a route is for, and the parent that it is under, if any.
type location struct{ resource, parent string }

// open opens the resource for the reader.
func (at location) open(c *request) (*catalog.View, error) {
	if at.parent == "" {
		return c.caller.Open(at.resource)
	}
	return c.caller.OpenUnder(at.resource, at.parent, c.keyParam("parent"))
}

// onList serves a route about the resource's records.
func (at location) onList(handle func(*request, *catalog.View) error) handler {
	return func(c *request) error {
		view, err := at.open(c)
		if err != nil {
			return err
		}
		return handle(c, view)
	}
}

// readIndex reads the address of a resource's index.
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
	records := c.caller.Records(view)
	page, err := records.List(match, l.request)
	if err != nil {
		return err
	}
	index := ui.Index{
		Toolbar: indexToolbar(view, l), Empty: emptyIndex(view, l), Bulk: bulkBar(c, view, l, page.Count, page.Exact),
		Pager: l.pager(page.Previous, page.Next, countText(page.Count, page.Exact, resource.Noun, resource.Nouns)),
	}
	for _, action := range records.Actions(catalog.OnResource) {
		index.Actions = append(index.Actions, actionLink(action, l.path, l.url()))
	}
	if index.Headers, index.Rows, err = recordRows(c.caller, view, &l, page.Items); err != nil {
		return err
	}
	if c.portal.HasRuns {
		banner, err := bannerOf(c, view, loaded, l.url())
		if err != nil {
			return err
		}
		index.Banner = &banner
	}
	if index.Frame, err = frameOf(c, resource.Label, resource.Name, parentCrumbs(view)...); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.IndexPage(index))
}

// recordRows formats records. With a nil list, its columns cannot be sorted.
func recordRows(caller *service.Caller, view *catalog.View, l *list, found []any) ([]ui.Header, []ui.Row, error) {
	resource := view.Resource
	columns := slices.DeleteFunc(slices.Clone(resource.Columns), func(column *catalog.Column) bool { return column.DetailOnly })
	headers := make([]ui.Header, len(columns))
	for i, column := range columns {
		headers[i].Label = column.Label
		if column.Sort && l != nil {
			headers[i] = l.sortHeader(column.Label, column.Name)
		}
		headers[i].Number = isQuantity(resource, column)
	}
	cells, err := recordCells(caller, view, columns, found, minuteLayout)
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
		row.Cells[0].URL = recordURL(view, row.Key)
		if strings.TrimSpace(row.Cells[0].Text) == "" {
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
		from, to := filter.Name+catalog.FromSuffix, filter.Name+catalog.ToSuffix
		toolbar.Ranges = append(toolbar.Ranges, ui.Range{
			Label: filter.Label, Dates: filter.Range == forms.Date,
			From: ui.Hidden{Name: from, Value: l.match.Get(from)}, To: ui.Hidden{Name: to, Value: l.match.Get(to)},
		})
	}
	return toolbar
}

// emptyIndex is what an index says when it has no record to show.
func emptyIndex(view *catalog.View, l list) ui.Empty {
	resource := view.Resource
	if len(l.match) > 0 {
		return l.noMatch(resource.Nouns)
	}
	return ui.Empty{Icon: resource.Icon, Title: "No " + resource.Nouns + " yet", Text: "They are listed here as soon as there are some."}
}

// matchPrefix keeps the index's filters apart from the bulk form's own fields.
const matchPrefix = "match."

// bulkBar is the bar of bulk actions, or nil if the reader may run none.
func bulkBar(c *request, view *catalog.View, l list, count int64, exact bool) *ui.Bulk {
	actions := c.caller.Records(view).Actions(catalog.InBulk)
	if len(actions) == 0 {
		return nil
	}
	bulk := &ui.Bulk{
		Selection: selectionName(view), Match: l.match.Encode(), Nouns: view.Resource.Nouns,
		Hidden:    []ui.Hidden{{Name: "return_to", Value: l.url()}},
		Summary:   "Tick " + view.Resource.Nouns + " to act on them",
		SelectAll: ui.Link{Label: "Select all matching", URL: withQuery(l.path, withParam(l.current, "select", "all"))},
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
	for _, action := range actions {
		link := actionLink(action, l.path, "")
		link.URL += "/select"
		bulk.Actions = append(bulk.Actions, link)
	}
	return bulk
}

// selectionName is the key under which the script keeps one person's ticks on one list.
func selectionName(view *catalog.View) string { return view.Actor.ID + " " + listURL(view) }

func actionLink(action *catalog.Action, base, returnTo string) ui.Link {
	return ui.Link{
		Label: action.Label, Icon: action.Icon, Danger: action.Danger,
		URL: withQuery(base+"/actions/"+action.Name, url.Values{"return_to": {returnTo}}),
	}
}

// parentCrumbs leads back to the parent of a nested list.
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

// listCrumbs leads back to a list, through its parent.
func listCrumbs(view *catalog.View) []ui.Link {
	return append(parentCrumbs(view), ui.Link{Label: view.Resource.Label, URL: listURL(view)})
}
