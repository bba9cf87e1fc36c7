package web

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// This file is the picker of a filter. It reads records to offer only once it is opened: the script asks for them
// alone, and without it the list comes again with the picker open.

// showIndexOrPicker answers the script's search of a picker, and any other request with the index.
func showIndexOrPicker(c *request, view *catalog.View) error {
	if !c.query.Has(pickParam) || !c.isFragment() {
		return showIndex(c, view)
	}
	filter := view.Filter(c.query.Get(pickParam))
	if filter == nil || filter.Pick == "" {
		return service.ErrNotFound
	}
	picked, err := view.OpenResource(filter.Pick)
	if err != nil {
		return err
	}
	shown := ui.Field{Control: ui.Picker, Name: filter.Name, Multiple: filter.Multiple}
	if !filter.Multiple {
		shown.Options = []ui.Option{{Label: c.lang.Say("Any")}}
	}
	if err := addSuggestions(c, picked, &shown); err != nil {
		return err
	}
	return c.renderFragment(views.OptionsFragment(shown))
}

// fillPicker makes a panel a picker, with the records that are chosen.
func fillPicker(c *request, view *catalog.View, l list, filter *catalog.Filter, panel *ui.FilterPanel) error {
	picked, err := view.OpenResource(filter.Pick)
	if err != nil {
		return err
	}
	keys, _ := picked.Resource.Table.ParseKeys(l.match[filter.Name])
	chosen, err := c.caller.Records(picked).Load(keys)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if record := chosen[key]; record != nil {
			panel.Values.Options = append(panel.Values.Options, recordOption(c.lang, picked, record, true))
		}
	}
	panel.Values.PickerURL = withQuery(l.path, url.Values{pickParam: {filter.Name}})
	panel.Finder = "find-" + strconv.Itoa(slices.IndexFunc(view.Resource.Filters, func(f *catalog.Filter) bool { return f.Name == filter.Name }))
	carried := withParam(l.sorted, pickParam, filter.Name)
	panel.FinderHidden = slices.DeleteFunc(hiddenInputs("", carried), func(input ui.Hidden) bool { return input.Value == "" || !storable.Valid(input.Value) })
	if panel.Open = c.query.Get(pickParam) == filter.Name; panel.Open {
		return addSuggestions(c, picked, &panel.Values)
	}
	return nil
}

// addSuggestions adds the first records that match the request's search to a picker's options.
func addSuggestions(c *request, picked *catalog.View, shown *ui.Field) error {
	shown.Value = storable.Clean(strings.TrimSpace(c.query.Get(findParam)), matching.MaxSearch)
	found, err := c.caller.Records(picked).Suggest(shown.Value, pickerOptions+1)
	offer(c.lang, shown, picked, found)
	return err
}
