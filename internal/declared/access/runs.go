package access

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// VisibleRuns narrows a query of runs to those that an actor of the portal may know of.
func VisibleRuns(p *catalog.Portal, db *gorm.DB, actor catalog.Actor) *gorm.DB {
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
func (c *Authorizer) Home(actor catalog.Actor) *catalog.Portal {
	var home *catalog.Portal
	for _, portal := range c.Catalog.Portals {
		if portal.Admits(actor) && (home == nil || portal.HasRuns && !home.HasRuns) {
			home = portal
		}
	}
	return home
}

// ErrNotController refuses those whom MayControl does not allow.
var ErrNotController = fault.New(fault.Forbidden, "Only the person who asked for this, or an admin, can do that.")

// MayControl reports whether an actor who can see a run may cancel, pause or retry it.
func MayControl(actor catalog.Actor, requested models.Requested) bool {
	return actor.Admin || actor.ID == requested.Asked().InitiatorID
}

// MayInspect reports whether an actor who can see a run may read its inputs, result and errors.
func (c *Authorizer) MayInspect(actor catalog.Actor, run *models.Run) bool {
	return MayControl(actor, run) || c.mayRun(actor, run)
}

// MayRepeat reports whether to offer an actor a retry. Dispatch has the last word.
func (c *Authorizer) MayRepeat(actor catalog.Actor, run *models.Run) bool {
	subject := SubjectOf(run)
	// An admin looking in from outside the tenant has to be loaded inside it before any rule can be asked.
	if actor.Admin && subject.TenantID != actor.TenantID {
		return c.Action(subject) != nil
	}
	return c.mayRun(actor, run)
}

func (c *Authorizer) mayRun(actor catalog.Actor, run *models.Run) bool {
	// The run's own portal decides: another may offer the name under a wider rule.
	subject := SubjectOf(run)
	action := c.Action(subject)
	if action == nil || subject.TenantID != actor.TenantID {
		return false
	}
	view, err := c.Catalog.Portal(run.Portal).View(actor, run.Resource)
	if err == nil {
		_, err = Allow(view, action)
	}
	return err == nil
}

// ViewOf opens a run's resource for a reader: in the run's own portal, or else in one that has the same records.
func (c *Authorizer) ViewOf(actor catalog.Actor, run *models.Run) (*catalog.View, error) {
	own := c.Catalog.Portal(run.Portal).Resource(run.Resource)
	for _, portal := range append([]*catalog.Portal{c.Catalog.Portal(run.Portal)}, c.Catalog.Portals...) {
		if view, err := portal.View(actor, run.Resource); err == nil && own != nil && view.Resource.Table.Model() == own.Table.Model() {
			return view, nil
		}
	}
	return nil, fault.New(fault.Forbidden, "%s does not have access to %s.", actor.Name, run.Nouns)
}
