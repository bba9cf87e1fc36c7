package catalog

import (
	"cmp"
	"net/url"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// VisibleRuns narrows a query of runs to those that an actor of the portal may know of.
func (p *Portal) VisibleRuns(db *gorm.DB, actor Actor) *gorm.DB {
	if !p.Admits(actor) {
		return db.Where("FALSE")
	}
	visible := InSight(db, actor)
	if !p.HasRuns {
		return visible.Where("initiator_id = ?", actor.ID)
	}
	if !p.Tenanted() && !actor.Admin {
		return visible.Where("portal = ?", p.Name)
	}
	return visible
}

// Home is the portal whose view of runs a caller with no page gets, or nil if none admits them.
func (c *Catalog) Home(actor Actor) *Portal {
	return cmp.Or(
		find(c.Portals, func(p *Portal) bool { return p.HasRuns && p.Admits(actor) }),
		find(c.Portals, func(p *Portal) bool { return p.Admits(actor) }))
}

// ErrNotController refuses those whom MayControl does not allow.
var ErrNotController = fault.New(fault.Forbidden, "Only the person who asked for this, or an admin, can do that.")

// MayControl reports whether an actor who can see a run may cancel, pause or retry it.
func MayControl(actor Actor, requested models.Requested) bool {
	return actor.Admin || actor.ID == requested.Asked().InitiatorID
}

// MayInspect reports whether an actor who can see a run may read its inputs, result and errors.
func (c *Catalog) MayInspect(actor Actor, run *models.Run) bool {
	return MayControl(actor, run) || c.mayRun(actor, run)
}

// MayRepeat reports whether to offer an actor a retry. Dispatch has the last word.
func (c *Catalog) MayRepeat(actor Actor, run *models.Run) bool {
	subject := SubjectOf(run)
	// An admin looking in from outside the tenant has to be loaded inside it before any rule can be asked.
	if actor.Admin && subject.TenantID != actor.TenantID {
		return c.Action(subject) != nil
	}
	return c.mayRun(actor, run)
}

func (c *Catalog) mayRun(actor Actor, run *models.Run) bool {
	// The run's own portal decides: another may offer the name under a wider rule.
	subject := SubjectOf(run)
	action := c.Action(subject)
	if action == nil || subject.TenantID != actor.TenantID {
		return false
	}
	view, err := c.Portal(run.Portal).View(actor, run.Resource)
	if err == nil {
		_, err = view.Grant(action)
	}
	return err == nil
}

// ViewOf opens a run's resource for a reader: in the run's own portal, or else in one that has the same records.
func (c *Catalog) ViewOf(actor Actor, run *models.Run) (*View, error) {
	own := c.Portal(run.Portal).Resource(run.Resource)
	for _, portal := range append([]*Portal{c.Portal(run.Portal)}, c.Portals...) {
		if view, err := portal.View(actor, run.Resource); err == nil && own != nil && view.Resource.Table.Model() == own.Table.Model() {
			return view, nil
		}
	}
	return nil, fault.New(fault.Forbidden, "%s does not have access to %s.", actor.Name, run.Nouns)
}

// Root is the path of the portal's pages, for a tenant if it has them.
func (p *Portal) Root(tenantSlug string) string {
	return strings.Replace(p.Path, TenantSegment, url.PathEscape(tenantSlug), 1)
}

// RunFilePath is where a run's file is downloaded.
func (p *Portal) RunFilePath(tenantSlug, runID, fileID string) string {
	return p.Root(tenantSlug) + "/runs/" + runID + "/files/" + fileID
}
