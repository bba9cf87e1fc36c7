package web

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/words"
)

// matchPrefix keeps the index's filters apart from the bulk form's own fields.
const matchPrefix = "match."

// bulkBar is the bar of bulk actions, or nil if the reader may run none.
func bulkBar(c *request, view *catalog.View, l list, page service.RecordPage, chosenColumns []string) *ui.Bulk {
	actions := c.caller.Records(view).Actions(catalog.InBulk)
	count, exact := page.Count, page.Exact
	if len(actions) == 0 {
		return nil
	}
	bulk := &ui.Bulk{
		Selection: selectionName(view), Match: l.match.Encode(), Nouns: view.Resource.Nouns,
		Hidden:    []ui.Hidden{{Name: "return_to", Value: l.url()}},
		Summary:   "Tick " + view.Resource.Nouns + " to act on them",
		SelectAll: ui.Link{Label: "Select all matching", URL: withQuery(l.path, withParam(l.current, "select", "all"))},
		ClearURL:  l.url(), Everything: c.query.Get("select") == "all" && count > 0,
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
	bulk.Hidden = append(bulk.Hidden, hiddenInputs(matchPrefix, l.match)...)
	// For an export, which follows the list's sort and any choice of columns.
	layout := url.Values{"sort": {cmp.Or(l.sorted.Get("sort"), view.Order())}, "columns": chosenColumns}
	bulk.Hidden = append(bulk.Hidden, hiddenInputs("list.", layout)...)
	for _, action := range actions {
		link := actionLink(action, l.path, "")
		link.URL += "/select"
		bulk.Actions = append(bulk.Actions, link)
	}
	return bulk
}

// selectionName is the key under which the script keeps one person's ticks on one list.
func selectionName(view *catalog.View) string { return view.Actor.ID + " " + listURL(view) }
