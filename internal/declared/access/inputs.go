package access

import (
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// This file says which of an action's inputs an actor may see, and which they may give.

// restrictedInputs lists the inputs of an action's form and of its rows that some actors may not see or give.
func restrictedInputs(action *catalog.Action) (restricted []*forms.Field) {
	for _, form := range []*forms.Form{action.Form, action.Row} {
		if form == nil {
			continue
		}
		for _, field := range form.Whole().Fields {
			if field.Restricted {
				restricted = append(restricted, field)
			}
		}
	}
	return restricted
}

// UnseenInputs names the inputs of an action, and of its rows, that the view's actor may not see.
func UnseenInputs(v *catalog.View, action *catalog.Action) (names []string) {
	for _, field := range restrictedInputs(action) {
		if !maySee(v, action, field) {
			names = append(names, field.Name)
		}
	}
	return names
}

// allowsInput asks the action's rule for an input or a group, if it has one.
func allowsInput(action *catalog.Action, name string, actor catalog.Actor) bool {
	rule, restricted := action.AllowInputs[name]
	return !restricted || catalog.Allows(rule, actor)
}

// maySee asks the action's own rules about an input, and those of each column that it is written to.
func maySee(v *catalog.View, action *catalog.Action, field *forms.Field) bool {
	if !allowsInput(action, field.Name, v.Actor) || field.Group != nil && !allowsInput(action, field.Group.Name, v.Actor) {
		return false
	}
	binding, related := action.Bindings[field.Name], action.RelatedOf(field)
	if related == nil {
		return seesAll(v, binding.Columns)
	}
	other, refusal := v.OpenResource(related.Resource.Name)
	if refusal != nil {
		return false
	}
	holder := v
	if related.RefersBack {
		holder = other
	}
	return seesAll(holder, related.Columns) && seesAll(other, binding.Columns) && allowsInput(counterpart(action, related), field.ShortName(), v.Actor)
}

func seesAll(v *catalog.View, columns []string) bool {
	return !slices.ContainsFunc(columns, func(column string) bool { return !v.CanSee(column) })
}

// counterpart is the related resource's own action that does to its records what action does.
func counterpart(action *catalog.Action, related *catalog.Related) *catalog.Action {
	if action.Work.Creates {
		return related.Create
	}
	return related.Update
}

// mayRunUnasked reports whether the actor may run another resource's action with nobody's approval, which a form could not ask for.
func mayRunUnasked(v *catalog.View, action *catalog.Action) bool {
	if action == nil || !catalog.Allows(action.Allow, v.Actor) {
		return false
	}
	needed, _ := (&Grant{View: v, Action: action}).NeedsApproval(1, UnknownForm{})
	return !needed
}

// hideInputs returns an action as the view's actor has it.
func hideInputs(v *catalog.View, action *catalog.Action) *catalog.Action {
	if restrictedInputs(action) == nil {
		return action
	}
	hides := func(field *forms.Field) bool {
		related := action.RelatedOf(field)
		return !maySee(v, action, field) || related != nil && !mayRunUnasked(v, counterpart(action, related))
	}
	own := *action
	own.Form = action.Form.Hide(hides)
	if action.Row != nil {
		own.Row = action.Row.Hide(hides)
	}
	return &own
}

// Hiding returns the grant with more of its form's inputs hidden.
func (g *Grant) Hiding(hides func(*forms.Field) bool) *Grant {
	action := *g.Action
	action.Form = action.Form.Hide(hides)
	return &Grant{View: g.View, Action: &action}
}

// MayCreate reports whether the actor may make a related record, and can give all that it needs.
func (g *Grant) MayCreate(related *catalog.Related) bool {
	if !mayRunUnasked(g.View, related.Create) {
		return false
	}
	form, offered := g.Action.Form, false
	for _, field := range form.Whole().Fields {
		switch {
		case field.Group != related.Group:
		case !form.IsHidden(field.Name):
			if !allowsInput(related.Create, field.ShortName(), g.Actor) {
				return false
			}
			offered = true
		case field.Required && (g.Action.Work.Updates || !field.HasDefault()):
			return false
		}
	}
	return offered
}

// lacksInput reports whether the action needs an input that the actor may not give, and that nothing can fill in.
// What a Defaults method fills in is known only once the form opens.
func (g *Grant) lacksInput() bool {
	action := g.Action
	if restrictedInputs(action) == nil || action.Work.Updates {
		return false
	}
	needed := func(field *forms.Field) bool {
		return field.Required && !field.HasDefault() && action.RelatedOf(field) == nil
	}
	switch {
	case action.Row != nil && slices.ContainsFunc(action.Row.Hidden, needed):
		return true
	case action.Work.Input.Defaults == nil && slices.ContainsFunc(action.Form.Hidden, needed):
		return true
	}
	return slices.ContainsFunc(action.Related, func(related *catalog.Related) bool { return related.Required && !g.MayCreate(related) })
}

// ErrNeedsHiddenInput refuses an action whose form the actor cannot complete.
func (g *Grant) ErrNeedsHiddenInput() error {
	return fault.New(fault.Forbidden, "%s does not have permission for “%s”, which needs an input that they may not give.",
		g.Actor.Name, g.Action.LabelText())
}
