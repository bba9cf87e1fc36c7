package service

import (
	"encoding/json"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/models"
)

// This file keeps the inputs of a run or a request from those who may not see them.

// shownInputs returns those inputs of a request that the caller may see.
func (c *Caller) shownInputs(request *models.Request) ([]forms.Shown, error) {
	var inputs []forms.Shown
	if err := json.Unmarshal(request.ShownInput, &inputs); err != nil || c.operator {
		return inputs, err
	}
	action := c.service.access.Action(access.SubjectOf(request))
	unseen := c.unseenInputs(request)
	hidesFile := c.hidesRows(request)
	return slices.DeleteFunc(inputs, func(input forms.Shown) bool {
		if action == nil || action.Form.Field(input.Name) == nil {
			return input.Restricted // Its rule is gone.
		}
		return slices.Contains(unseen, input.Name) || hidesFile && len(input.Files) > 0
	}), nil
}

// hidesRows reports whether a request is an import whose file has a column for an input that the caller may not see.
func (c *Caller) hidesRows(request *models.Request) bool {
	action := c.service.access.Action(access.SubjectOf(request))
	if c.operator || action == nil || action.Row == nil {
		return false
	}
	unseen := c.unseenInputs(request)
	if len(unseen) == 0 {
		return false
	}
	mapped, err := importfile.MappedFields(request)
	return err != nil || slices.ContainsFunc(mapped, func(name string) bool { return slices.Contains(unseen, name) })
}

// unseenInputs names the inputs of a request's action that the caller may not see.
func (c *Caller) unseenInputs(request *models.Request) []string {
	unseen, _ := c.service.access.UnseenOf(c.Actor, request)
	if len(unseen) > 0 && access.SubjectOf(request).TenantID != c.Actor.TenantID {
		unseen, _ = c.service.access.UnseenOf(c.actorInTenantOf(request), request)
	}
	return unseen
}

// actorInTenantOf loads an admin who looks in from outside with their roles in a request's tenant, if they can enter it.
func (c *Caller) actorInTenantOf(request *models.Request) catalog.Actor {
	actor, err := c.service.access.ActorFor(c.db, c.Actor.ID, request)
	if err != nil {
		return c.Actor
	}
	return actor
}
