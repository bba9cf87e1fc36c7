// Package labels lists the words of an application that can be translated: those that it declares, and those in its source.
package labels

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// List gathers an application's words.
type List struct{ locale.Wanted }

// New returns an empty List.
func New() List { return List{locale.Wanted{Labels: map[string]bool{}, Phrases: map[string]bool{}}} }

// Add takes labels. It skips those with no word in them.
func (l List) Add(labels ...string) {
	for _, label := range labels {
		if _, known := l.Labels[label]; !known && strings.ContainsFunc(label, unicode.IsLetter) {
			l.Labels[label] = false
		}
	}
}

// AddDeclared takes the labels of every portal. db is asked for the values of enums.
func (l List) AddDeclared(ctx context.Context, db *gorm.DB, declared *catalog.Catalog) error {
	for _, portal := range declared.Portals {
		l.Add(portal.Label)
		for _, panel := range slices.Concat(portal.Widgets, portal.Pages) {
			l.Add(panel.Label)
		}
		for _, resource := range portal.Resources {
			if err := l.addResource(db, portal, resource); err != nil {
				return err
			}
			for _, action := range resource.Actions {
				l.addAction(ctx, catalog.FormContext{View: &catalog.View{Portal: portal, Resource: resource}, DB: db}, action)
			}
		}
	}
	return nil
}

func (l List) addResource(db *gorm.DB, portal *catalog.Portal, resource *catalog.Resource) error {
	l.Add(resource.Label, resource.Noun)
	l.Labels[resource.Nouns] = true
	var mayBeEnums []string
	for _, column := range resource.Columns {
		l.Add(column.Label)
		l.addBadges(column)
		if column.Text == nil && column.Tones == nil {
			mayBeEnums = append(mayBeEnums, column.Name)
		}
	}
	for _, filter := range resource.Filters {
		l.Add(filter.Label)
		l.addChoices(filter.Choices)
		if filter.IsBare() {
			mayBeEnums = append(mayBeEnums, filter.Column)
		}
	}
	for _, name := range mayBeEnums {
		trace, _ := portal.Trace(resource, name)
		if trace.Owner.Table.Field(trace.Column) == nil {
			continue
		}
		column, err := trace.Owner.Table.All(db).Stored(trace.Column)
		if err != nil {
			return err
		}
		l.Add(column.Labels...)
	}
	return nil
}

func (l List) addBadges(column *catalog.Column) {
	for value := range column.Tones {
		text := cells.BadgeText(value, column.Tones)
		// A function's text is known only where the tones are given by it.
		if value != "true" && value != "false" && (column.Text == nil || text == value) {
			l.Add(text)
		}
	}
}

func (l List) addChoices(choices []forms.Choice) {
	for _, choice := range choices {
		l.Add(choice.Label)
	}
}

func (l List) addAction(ctx context.Context, form catalog.FormContext, action *catalog.Action) {
	l.Add(action.Description, action.Confirm)
	switch resource := form.View.Resource; {
	case action.Label == "Add "+resource.Noun, action.Label == "Attach "+resource.Nouns:
		// Package locale puts these together.
	case action.Placement == catalog.OnResource && action.Row == nil:
		l.Add(action.Label)
	default:
		l.Add(action.Phrase)
	}
	if !action.Work.Exports {
		l.addForm(ctx, form, action.Form, action.Work.Input)
	}
	if action.Row != nil {
		l.addForm(ctx, form, action.Row, action.Work.Row)
	}
}

func (l List) addForm(ctx context.Context, c catalog.FormContext, form *forms.Form, input catalog.Input) {
	for _, field := range form.Fields {
		l.Add(field.Label, field.Help)
		l.addChoices(field.Choices)
		if field.Group != nil {
			l.Add(field.Group.Label, field.Group.Help)
		}
		if !field.Dynamic || !field.TranslatesChoices() {
			continue
		}
		// There is no actor and no record. Choices that need them are left for the translator to add.
		_ = fault.Catch(func() error {
			choices, err := input.Choices(ctx, c, field.Type)
			l.addChoices(choices)
			return err
		})
	}
}
