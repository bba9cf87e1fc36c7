package web

import (
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file is an index's saved views. Each is only a link: what it shows is decided when it is followed.

// paramsOf is a saved view in an address.
func paramsOf(settings service.ListSettings) url.Values {
	params := layout{settings.Columns, settings.Size}.params()
	maps.Copy(params, settings.Filters)
	params.Set("q", settings.Words)
	params.Set("sort", settings.Sort)
	return params
}

// savedViews offers the views of a list, and to save it as it is.
func savedViews(c *request, view *catalog.View, l list, saved []service.SavedView) ui.SavedViews {
	here := withQuery(l.path, l.sorted)
	shown := ui.SavedViews{
		URL: settingsURL(c, view) + "/views", Hidden: []ui.Hidden{{Name: "return_to", Value: here}},
		MaxName: service.MaxViewName, Place: placeName(c, c.portal, c.actor),
		All: ui.Link{Label: c.lang.Say("All %s", message.Label(view.Resource.Nouns)), URL: l.path, Current: len(l.match) == 0},
	}
	for _, one := range saved {
		tab := ui.SavedView{Link: ui.Link{Label: one.Name, URL: withQuery(l.path, paramsOf(one.Settings))}}
		tab.Current = tab.URL == here
		if one.Shared {
			tab.Icon, tab.Note = "users", c.lang.Say("Shared by %s", one.OwnerName)
		}
		if one.MayDelete {
			tab.ID = strconv.FormatInt(one.ID, 10)
		}
		if tab.Current && one.Mine {
			shown.Name, shown.Shared = one.Name, one.Shared
		}
		shown.All.Current = shown.All.Current && (!tab.Current || here == l.path)
		shown.Views = append(shown.Views, tab)
	}
	return shown
}

// saveView stores the index as the reader has it, and leads to the view.
func saveView(c *listChange) error {
	l, _, err := readIndex(c.lang, c.view, c.listQuery)
	if err != nil {
		return err
	}
	if l.match.Has(service.FailedFilter) {
		return fault.New(fault.Invalid, "A run's failures cannot be saved as a view. Remove that filter first.")
	}
	saved, err := c.records.SavedViews()
	if err != nil {
		return err
	}
	chosen := readLayout(c.view, c.listQuery).or(saved.Layout)
	settings := service.ListSettings{
		Words: l.match.Get("q"), Filters: maps.Clone(l.match), Sort: l.sorted.Get("sort"), Columns: chosen.columns, Size: chosen.size,
	}
	delete(settings.Filters, "q")
	name := strings.Join(strings.Fields(c.form.Get("name")), " ")
	if err := c.records.SaveView(name, c.form.Has("shared"), settings); err != nil {
		return err
	}
	c.flash("good", c.lang.Say("The view “%s” is saved.", name))
	c.listQuery = paramsOf(settings)
	return nil
}

func deleteView(c *listChange) error {
	id, _ := strconv.ParseInt(c.form.Get("view"), 10, 64) // No view has the id 0.
	if err := c.records.DeleteView(id); err != nil {
		return err
	}
	c.flash("good", c.lang.Say("The view is deleted."))
	return nil
}
