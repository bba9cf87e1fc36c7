package access

import (
	"encoding/json"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/models"
)

// This file checks the inputs that were given in a stored run or request against what an actor may see and give now.

// givenInputs names the inputs that a request's initiator entered or changed, and those that its rows are read into.
func givenInputs(requested models.Requested) ([]string, error) {
	var shown []forms.Shown
	if err := json.Unmarshal(requested.Asked().ShownInput, &shown); err != nil {
		return nil, err
	}
	names, err := importfile.MappedFields(requested)
	for _, input := range shown {
		if !input.Default {
			names = append(names, input.Name)
		}
	}
	return names, err
}

// CheckGiven refuses a request that has an input which the actor may not give.
func (g *Grant) CheckGiven(requested models.Requested) error {
	form, row := g.Action.Form, g.Action.Row
	if len(form.Hidden) == 0 && (row == nil || len(row.Hidden) == 0) {
		return nil
	}
	given, err := givenInputs(requested)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(given, func(name string) bool { return form.IsHidden(name) || row != nil && row.IsHidden(name) }) {
		return fault.New(fault.Forbidden, "%s does not have permission for one of the inputs that were given to “%s”.",
			g.Actor.Name, g.Action.LabelText())
	}
	return nil
}

// UnseenOf is UnseenInputs for the action of a request. declared is false if that no longer exists.
func (auth *Authorizer) UnseenOf(actor catalog.Actor, requested models.Requested) (names []string, declared bool) {
	subject := SubjectOf(requested)
	action := auth.Action(subject)
	if action == nil {
		return nil, false
	}
	portal := auth.Catalog.Portal(subject.Portal)
	return UnseenInputs(&catalog.View{Actor: actor, Portal: portal, Resource: portal.Resource(subject.Resource)}, action), true
}

// SeesGivenInputs reports whether an actor may see every input that was given in a request.
func (auth *Authorizer) SeesGivenInputs(actor catalog.Actor, requested models.Requested) bool {
	unseen, declared := auth.UnseenOf(actor, requested)
	if len(unseen) == 0 {
		return declared
	}
	given, err := givenInputs(requested)
	return err == nil && !slices.ContainsFunc(given, func(name string) bool { return slices.Contains(unseen, name) })
}
