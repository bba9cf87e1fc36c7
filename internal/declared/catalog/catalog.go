// Package catalog holds an application's declarations with their types erased:
// portals, resources and actions.
package catalog

import (
	"iter"
	"net/url"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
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

// Catalog is everything an application declared, checked.
type Catalog struct {
	Portals []*Portal
	// Prefix is the path that the handler is mounted at. Each portal's Path begins with it.
	Prefix string
}

// Portal returns the portal with that name, or nil.
func (c *Catalog) Portal(name string) *Portal {
	return find(c.Portals, func(p *Portal) bool { return p.Name == name })
}

// HasTenants reports whether any portal has tenants.
func (c *Catalog) HasTenants() bool { return slices.ContainsFunc(c.Portals, (*Portal).Tenanted) }

// Queues lists the queues that run types name.
func (c *Catalog) Queues() []string {
	var queues []string
	for placed := range c.Actions() {
		if queue := placed.Action.Work.Queue; queue != "" && !slices.Contains(queues, queue) {
			queues = append(queues, queue)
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

// Declared erases a portal of the interactions package, which sets it. It
// keeps the erased types out of that package's public API.
var Declared func(portal any) *Portal

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}

// Root is the path of the portal's pages, for a tenant if it has them.
func (p *Portal) Root(tenantSlug string) string {
	return strings.Replace(p.Path, TenantSegment, url.PathEscape(tenantSlug), 1)
}

// RunFilePath is where a run's file is downloaded.
func (p *Portal) RunFilePath(tenantSlug, runID, fileID string) string {
	return p.Root(tenantSlug) + "/runs/" + runID + "/files/" + fileID
}

// HasApprovals reports whether any action can need approval.
func (c *Catalog) HasApprovals() bool {
	for placed := range c.Actions() {
		if placed.Action.Approval != nil {
			return true
		}
	}
	return false
}

// PlacedAction is an action with the portal and the resource that offer it.
type PlacedAction struct {
	Portal   *Portal
	Resource *Resource
	Action   *Action
}

// Actions yields every action of every portal, in the order of their declaration.
func (c *Catalog) Actions() iter.Seq[PlacedAction] {
	return func(yield func(PlacedAction) bool) {
		for _, portal := range c.Portals {
			for _, resource := range portal.Resources {
				for _, action := range resource.Actions {
					if !yield(PlacedAction{portal, resource, action}) {
						return
					}
				}
			}
		}
	}
}
