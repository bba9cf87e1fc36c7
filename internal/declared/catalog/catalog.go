// Package catalog holds an application's declarations with their types erased,
// and Authorize, the one function that decides who may do what.
package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Actor has the fields of interactions.Actor, which documents them.
type Actor struct {
	ID         string
	Name       string
	Email      string
	Admin      bool
	Roles      []string
	TenantID   string
	TenantSlug string
	TenantName string
	Zone       *time.Location
}

// Directory loads actors. For a user or a tenant that is gone, or a user who
// is not in the tenant, it returns a fault.Forbidden.
type Directory interface {
	Actor(ctx context.Context, db *gorm.DB, actorID, tenantID string) (Actor, error)
}

// Catalog is everything an application declared, checked.
type Catalog struct {
	Portals []*Portal
	// Prefix is the path that the handler is mounted at. Each portal's Path begins with it.
	Prefix    string
	directory Directory
}

// Portal returns the portal with that name, or nil.
func (c *Catalog) Portal(name string) *Portal {
	return find(c.Portals, func(p *Portal) bool { return p.Name == name })
}

// HasTenants reports whether any portal has tenants.
func (c *Catalog) HasTenants() bool { return slices.ContainsFunc(c.Portals, (*Portal).Tenanted) }

// Action returns the action that a subject names, or nil.
func (c *Catalog) Action(s Subject) *Action {
	action := c.Portal(s.Portal).Resource(s.Resource).Action(s.Action, s.Placement)
	if action != nil && s.Undo {
		return action.Undo
	}
	return action
}

// Queues lists the queues that run types name.
func (c *Catalog) Queues() []string {
	var queues []string
	for _, portal := range c.Portals {
		for _, resource := range portal.Resources {
			for _, action := range resource.Actions {
				if queue := action.Work.Queue; queue != "" && !slices.Contains(queues, queue) {
					queues = append(queues, queue)
				}
			}
		}
	}
	return queues
}

// TenantSegment stands for the tenant's slug in a portal's path.
const TenantSegment = "{tenant}"

// Portal is a set of resources under one path.
type Portal struct {
	Name      string
	Label     string
	Path      string
	Allow     func(Actor) bool
	Resources []*Resource
	HasRuns   bool
	// Faults are those that only the typed declaration could show.
	Faults []string
}

// Tenanted reports whether the portal shows one tenant at a time.
func (p *Portal) Tenanted() bool { return strings.Contains(p.Path, TenantSegment) }

// Resource returns the resource with that name, or nil. p may be nil.
func (p *Portal) Resource(name string) *Resource {
	if p == nil {
		return nil
	}
	return find(p.Resources, func(r *Resource) bool { return r.Name == name })
}

// Scope narrows a query to what an actor may reach.
type Scope func(*gorm.DB, Actor) *gorm.DB

// Policy says who may open a resource and which records they reach.
type Policy struct {
	Name   string
	Allow  func(Actor) bool
	Scopes []Scope
}

func narrow(query records.Query, actor Actor, scopes ...Scope) records.Query {
	for _, scope := range scopes {
		query = query.Scope(func(db *gorm.DB) *gorm.DB { return scope(db, actor) })
	}
	return query
}

// Declared erases a portal of the interactions package, which sets it. It
// keeps the erased types out of that package's public API.
var Declared func(portal any) *Portal

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
