package web

import (
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file shows the records that are listed under another, on its page.

const (
	relatedRows = 10
	// A list that is not read in relatedListLimit, or once the page has spent relatedLimit on them all, is only linked to.
	relatedListLimit = time.Second
	relatedLimit     = 3 * time.Second
)

// relatedLists formats the first records of each relation. here is the page that their actions return to.
func relatedLists(c *request, relations []service.Related, here string) ([]ui.Related, error) {
	lists, began := make([]ui.Related, len(relations)), time.Now()
	for i, relation := range relations {
		limit := min(relatedListLimit, relatedLimit-time.Since(began))
		var err error
		if lists[i], err = relatedList(c, relation, here, time.Now().Add(limit)); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func relatedList(c *request, relation service.Related, here string, deadline time.Time) (ui.Related, error) {
	view := relation.View
	resource, records := view.Resource, c.caller.Records(view)
	list := ui.Related{ID: "related-" + resource.Name, All: ui.Link{Label: c.lang.Label(resource.Label), Icon: resource.Icon, URL: listURL(view)}}
	for _, action := range records.Actions(catalog.OnResource) {
		list.Actions = append(list.Actions, actionLink(c.lang, action, listURL(view), here))
	}
	// The column that names the parent would say the same in every row.
	columns := slices.DeleteFunc(indexColumns(view), func(column *catalog.Column) bool {
		return column.Link == view.Parent.Resource && slices.Equal(resource.PartsOf(column.Name), view.Parent.Columns())
	})
	glimpse, err := records.Glimpse(columns, relatedRows, deadline)
	if err != nil {
		return list, err
	}
	if glimpse == nil || glimpse.Count > 0 {
		list.More = append(list.More, ui.Link{Label: c.lang.Say("See all"), URL: list.All.URL})
	}
	if relation.Join != nil {
		list.More = append(list.More, ui.Link{Label: c.lang.Label(relation.Join.Resource.Label), URL: listURL(relation.Join)})
	}
	list.Summary = glimpseSummary(c.lang, glimpse)
	if glimpse == nil {
		return list, nil
	}
	headers, rows := formatRows(c.lang, view, columns, glimpse.Items, glimpse.Cells)
	addRowActions(c.lang, records, view, rows, glimpse.Items, here)
	list.Headers, list.Rows = headers, rows
	if slices.ContainsFunc(rows, func(row ui.Row) bool { return len(row.Actions) > 0 }) {
		list.Headers = append(list.Headers, ui.Header{Label: c.lang.Say("Actions"), Number: true})
	}
	return list, nil
}

// glimpseSummary says how many records a list has.
func glimpseSummary(lang *locale.Language, glimpse *service.Glimpse) string {
	switch {
	case glimpse == nil:
		return lang.Say("Too slow to show here")
	case glimpse.Count == 0:
		return lang.Say("None")
	case glimpse.Next == "":
		return lang.Number(glimpse.Count)
	case glimpse.Exact:
		return lang.Say("%d of %s", len(glimpse.Items), message.Number(glimpse.Count))
	}
	return lang.Say("%d of more than %s", len(glimpse.Items), message.Number(glimpse.Count))
}
