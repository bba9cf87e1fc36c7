package service

import (
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// MaxTenantsListed is how many tenants a menu offers. An admin reaches any other by its address.
const MaxTenantsListed = 200

// ErrNotFound is the error for a place that does not exist, or that the caller must not learn of.
var ErrNotFound = fault.New(fault.NotFound, "There is no such page, or it is not available to you.")

// ErrNotAdmitted is the error for a portal whose rule refuses the caller.
var ErrNotAdmitted = fault.New(fault.Forbidden, "You do not have access to this part.")

// Enter confines the caller to a portal, if it admits them.
func (c *Caller) Enter(portal *catalog.Portal) error {
	if portal.HasTenants() && c.Actor.TenantID == "" {
		return ErrNotFound // Another's tenant reads the same as one that does not exist.
	}
	if !portal.Admits(c.Actor) {
		return ErrNotAdmitted
	}
	c.portal = portal
	return nil
}

// HasPortal reports whether any portal admits the caller.
func (c *Caller) HasPortal() bool { return c.service.admits(c.Actor) }

// admits reports whether any portal admits an actor.
func (s *Service) admits(actor catalog.Actor) bool {
	return slices.ContainsFunc(s.Catalog.Portals, func(p *catalog.Portal) bool { return p.Admits(actor) })
}

// portals returns the portal that the caller has entered. A script enters none, and has all that admit it.
func (c *Caller) portals() []*catalog.Portal {
	if c.portal != nil {
		return []*catalog.Portal{c.portal}
	}
	return slices.DeleteFunc(slices.Clone(c.service.Catalog.Portals), func(p *catalog.Portal) bool { return !p.Admits(c.Actor) })
}

// Destination is a portal that the caller may enter, with who they are there.
type Destination struct {
	Portal *catalog.Portal
	Actor  catalog.Actor
}

// Destinations lists where the caller may go: outside any tenant first, and then tenant by tenant.
func (c *Caller) Destinations() ([]Destination, error) {
	actors, err := c.inEachTenant()
	if err != nil {
		return nil, err
	}
	var destinations []Destination
	for _, actor := range actors {
		for _, portal := range c.service.Catalog.Portals {
			if portal.Admits(actor) {
				destinations = append(destinations, Destination{portal, actor})
			}
		}
	}
	return destinations, nil
}

// inEachTenant loads the caller outside any tenant, and in each of their first tenants.
func (c *Caller) inEachTenant() ([]catalog.Actor, error) {
	identity := c.service.identity
	if identity == nil {
		outside := c.Actor
		outside.TenantID, outside.TenantSlug, outside.TenantName, outside.Roles = "", "", "", nil
		inside, err := c.service.accounts().InTenants(c.ctx, c.userID, MaxTenantsListed)
		return append([]catalog.Actor{outside}, inside...), err
	}
	// An application's own identity may give roles outside any tenant.
	outside, err := identity.Actor(c.ctx, c.db, c.userID, "")
	if err != nil && !fault.Is(err, fault.Forbidden) {
		return nil, err
	}
	inside, err := identity.InTenants(c.ctx, c.db, c.userID, MaxTenantsListed)
	return append([]catalog.Actor{outside}, inside...), err
}
