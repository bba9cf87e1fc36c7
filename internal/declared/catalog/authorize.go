package catalog

import (
	"context"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// Subject is who asks to do what, and where, by name alone. A run stores it.
type Subject struct {
	ActorID   string
	TenantID  string
	Portal    string
	Resource  string
	Policy    string
	Action    string
	Placement Placement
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
		Action: run.Action, Placement: Placement(run.Placement), Undo: run.Kind == models.Undo,
	}
	if run.TenantID != nil {
		s.TenantID = *run.TenantID
	}
	if run.ParentVia != nil && run.ParentID != nil {
		s.ParentVia, s.ParentID = *run.ParentVia, *run.ParentID
	}
	return s
}

// View is a resource as one actor may see it.
type View struct {
	Actor    Actor
	Portal   *Portal
	Resource *Resource
	// Parent is set under a nested route.
	Parent *ParentRecord
}

// ParentRecord is the record that a nested view is under.
type ParentRecord struct {
	*Parent
	Key   string
	Title string
}

// Grant is leave to run an action on the records of a view that its predicate permits.
type Grant struct {
	*View
	Action *Action
}

// Authorize decides afresh, from the database as db sees it now, whether a
// subject may run its action. Dispatch asks it at submission and the executor
// before every chunk. A refusal is a *fault.Error.
func (c *Catalog) Authorize(ctx context.Context, db *gorm.DB, s Subject) (*Grant, error) {
	portal := c.Portal(s.Portal)
	resource := portal.Resource(s.Resource)
	action := c.Action(s)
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
	actor, err := c.directory.Actor(ctx, db, s.ActorID, s.TenantID)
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
			return nil, fault.New(fault.Forbidden, "%s are no longer listed under %s in the same way.", resource.Label, parentName)
		}
		if view, err = view.Under(db, parentName, s.ParentID); err != nil {
			return nil, err
		}
	}
	return view.Grant(action)
}

// Admits reports whether an actor may enter the portal.
func (p *Portal) Admits(actor Actor) bool {
	return actor.ID != "" && p.Tenanted() == (actor.TenantID != "") && allows(p.Allow, actor)
}

// View opens a resource for an actor.
func (p *Portal) View(actor Actor, resourceName string) (*View, error) {
	resource := p.Resource(resourceName)
	switch {
	case resource == nil:
		return nil, fault.New(fault.NotFound, "There is no such page.")
	case !p.Admits(actor), resource.Policy.Allow != nil && !allows(resource.Policy.Allow, actor):
		return nil, fault.New(fault.Forbidden, "%s does not have access to %s.", actor.Name, resource.Nouns)
	}
	return &View{Actor: actor, Portal: p, Resource: resource}, nil
}

// Under narrows the view to one parent's records. The actor must be able to see the parent.
func (v *View) Under(db *gorm.DB, parentName, key string) (*View, error) {
	parent := v.Resource.Parent(parentName)
	if parent == nil {
		return nil, fault.New(fault.NotFound, "There is no such page.")
	}
	parentView, err := v.OpenResource(parentName)
	if err != nil {
		return nil, err
	}
	record, err := parentView.Find(db, key)
	if err != nil {
		return nil, err
	}
	nested, resource := *v, parentView.Resource
	nested.Parent = &ParentRecord{Parent: parent, Key: resource.Table.Key(record), Title: resource.Title(record)}
	return &nested, nil
}

// OpenResource opens another resource of the portal for the same actor.
func (v *View) OpenResource(resourceName string) (*View, error) {
	return v.Portal.View(v.Actor, resourceName)
}

// Records returns what the actor may reach.
func (v *View) Records(db *gorm.DB) records.Query { return v.Restrict(v.Resource.Table.All(db)) }

// Restrict narrows a set of the resource's records to what the actor may reach.
func (v *View) Restrict(set records.Query) records.Query {
	table := v.Resource.Table
	query := narrow(set, v.Actor, v.Resource.Policy.Scopes...)
	if v.Parent != nil {
		query = query.Where(table.Equals(v.Parent.Column, v.Parent.Key))
	}
	return query
}

// Find returns one record of the view. One out of scope reads the same as one that does not exist.
func (v *View) Find(db *gorm.DB, key string) (any, error) {
	record, err := v.Records(db).Find(key)
	if err == nil && record == nil {
		err = fault.New(fault.NotFound, "The %s does not exist, or is not available to you.", v.Resource.Noun)
	}
	return record, err
}

// Scoped is the query that an application's code gets for a resource of the portal.
func (v *View) Scoped(db *gorm.DB, resourceName string) *gorm.DB {
	view := v
	if resourceName != v.Resource.Name {
		var err error
		if view, err = v.OpenResource(resourceName); err != nil {
			refused := db.Session(&gorm.Session{NewDB: true})
			// Not wrapped: the refusal's words were not written for this place.
			_ = refused.AddError(fmt.Errorf("the actor cannot open the resource %q: %s", resourceName, err.Error()))
			return refused
		}
	}
	return view.Records(db).DB()
}

// Grant asks whether the actor may run an action of the view's resource.
func (v *View) Grant(action *Action) (*Grant, error) {
	if !allows(action.Allow, v.Actor) {
		return nil, fault.New(fault.Forbidden, "%s does not have permission for “%s”.", v.Actor.Name, action.Label)
	}
	return &Grant{View: v, Action: action}, nil
}

// Grants lists what the actor may run in one placement.
func (v *View) Grants(placement Placement) []*Grant {
	var grants []*Grant
	for _, action := range v.Resource.Actions {
		if action.Placement != placement {
			continue
		}
		if grant, err := v.Grant(action); err == nil {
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
		Undo: g.Action.Work.Kind == models.Undo,
	}
	if g.Parent != nil {
		s.ParentVia, s.ParentID = g.Parent.Via(), g.Parent.Key
	}
	return s
}

// Refusal asks the action's predicate about a record. Any error, or a panic, refuses it.
func (g *Grant) Refusal(record any) error {
	if g.Action.When == nil {
		return nil
	}
	return fault.Catch(func() error { return g.Action.When(g.Actor, record) })
}

// Eligible narrows a query by the predicate's SQL twin, if it has one.
func (g *Grant) Eligible(query records.Query) records.Query {
	if g.Action.WhenSQL == nil {
		return query
	}
	return narrow(query, g.Actor, g.Action.WhenSQL)
}

// allows fails closed: a rule that is missing, or panics, refuses.
func allows(rule func(Actor) bool, actor Actor) bool {
	allowed := false
	_ = fault.Catch(func() error { allowed = rule != nil && rule(actor); return nil })
	return allowed
}
