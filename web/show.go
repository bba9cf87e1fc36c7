package web

import (
	"net/http"

	"github.com/rundesk/rundesk/internal/catalog"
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
	var page views.Show
	for i, column := range resource.Columns {
		page.Facts = append(page.Facts, views.Fact{Label: column.Label, Cells: cells[0][i : i+1]})
	}
	for _, grant := range view.Grants(catalog.OnRecord) {
		if grant.Refusal(record) == nil {
			page.Actions = append(page.Actions, actionLink(grant, recordURL(view, key), ""))
		}
	}
	for _, child := range c.portal.Resources {
		parent := child.Parent(resource.Name)
		if childView, err := view.Beside(child.Name); err == nil && parent != nil {
			childView.Parent = &catalog.ParentRecord{Parent: parent, Key: key}
			page.Related = append(page.Related, views.Link{Label: child.Label, Icon: child.Icon, URL: listURL(childView)})
		}
	}
	if page.Frame, err = c.frame(resource.Title(record), resource.Name, listCrumbs(view)...); err != nil {
		return err
	}
	return c.render(http.StatusOK, views.ShowPage(page))
}
