package web

import (
	"net/http"
	"net/url"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

// changesParam makes a record's page one of its changes alone. Its value is where they go on from, and is empty for the latest.
const changesParam = "changes"

func recordChangesURL(view *catalog.View, record any, from string) string {
	return recordURL(view, view.Resource.Table.Key(record)) + "?" + url.Values{changesParam: {from}}.Encode()
}

// recordChanges formats up to limit of the changes to a record, each under the run that made it. next leads to the older ones, or is empty.
func recordChanges(c *request, view *catalog.View, record any, from string, limit int) (shown *ui.Comparison, next string, err error) {
	page, err := c.caller.Records(view).Changes(record, from, limit)
	if err != nil {
		return nil, "", err
	}
	rows, err := comparer{c, page.Redact, recordedOutcomes}.compare(view, page.Changes)
	if err != nil {
		return nil, "", err
	}
	for i, entry := range page.Entries {
		run := ui.Cell{Text: words.Phrase(entry.Action, "") + ", from " + entry.Portal}
		if entry.Run != nil {
			run = ui.Cell{Text: titleOf(entry.Run), URL: c.runURL(entry.Run.ID)}
		}
		run.Note = entry.By + ", " + c.when(entry.At, minuteLayout)
		rows[i].Record = run
	}
	if page.Next != "" {
		next = recordChangesURL(view, record, page.Next)
	}
	return &ui.Comparison{Noun: "Run", Records: rows, Pager: ui.Pager{Summary: "Latest first. Only undoable actions record their changes."}}, next, nil
}

// latestChanges is the section of a record's page. It is nil if nothing is recorded.
func latestChanges(c *request, view *catalog.View, record any) (*ui.Comparison, error) {
	shown, next, err := recordChanges(c, view, record, "", shownChanges)
	switch {
	case err != nil:
		// The rest of the page holds even if, say, the model can no longer take an old value.
		return &ui.Comparison{Notes: []string{"The changes cannot be shown here. " + c.Describe(err).String()}}, c.ctx.Err()
	case next != "":
		shown.More = ui.Link{Label: "Older changes", URL: next}
	case len(shown.Records) == 0:
		return nil, nil
	}
	return shown, nil
}

func listRecordChanges(c *request, view *catalog.View, record any) error {
	from := c.query.Get(changesParam)
	shown, next, err := recordChanges(c, view, record, from, pageSize)
	if err != nil {
		return err
	}
	shown.Pager.Next, shown.Pager.PreviousLabel = next, "Latest"
	if from != "" {
		shown.Pager.Previous = recordChangesURL(view, record, "")
	}
	crumbs := append(listCrumbs(view), ui.Link{Label: view.Title(record), URL: recordURL(view, view.Resource.Table.Key(record))})
	frame, err := frameOf(c, "Changes", view.Resource.Name, crumbs...)
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ChangesPage(frame, *shown))
}
