// Package catalog holds an application's declarations with their types erased:
// portals, resources and actions.
package catalog

import (
	"iter"
	"slices"

	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// Catalog is everything that an application has declared, once package compile has checked it and filled in the defaults.
type Catalog struct {
	Portals []*Portal
	// Prefix is the path that the handler is mounted at. Each portal's Path begins with it.
	Prefix string
	// Languages are those that staff can read the application in.
	Languages *locale.Set
}

// Portal returns the portal with that name, or nil.
func (c *Catalog) Portal(name string) *Portal {
	return find(c.Portals, func(p *Portal) bool { return p.Name == name })
}

// HasTenants reports whether any portal has tenants.
func (c *Catalog) HasTenants() bool { return slices.ContainsFunc(c.Portals, (*Portal).HasTenants) }

// Queues lists the queues that run types name.
func (c *Catalog) Queues() []string {
	var queues []string
	for placed := range c.Actions() {
		queue := placed.Action.Work.Queue
		if queue != "" && !slices.Contains(queues, queue) {
			queues = append(queues, queue)
		}
	}
	return queues
}

// find returns the first item that matches, or nil.
func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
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

// Journaled returns what each journaled action says that it writes.
func (c *Catalog) Journaled() (all []*journal.Declared) {
	for _, portal := range c.Portals {
		for _, resource := range portal.Resources {
			for _, action := range resource.Actions {
				if action.Work.Journal != nil {
					all = append(all, action.Work.Journal)
				}
			}
		}
	}
	return all
}
