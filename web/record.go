package web

import (
	"net/http"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

func showRecord(c *request, view *catalog.View) error {
	resource, records := view.Resource, c.caller.Records(view)
	record, err := records.Get(c.keyParam("key"))
	if err != nil {
		return err
	}
	if c.query.Has(changesParam) {
		return listRecordChanges(c, view, record)
	}
	key := resource.Table.Key(record)
	c.noteListOf(view, key)
	columns := view.Columns()
	cells, err := recordCells(c.lang, c.caller, view, columns, []any{record}, secondLayout)
	if err != nil {
		return err
	}
	var page ui.Show
	for i, column := range columns {
		page.Facts = append(page.Facts, ui.Fact{Label: c.lang.Label(column.Label), Cells: cells[0][i : i+1]})
	}
	for _, action := range records.ActionsOn(record)[0] {
		page.Actions = append(page.Actions, actionLink(c.lang, action, recordURL(view, key), ""))
	}
	if page.Related, err = relatedLists(c, records.Related(record), recordURL(view, key)); err != nil {
		return err
	}
	history, err := records.History(record, shownRuns)
	if err != nil {
		return err
	}
	page.Runs = historyTable(c.place, resource, history)
	if page.Changes, err = latestChanges(c, view, record, history); err != nil {
		return err
	}
	if page.Frame, err = frameOf(c, c.lang.Text(view.TitleText(record)), resource.Name, listCrumbs(c.lang, view)...); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ShowPage(page))
}

const shownRuns = 10

// historyTable lists the runs that have reached a record. It returns nil for none.
func historyTable(p place, resource *catalog.Resource, history []service.HistoryEntry) *ui.Table {
	if len(history) == 0 {
		return nil
	}
	table := &ui.Table{
		Headers: []ui.Header{
			{Label: p.lang.Say("Run")}, {Label: p.lang.Say("For this %s", message.Label(resource.Noun))}, {Label: p.lang.Say("Started by")}, {Label: p.lang.Say("Submitted")},
		},
		Pager: ui.Pager{Summary: p.lang.Say("Newest first, from the last %s runs on %s", message.Number(service.HistoryDepth), message.Label(resource.Nouns))},
	}
	for _, entry := range history {
		run := ui.Cell{Text: p.lang.Text(message.Phrase(entry.Action, message.Text{})), Note: p.lang.Say("From %s", message.Label(entry.Portal))}
		if entry.Run != nil {
			run = ui.Cell{Text: p.titleOf(entry.Run), URL: p.runURL(entry.Run.ID)}
		}
		result := ui.Cell{Text: p.lang.Say("Succeeded"), Tone: "good"}
		if entry.Disposition != "" {
			result = p.dispositionOf(entry.IsUndo, entry.Disposition)
		} else if entry.IsUndo {
			result.Text = p.lang.Say("Put back")
		}
		table.Rows = append(table.Rows, []ui.Cell{run, result, {Text: entry.By}, {Text: p.when(entry.At, minuteLayout)}})
	}
	return table
}
