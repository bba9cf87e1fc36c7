package web

import (
	"net/http"
	"net/url"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

// changesParam makes a record's page one of its changes alone. Its value is where they go on from, and is empty for the latest.
const changesParam = "changes"

func recordChangesURL(view *catalog.View, record any, from string) string {
	return recordURL(view, view.Resource.Table.Key(record)) + "?" + url.Values{changesParam: {from}}.Encode()
}

// recordChanges formats some changes to a record, each under the run that made it.
func recordChanges(c *request, page service.RecordChanges) (*ui.Comparison, error) {
	rows, err := comparer{c, page.Redact, recordedOutcomes}.compare(page.View, page.Changes)
	if err != nil {
		return nil, err
	}
	for i, entry := range page.Entries {
		run := ui.Cell{Text: c.lang.Say("%s, from %s", message.Phrase(entry.Action, message.Text{}), message.Label(entry.Portal))}
		if entry.Run != nil {
			run = ui.Cell{Text: c.titleOf(entry.Run), URL: c.runURL(entry.Run.ID)}
		}
		run.Note = c.person(entry.By) + ", " + c.when(entry.At, minuteLayout)
		rows[i].Record = run
	}
	return &ui.Comparison{Noun: c.lang.Say("Run"), Records: rows, Pager: ui.Pager{Summary: c.lang.Say("Latest first. Only undoable actions record their changes.")}}, nil
}

// latestChanges is the section of a record's page. It is nil if nothing is recorded.
func latestChanges(c *request, view *catalog.View, record any, runs []service.HistoryEntry) (shown *ui.Comparison, err error) {
	page, err := c.caller.Records(view).LatestChanges(record, runs, shownRuns)
	if err == nil {
		shown, err = recordChanges(c, page)
	}
	switch {
	case err != nil:
		// The rest of the page holds even if, say, the model can no longer take an old value.
		return &ui.Comparison{Notes: []string{c.lang.Say("The changes cannot be shown here. %s", c.Describe(err))}}, c.ctx.Err()
	case page.Next != "":
		shown.More = ui.Link{Label: c.lang.Say("Older changes"), URL: recordChangesURL(view, record, page.Next)}
	case len(shown.Records) == 0:
		return nil, nil
	}
	return shown, nil
}

func listRecordChanges(c *request, view *catalog.View, record any) error {
	from := c.query.Get(changesParam)
	page, err := c.caller.Records(view).Changes(record, from, pageSize)
	if err != nil {
		return err
	}
	shown, err := recordChanges(c, page)
	if err != nil {
		return err
	}
	shown.Pager.PreviousLabel = c.lang.Say("Latest")
	if page.Next != "" {
		shown.Pager.Next = recordChangesURL(view, record, page.Next)
	}
	if from != "" {
		shown.Pager.Previous = recordChangesURL(view, record, "")
	}
	crumbs := append(listCrumbs(c.lang, view), ui.Link{Label: c.lang.Text(view.TitleText(record)), URL: recordURL(view, view.Resource.Table.Key(record))})
	frame, err := frameOf(c, c.lang.Say("Changes"), view.Resource.Name, crumbs...)
	if err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ChangesPage(frame, *shown))
}
