package catalog

import (
	"fmt"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
)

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

// Admits reports whether an actor may enter the portal.
func (p *Portal) Admits(actor Actor) bool {
	return actor.ID != "" && p.Tenanted() == (actor.TenantID != "") && Allows(p.Allow, actor)
}

// View opens a resource for an actor.
func (p *Portal) View(actor Actor, resourceName string) (*View, error) {
	resource := p.Resource(resourceName)
	switch {
	case resource == nil:
		return nil, fault.New(fault.NotFound, "There is no such page.")
	case !p.Admits(actor), resource.Policy.Allow != nil && !Allows(resource.Policy.Allow, actor):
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
	query := ApplyScopes(set, v.Actor, v.Resource.Policy.Scopes...)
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

// Allows asks an application's rule about an actor. One that is missing, or panics, refuses.
func Allows(rule func(Actor) bool, actor Actor) bool {
	allowed := false
	_ = fault.Catch(func() error { allowed = rule != nil && rule(actor); return nil })
	return allowed
}

// ApplyScopes narrows a query by each scope, for an actor.
func ApplyScopes(query records.Query, actor Actor, scopes ...Scope) records.Query {
	for _, scope := range scopes {
		query = query.Scope(func(db *gorm.DB) *gorm.DB { return scope(db, actor) })
	}
	return query
}
