package web

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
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
		Selection: selectionName(view), Match: l.match.Encode(), Nouns: c.lang.Label(view.Resource.Nouns), Words: selectionWords(c.lang, view.Resource.Nouns),
		Hidden:    []ui.Hidden{{Name: "return_to", Value: l.url()}},
		Summary:   c.lang.Say("Tick %s to act on them", message.Label(view.Resource.Nouns)),
		SelectAll: ui.Link{Label: c.lang.Say("Select all matching"), URL: withQuery(l.path, withParam(l.current, "select", "all"))},
		ClearURL:  l.url(), Everything: c.query.Get("select") == "all" && count > 0,
	}
	all := c.lang.Say("All matching selected, except any you untick here")
	if exact {
		bulk.Total = strconv.FormatInt(count, 10)
		all = c.lang.Plural(count, "All %s selected, except any you untick here", "All %s selected, except any you untick here", message.Number(count))
		bulk.SelectAll.Label = c.lang.Plural(count, "Select all %s matching", "Select all %s matching", message.Number(count))
	}
	if bulk.Everything {
		bulk.Summary = all
		bulk.Hidden = append(bulk.Hidden, ui.Hidden{Name: "all", Value: "1"})
	}
	bulk.Hidden = append(bulk.Hidden, hiddenInputs(matchPrefix, l.match)...)
	// For an export, which follows the list's sort and any choice of columns.
	layout := url.Values{"sort": {cmp.Or(l.sorted.Get("sort"), view.Order())}, "columns": chosenColumns}
	bulk.Hidden = append(bulk.Hidden, hiddenInputs("list.", layout)...)
	for _, action := range actions {
		link := actionLink(c.lang, action, l.path, "")
		link.URL += "/select"
		bulk.Actions = append(bulk.Actions, link)
		if count == 0 && !l.match.Has(service.FailedFilter) && c.Service.OffersRepeatOf(action) {
			bulk.ForLater = append(bulk.ForLater, link)
		}
	}
	return bulk
}

// selectionName is the key under which the script keeps one person's ticks on one list.
func selectionName(view *catalog.View) string { return view.Actor.ID + " " + listURL(view) }

// selectionWords is what the script says of the ticks. It puts a number or a title in place of the braces.
func selectionWords(lang *locale.Language, nouns string) ui.SelectionWords {
	return ui.SelectionWords{
		None:      lang.Say("Tick %s to act on them", message.Label(nouns)),
		Some:      inEachForm(lang, "%s selected", "%s selected"),
		All:       inEachForm(lang, "All %s selected", "All %s selected"),
		Matching:  lang.Say("All matching selected"),
		Except:    inEachForm(lang, "All matching selected, except %s", "All matching selected, except %s"),
		Elsewhere: inEachForm(lang, "%s not on this page", "%s not on this page"),
		Untick:    lang.Say("Untick %s", ui.Blank),
	}
}

// inEachForm words a count for each of the language's plural forms, by the form's name.
func inEachForm(lang *locale.Language, one, many string) map[string]string {
	worded := map[string]string{}
	for form, n := range lang.PluralForms() {
		worded[form] = lang.Plural(n, one, many, ui.Blank)
	}
	return worded
}
