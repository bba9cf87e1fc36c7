// Package access decides who may run or approve which action. Dispatch asks it at
// submission, and the worker before every chunk.
package access

import (
	"context"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Directory loads actors. For a user or a tenant that is gone, or a user who
// is not in the tenant, it returns a fault.Forbidden.
type Directory interface {
	Actor(ctx context.Context, db *gorm.DB, actorID, tenantID string) (catalog.Actor, error)
}

// Authorizer decides from an application's declarations, and from its users as they are now.
type Authorizer struct {
	Catalog   *catalog.Catalog
	Directory Directory
}

// Subject is who asks to do what, and where, by name alone. A run stores it.
type Subject struct {
	ActorID   string
	TenantID  string
	Portal    string
	Resource  string
	Policy    string
	Action    string
	Placement catalog.Placement
	ParentVia string
	ParentID  string
	// Undo is set for the undoing of the action.
	Undo bool
}

// SubjectOf returns what a run or an approval was authorized for.
func SubjectOf(requested models.Requested) Subject {
	run := requested.Asked()
	s := Subject{
		ActorID: run.InitiatorID, Portal: run.Portal, Resource: run.Resource, Policy: run.Policy,
		Action: run.Action, Placement: catalog.Placement(run.Placement), Undo: kinds.Of(run.Kind).IsUndo,
	}
	if run.TenantID != nil {
		s.TenantID = *run.TenantID
	}
	if run.ParentVia != nil && run.ParentID != nil {
		s.ParentVia, s.ParentID = *run.ParentVia, *run.ParentID
	}
	return s
}

// Grant is permission to run an action on the records of a view that its When permits.
type Grant struct {
	*catalog.View
	Action *catalog.Action
}

// Authorize decides afresh, from the database as db sees it now, whether a
// subject may run its action. Dispatch asks it at submission and the executor
// before every chunk. A refusal is a *fault.Error.
func (auth *Authorizer) Authorize(ctx context.Context, db *gorm.DB, s Subject) (*Grant, error) {
	portal := auth.Catalog.Portal(s.Portal)
	resource := portal.Resource(s.Resource)
	action := auth.Action(s)
	if action == nil && s.Undo {
		return nil, fault.New(fault.Conflict, "The action %s.%s can no longer be undone.", s.Resource, s.Action)
	}
	if action == nil {
		return nil, fault.New(fault.NotFound, "The action %s.%s no longer exists.", s.Resource, s.Action)
	}
	if resource.Policy.Name != s.Policy {
		return nil, fault.New(fault.Forbidden,
			"The policy %q that permitted this has been replaced by %q.", s.Policy, resource.Policy.Name)
	}
	actor, err := auth.Directory.Actor(ctx, db, s.ActorID, s.TenantID)
	if err != nil {
		return nil, err
	}
	view, err := portal.View(actor, s.Resource)
	if err != nil {
		return nil, err
	}
	if s.ParentVia != "" {
		parentName, _, _ := strings.Cut(s.ParentVia, ":")
		if parent := resource.Parent(parentName); parent == nil || parent.Via() != s.ParentVia {
			return nil, fault.New(fault.Forbidden, "%s are no longer listed under %s in the same way.", message.Label(resource.Label), parentName)
		}
		if view, err = view.UnderParent(db, parentName, s.ParentID); err != nil {
			return nil, err
		}
	}
	return AllowHere(view, action)
}

// AllowHere is Allow for a view that has its parent, if it is to have one. It also asks whether the action is offered there.
func AllowHere(v *catalog.View, action *catalog.Action) (*Grant, error) {
	grant, err := Allow(v, action)
	switch {
	case err != nil || v.Offers(action):
		return grant, err
	case action.Work.Joins:
		return nil, fault.New(fault.BadRequest, "“%s” needs a parent that %s are joined to, many to many.", action.LabelText(), message.Label(v.Resource.Nouns))
	}
	return nil, fault.New(fault.BadRequest, "“%s” is not offered under %s. Add the record first, and then attach it.", action.LabelText(), v.ParentTitle())
}

// Allow asks whether the actor may run an action of the view's resource, and which of its inputs they may give.
func Allow(v *catalog.View, action *catalog.Action) (*Grant, error) {
	if !catalog.Allows(action.Allow, v.Actor) {
		return nil, fault.New(fault.Forbidden, "%s does not have permission for “%s”.", v.Actor.Name, action.LabelText())
	}
	grant := &Grant{View: v, Action: hideInputs(v, action)}
	if grant.lacksInput() {
		return nil, grant.ErrNeedsHiddenInput()
	}
	return grant, nil
}

// Grants lists what the actor may run in one placement.
func Grants(v *catalog.View, placement catalog.Placement) []*Grant {
	var grants []*Grant
	for _, action := range v.Resource.Actions {
		if action.Placement != placement {
			continue
		}
		if grant, err := Allow(v, action); err == nil {
			grants = append(grants, grant)
		}
	}
	return grants
}

// Subject returns the names from which Authorize would decide this grant again.
func (g *Grant) Subject() Subject {
	s := Subject{
		ActorID: g.Actor.ID, TenantID: g.Actor.TenantID, Portal: g.Portal.Name, Resource: g.Resource.Name,
		Policy: g.Resource.Policy.Name, Action: g.Action.Name, Placement: g.Action.Placement,
		Undo: g.Action.Work.Traits().IsUndo,
	}
	if g.Parent != nil {
		s.ParentVia, s.ParentID = g.Parent.Via(), g.Parent.Key
	}
	return s
}

// Action returns the action that a subject names, or nil.
func (auth *Authorizer) Action(s Subject) *catalog.Action {
	action := auth.Catalog.Portal(s.Portal).Resource(s.Resource).Action(s.Action, s.Placement)
	if action != nil && s.Undo {
		return action.Undo
	}
	return action
}

// InZone returns the grant with its actor in another time zone.
func (g *Grant) InZone(zone *time.Location) *Grant {
	view := *g.View
	view.Actor.Zone = zone
	return &Grant{View: &view, Action: g.Action}
}
