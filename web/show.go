package web

import (
	"net/http"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

func showRecord(c *request, view *catalog.View) error {
	resource := view.Resource
	record, err := view.Find(c.db, c.keyParam("key"))
	if err != nil {
		return err
	}
	key := resource.Table.Key(record)
	cells, err := c.cells(view, resource.Columns, []any{record}, secondLayout)
	if err != nil {
		return err
	}
	var page ui.Show
	for i, column := range resource.Columns {
		page.Facts = append(page.Facts, ui.Fact{Label: column.Label, Cells: cells[0][i : i+1]})
	}
	for _, grant := range access.Grants(view, catalog.OnRecord) {
		if grant.Refusal(record) == nil {
			page.Actions = append(page.Actions, actionLink(grant, recordURL(view, key), ""))
		}
	}
	for _, child := range c.portal.Resources {
		parent := child.Parent(resource.Name)
		if childView, err := view.OpenResource(child.Name); err == nil && parent != nil {
			childView.Parent = &catalog.ParentRecord{Parent: parent, Key: key}
			page.Related = append(page.Related, ui.Link{Label: child.Label, Icon: child.Icon, URL: listURL(childView)})
		}
	}
	if page.Runs, err = c.recentRuns(view, key); err != nil {
		return err
	}
	if page.Frame, err = c.frame(resource.Title(record), resource.Name, listCrumbs(view)...); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ShowPage(page))
}

const shownRuns = 10

// recentRuns lists the runs that have reached a record, among those that the reader can see. It returns nil for none.
func (c *request) recentRuns(view *catalog.View, key string) (*ui.Table, error) {
	resource := view.Resource
	touches, err := runstore.Touching(c.db, c.visibleRuns(), resource.Name, key, resource.Table.IntegerKeys(), shownRuns)
	if len(touches) == 0 {
		return nil, err
	}
	table := &ui.Table{
		Headers: []ui.Header{{Label: "Run"}, {Label: "For this " + resource.Noun}, {Label: "Started by"}, {Label: "Submitted"}},
		Pager:   ui.Pager{Summary: "Newest first, from the last " + words.Number(runstore.RecentRuns) + " runs on " + resource.Nouns},
	}
	for _, touch := range touches {
		run, result := touch.Run, ui.Cell{Text: "Succeeded", Tone: "good"}
		if touch.Disposition != "" {
			result = dispositions[touch.Disposition]
		}
		table.Rows = append(table.Rows, []ui.Cell{
			{Text: titleOf(run), URL: c.runURL(run.ID)}, result, {Text: run.InitiatorName}, {Text: c.when(run.CreatedAt, minuteLayout)},
		})
	}
	return table, err
}
