package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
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

func showIndex(c *request, view *catalog.View) error {
	resource, loaded := view.Resource, time.Now()
	l, match, err := readIndex(c.lang, view, c.query)
	if err != nil {
		return err
	}
	records := c.caller.Records(view)
	saved, err := records.SavedViews()
	if err != nil {
		return err
	}
	asked := readLayout(view, c.query)
	chosen := asked.or(saved.Layout)
	l = l.laidOut(asked.params())
	l.request.Size, l.request.Locate = cmp.Or(chosen.size, pageSize), true
	columns := chosen.shown(view)
	index := ui.Index{
		Empty: emptyIndex(view, l), Keyless: !resource.Table.HasKey(),
		Views: savedViews(c, view, l, saved.Views), Layout: layoutForm(c, view, l, columns),
	}

	status := http.StatusOK
	page, err := records.List(match, l.request)
	if fault.Is(err, fault.BadRequest) {
		// In place of the rows, under the filters that can put it right.
		showAll := ui.Link{Label: c.lang.Say("Show all %s", message.Label(resource.Nouns)), URL: withQuery(l.path, l.unmatched())}
		status, index.Empty = http.StatusBadRequest, badList(c, err, showAll)
	} else if err != nil {
		return err
	}
	if status == http.StatusOK {
		index.Pager, index.Bulk = l.pager(page.Previous, page.Next, positionText(c.lang, resource, page)), bulkBar(c, view, l, page, chosen.columns)
	}
	if index.Toolbar, err = indexToolbar(c, view, l); err != nil {
		return err
	}
	for _, action := range records.Actions(catalog.OnResource) {
		index.Actions = append(index.Actions, actionLink(c.lang, action, l.path, l.url()))
	}
	if index.Headers, index.Rows, err = recordRows(c.lang, c.caller, view, l, columns, page.Items); err != nil {
		return err
	}
	addRowActions(c.lang, records, view, index.Rows, page.Items, l.url())
	if slices.ContainsFunc(index.Rows, func(row ui.Row) bool { return len(row.Actions) > 0 }) {
		index.Headers = append(index.Headers, ui.Header{Menus: true})
	}
	if c.portal.HasRuns {
		banner, err := bannerOf(c, view, loaded, l.url())
		if err != nil {
			return err
		}
		index.Banner = &banner
	}
	if index.Frame, err = frameOf(c, c.lang.Label(resource.Label), resource.Name, parentCrumbs(c.lang, view)...); err != nil {
		return err
	}
	return c.render(status, views.IndexPage(index))
}

// positionText says which of the records that match are on a page.
func positionText(lang *locale.Language, resource *catalog.Resource, page service.RecordPage) string {
	first, last := page.Preceding+1, int64(page.Preceding+len(page.Items))
	isWhole, isLost := page.Previous == "" && page.Next == "", page.Previous != "" && page.Preceding == 0
	if isWhole || isLost {
		return countText(lang, page.Count, page.Exact, resource.Noun, resource.Nouns)
	}
	// A reader may page beyond where the count stopped.
	format, total := "%s–%s of %s", max(page.Count, last)
	if !page.Exact && page.Next != "" {
		format = "%s–%s of more than %s"
	}
	return lang.Say(format, message.Number(first), message.Number(last), message.Count(total, resource.Noun, resource.Nouns))
}

// addRowActions gives each row the actions on its record. They return to the page at here.
func addRowActions(lang *locale.Language, records service.Records, view *catalog.View, rows []ui.Row, found []any, here string) {
	for i, actions := range records.ActionsOn(found...) {
		for _, action := range actions {
			rows[i].Actions = append(rows[i].Actions, actionLink(lang, action, recordURL(view, rows[i].Key), here))
		}
	}
}

// indexColumns are those of a view's columns that a list shows.
func indexColumns(view *catalog.View) []*catalog.Column {
	return slices.DeleteFunc(view.Columns(), func(column *catalog.Column) bool { return column.DetailOnly })
}

// recordRows reads and formats some columns of records. With the zero list, they cannot be sorted.
func recordRows(lang *locale.Language, caller *service.Caller, view *catalog.View, l list, columns []*catalog.Column, found []any) ([]ui.Header, []ui.Row, error) {
	cells, err := caller.Records(view).Cells(columns, found)
	if err != nil {
		return nil, nil, err
	}
	headers, rows := formatRows(lang, view, columns, found, cells)
	for i, column := range columns {
		if column.Sort && l.path != "" {
			number := headers[i].Number
			headers[i] = l.sortHeader(headers[i].Label, column.Name)
			headers[i].Number = number
		}
	}
	return headers, rows, nil
}

// formatRows makes a table of records. A row's first cell leads to its record.
func formatRows(lang *locale.Language, view *catalog.View, columns []*catalog.Column, found []any, read [][]service.Cell) ([]ui.Header, []ui.Row) {
	table, cells := view.Resource.Table, formatCells(lang, read, view.Actor.Zone, minuteLayout)
	headers := make([]ui.Header, len(columns))
	for i, column := range columns {
		headers[i] = ui.Header{Label: lang.Label(column.Label), Number: len(read) > 0 && read[0][i].Quantity}
	}
	if len(columns) == 0 {
		headers = []ui.Header{{Label: words.Capitalize(lang.Label(view.Resource.Noun))}}
	}
	rows := make([]ui.Row, len(found))
	for i, record := range found {
		row := ui.Row{Key: table.Key(record), Title: lang.Text(view.TitleText(record)), Cells: make([]ui.Cell, len(headers))}
		for j, cell := range cells[i] {
			const longestInList = 200
			row.Cells[j] = clipCell(cell, longestInList)
		}
		if first := &row.Cells[0]; table.HasKey() {
			first.URL = recordURL(view, row.Key)
			if strings.TrimSpace(first.Text) == "" {
				first.Text = row.Title
			}
		}
		rows[i] = row
	}
	return headers, rows
}

// emptyIndex is what an index says when it has no record to show.
func emptyIndex(view *catalog.View, l list) ui.Empty {
	resource := view.Resource
	if len(l.match) > 0 {
		return l.noMatch(message.Label(resource.Nouns))
	}
	return ui.Empty{
		Icon: resource.Icon, Title: l.lang.Say("No %s yet", message.Label(resource.Nouns)),
		Text: l.lang.Say("They are listed here as soon as there are some."),
	}
}

func actionLink(lang *locale.Language, action *catalog.Action, base, returnTo string) ui.Link {
	return ui.Link{
		Label: lang.Text(action.LabelText()), Icon: action.Icon, Danger: action.Danger,
		URL: withQuery(base+"/actions/"+action.Name, url.Values{"return_to": {returnTo}}),
	}
}

// parentCrumbs leads back to the parent of a nested list.
func parentCrumbs(lang *locale.Language, view *catalog.View) []ui.Link {
	if view.Parent == nil {
		return nil
	}
	parent, err := view.OpenResource(view.Parent.Resource)
	if err != nil {
		return nil
	}
	return []ui.Link{
		{Label: lang.Label(parent.Resource.Label), URL: listURL(parent)},
		{Label: lang.Text(view.ParentTitle()), URL: recordURL(parent, view.Parent.Key)},
	}
}

// listCrumbs leads back to a list, through its parent.
func listCrumbs(lang *locale.Language, view *catalog.View) []ui.Link {
	return append(parentCrumbs(lang, view), ui.Link{Label: lang.Label(view.Resource.Label), URL: listURL(view)})
}
