package web

import (
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

// indexToolbar is the search box and the filters of a resource's index.
func indexToolbar(c *request, view *catalog.View, l list) (ui.Toolbar, error) {
	toolbar := l.toolbar()
	if c.notation().HasDecimalComma() {
		toolbar.Hidden = append(toolbar.Hidden, c.typedIn()...)
	}
	if len(view.Resource.Search) > 0 {
		toolbar.SearchLabel = c.lang.Say("Search %s", message.Label(view.Resource.Nouns))
	}
	filters, err := c.caller.Records(view).Filters()
	if err != nil {
		return toolbar, err
	}
	for _, filter := range filters {
		if repeatsParent(view, filter) && !slices.ContainsFunc(filter.Parameters(), l.match.Has) {
			continue
		}
		control, err := filterControl(c, view, l, filter)
		if err != nil {
			return toolbar, err
		}
		toolbar.Filters = append(toolbar.Filters, control)
	}
	failed, err := failuresFilter(c, view, l)
	toolbar.Filters = append(failed, toolbar.Filters...)
	return toolbar, err
}

// repeatsParent reports whether a filter would pick the record that the list is already under.
func repeatsParent(view *catalog.View, filter *catalog.Filter) bool {
	return view.Parent != nil && view.Parent.Through == "" && filter.Pick == view.Parent.Resource && filter.Column == view.Parent.Column
}

// filterControl chooses what a filter's chip opens.
func filterControl(c *request, view *catalog.View, l list, filter *catalog.Filter) (ui.Filter, error) {
	switch {
	case filter.Range != "":
		control := rangeControl(l, filter)
		if filter.Range == forms.Decimal {
			l.inReadersNotation(control.Range)
		}
		control.Panel = &ui.FilterPanel{Emptiness: emptinessField(l, filter)}
		return control, nil
	case filter.IsBare():
		return l.filter(filter.Name+catalog.EmptySuffix, c.lang.Label(filter.Label), emptiness(c.lang)), nil
	}
	panel, err := filterPanel(c, view, l, filter)
	return ui.Filter{Label: c.lang.Label(filter.Label), Panel: &panel}, err
}

func emptiness(lang *locale.Language) []forms.Choice {
	return []forms.Choice{{Value: "true", Label: lang.Say("Empty")}, {Value: "false", Label: lang.Say("Not empty")}}
}

// emptinessField has no options if the filter does not offer it.
func emptinessField(l list, filter *catalog.Filter) ui.Field {
	if !filter.Empty {
		return ui.Field{}
	}
	name := filter.Name + catalog.EmptySuffix
	choices := append([]forms.Choice{{Label: l.lang.Say("Empty or not")}}, emptiness(l.lang)...)
	return ui.Field{Control: ui.Picker, Name: name, Options: options(choices, []string{l.match.Get(name)})}
}

func rangeControl(l list, filter *catalog.Filter) ui.Filter {
	return l.rangeFilter(l.lang.Label(filter.Label), filter.Name+catalog.FromSuffix, filter.Name+catalog.ToSuffix, filter.Range == forms.Date)
}

func filterPanel(c *request, view *catalog.View, l list, filter *catalog.Filter) (ui.FilterPanel, error) {
	chosen := l.match[filter.Name]
	offered := options(translated(c.lang, filter.Choices), chosen)
	panel := ui.FilterPanel{Values: ui.Field{Control: ui.Picker, Name: filter.Name, Multiple: filter.Multiple, Options: offered}}
	if filter.Pick != "" {
		if err := fillPicker(c, view, l, filter, &panel); err != nil {
			return panel, err
		}
	}
	if !filter.Multiple {
		panel.Values.Options = slices.Insert(panel.Values.Options, 0, ui.Option{Label: c.lang.Say("Any"), Selected: len(chosen) == 0})
	}
	panel.Emptiness = emptinessField(l, filter)
	return panel, nil
}
