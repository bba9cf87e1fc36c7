package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
)

// indexToolbar is the search box and the filters of a resource's index.
func indexToolbar(c *request, view *catalog.View, l list) (ui.Toolbar, error) {
	toolbar := l.toolbar()
	if len(view.Resource.Search) > 0 {
		toolbar.SearchLabel = "Search " + view.Resource.Nouns
	}
	filters, err := c.caller.Records(view).Filters()
	if err != nil {
		return toolbar, err
	}
	for _, filter := range filters {
		if repeatsParent(view, filter) && !slices.ContainsFunc(filter.Parameters(), l.match.Has) {
			continue
		}
		controls, err := filterControls(c, view, l, filter)
		if err != nil {
			return toolbar, err
		}
		toolbar.Filters = append(toolbar.Filters, controls...)
	}
	failed, err := failuresFilter(c, view, l)
	toolbar.Filters = append(failed, toolbar.Filters...)
	return toolbar, err
}

// repeatsParent reports whether a filter would pick the record that the list is already under.
func repeatsParent(view *catalog.View, filter *catalog.Filter) bool {
	return view.Parent != nil && view.Parent.Through == "" && filter.Pick == view.Parent.Resource && filter.Column == view.Parent.Column
}

// filterControls chooses how a filter is shown. A menu has one parameter with one value, so anything more takes a panel.
func filterControls(c *request, view *catalog.View, l list, filter *catalog.Filter) ([]ui.Filter, error) {
	emptyMenu := l.filter(filter.Name+catalog.EmptySuffix, filter.Label, labelled(filter.Label, emptiness))
	switch {
	case filter.Range != "" && filter.Empty:
		return []ui.Filter{rangeControl(l, filter), emptyMenu}, nil
	case filter.Range != "":
		return []ui.Filter{rangeControl(l, filter)}, nil
	case filter.IsBare():
		return []ui.Filter{emptyMenu}, nil
	case filter.Pick != "" || filter.Multiple || filter.Empty:
		panel, err := filterPanel(c, view, l, filter)
		return []ui.Filter{{Label: filter.Label, Panel: &panel}}, err
	case filter.YesNo:
		return []ui.Filter{l.filter(filter.Name, filter.Label, labelled(filter.Label, filter.Choices))}, nil
	}
	return []ui.Filter{l.filter(filter.Name, filter.Label, filter.Choices)}, nil
}

var emptiness = []forms.Choice{{Value: "true", Label: "Empty"}, {Value: "false", Label: "Not empty"}}

// labelled puts a filter's label before choices of Rundesk's own, which in a closed menu would not say what they are of.
func labelled(label string, choices []forms.Choice) []forms.Choice {
	choices = slices.Clone(choices)
	for i := range choices {
		choices[i].Label = label + ": " + strings.ToLower(choices[i].Label)
	}
	return choices
}

func rangeControl(l list, filter *catalog.Filter) ui.Filter {
	from, to := filter.Name+catalog.FromSuffix, filter.Name+catalog.ToSuffix
	return ui.Filter{Label: filter.Label, Range: &ui.Range{
		Dates: filter.Range == forms.Date,
		From:  ui.Hidden{Name: from, Value: l.match.Get(from)}, To: ui.Hidden{Name: to, Value: l.match.Get(to)},
	}}
}

func filterPanel(c *request, view *catalog.View, l list, filter *catalog.Filter) (ui.FilterPanel, error) {
	chosen := l.match[filter.Name]
	panel := ui.FilterPanel{Values: ui.Field{Control: ui.Picker, Name: filter.Name, Multiple: filter.Multiple, Options: options(filter.Choices, chosen)}}
	if filter.Pick != "" {
		if err := fillPicker(c, view, l, filter, &panel); err != nil {
			return panel, err
		}
	}
	if !filter.Multiple {
		panel.Values.Options = slices.Insert(panel.Values.Options, 0, ui.Option{Label: "Any", Selected: len(chosen) == 0})
	}
	if name := filter.Name + catalog.EmptySuffix; filter.Empty {
		choices := append([]forms.Choice{{Label: "Empty or not"}}, emptiness...)
		panel.Emptiness = ui.Field{Control: ui.Picker, Name: name, Options: options(choices, []string{l.match.Get(name)})}
	}
	var labels []string
	for _, option := range slices.Concat(panel.Values.Options, panel.Emptiness.Options) {
		if option.Selected && option.Value != "" {
			labels = append(labels, option.Label)
		}
	}
	panel.Summary, panel.Active = cmp.Or(strings.Join(labels, ", "), "any"), len(labels) > 0
	return panel, nil
}
