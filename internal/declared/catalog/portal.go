package catalog

import (
	"net/url"
	"strings"
)

// TenantSegment stands for the tenant's slug in a portal's path.
const TenantSegment = "{tenant}"

// Portal is a set of resources under one path, such as /admin. interactions.Portal documents the fields that it shares.
type Portal struct {
	Name      string
	Label     string
	Path      string
	Allow     func(Actor) bool
	Resources []*Resource
	// Widgets are on its home, and Pages are the application's own.
	Widgets, Pages []*Panel
	// HasRuns is set if the portal has the index of runs.
	HasRuns bool
	// Faults are mistakes found while the types were erased, for package compile to report.
	Faults []string
}

// HasTenants reports whether the portal shows one tenant at a time.
func (p *Portal) HasTenants() bool { return strings.Contains(p.Path, TenantSegment) }

// Resource returns the resource with that name, or nil. p may be nil.
func (p *Portal) Resource(name string) *Resource {
	if p == nil {
		return nil
	}
	return find(p.Resources, func(r *Resource) bool { return r.Name == name })
}

// Root returns the path that the portal's pages begin with, with the tenant's slug filled in if it has tenants.
func (p *Portal) Root(tenantSlug string) string {
	return strings.Replace(p.Path, TenantSegment, url.PathEscape(tenantSlug), 1)
}

// RunFilePath is where a run's file is downloaded.
func (p *Portal) RunFilePath(tenantSlug, runID, fileID string) string {
	return p.Root(tenantSlug) + "/runs/" + runID + "/files/" + fileID
}

// Admits reports whether an actor may enter the portal.
func (p *Portal) Admits(actor Actor) bool {
	return actor.ID != "" && p.HasTenants() == (actor.TenantID != "") && Allows(p.Allow, actor)
}
