package catalog

import (
	"iter"
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// Approval says when an action needs a second person, and who that may be.
type Approval struct {
	Approvers    func(Actor) bool
	ByActor      func(Actor) bool
	OverTargets  int
	ByInput      func(actor Actor, form any) bool
	InputType    reflect.Type
	ExpiresAfter time.Duration
}

// UnknownForm stands for inputs that can no longer be read. Any rule about them says yes.
type UnknownForm struct{}

// NeedsApproval asks whether a request must be approved, and whether its inputs
// are among the reasons. With a nil form, the inputs are not asked about. A rule that panics says yes.
func (g *Grant) NeedsApproval(targets int64, form any) (needed, byInput bool) {
	rule := g.Action.Approval
	if rule == nil {
		return false, false
	}
	says := func(ask func() bool) bool {
		answer := true
		_ = fault.Catch(func() error { answer = ask(); return nil })
		return answer
	}
	always := rule.ByActor == nil && rule.ByInput == nil && rule.OverTargets == 0
	byActor := rule.ByActor != nil && says(func() bool { return rule.ByActor(g.Actor) })
	_, unknown := form.(UnknownForm)
	byInput = rule.ByInput != nil && form != nil && (unknown || says(func() bool { return rule.ByInput(g.Actor, form) }))
	return always || byActor || byInput || rule.OverTargets > 0 && targets > int64(rule.OverTargets), byInput
}

// MayApprove reports whether an actor, loaded in a request's tenant, may decide it. Nobody decides their own.
func (c *Catalog) MayApprove(actor Actor, a *models.Approval) bool {
	subject := SubjectOf(a)
	action := c.Action(subject)
	if action == nil || action.Approval == nil || actor.ID == a.InitiatorID || actor.TenantID != subject.TenantID {
		return false
	}
	// An approver must be able to see what they approve.
	_, err := c.Portal(a.Portal).View(actor, a.Resource)
	return err == nil && allows(action.Approval.Approvers, actor)
}

// HasApprovals reports whether any action can need approval.
func (c *Catalog) HasApprovals() bool {
	for range c.gated() {
		return true
	}
	return false
}

type placedAction struct {
	portal   *Portal
	resource *Resource
	action   *Action
}

func (c *Catalog) gated() iter.Seq[placedAction] {
	return func(yield func(placedAction) bool) {
		for _, portal := range c.Portals {
			for _, resource := range portal.Resources {
				for _, action := range resource.Actions {
					if action.Approval != nil && !yield(placedAction{portal, resource, action}) {
						return
					}
				}
			}
		}
	}
}

// Decidable narrows a query of approvals or rules to others' requests for actions of which the actor is an approver.
func (c *Catalog) Decidable(db *gorm.DB, actor Actor) *gorm.DB {
	return InSight(db, actor).Where("initiator_id <> ? AND portal || ' ' || resource || ' ' || action IN ?", actor.ID, c.approvable(actor))
}

// VisibleApprovals narrows a query of approvals or rules to the actor's own and those they may decide; for an admin, all.
func (c *Catalog) VisibleApprovals(db *gorm.DB, actor Actor) *gorm.DB {
	return InSight(db, actor).Where("? OR initiator_id = ? OR portal || ' ' || resource || ' ' || action IN ?",
		actor.Admin, actor.ID, c.approvable(actor))
}

// IsApprover reports whether an actor may approve any action.
func (c *Catalog) IsApprover(actor Actor) bool { return len(c.approvable(actor)) > 0 }

// IsApproverOf reports whether an actor may approve requests for an action.
func (c *Catalog) IsApproverOf(actor Actor, requested models.Requested) bool {
	r := requested.Asked()
	return slices.Contains(c.approvable(actor), r.Portal+" "+r.Resource+" "+r.Action)
}

func (c *Catalog) approvable(actor Actor) []string {
	var names []string
	for gated := range c.gated() {
		_, err := gated.portal.View(actor, gated.resource.Name)
		// An admin looks into every tenant from outside, and is loaded in it when they decide.
		looksIn := actor.Admin && actor.TenantID == ""
		if (err == nil || looksIn) && allows(gated.action.Approval.Approvers, actor) {
			names = append(names, gated.portal.Name+" "+gated.resource.Name+" "+gated.action.Name)
		}
	}
	return names
}

// InSight narrows a query of rows with a tenant_id to the actor's tenant. Outside any, an admin sees them all.
func InSight(db *gorm.DB, actor Actor) *gorm.DB {
	switch {
	case actor.TenantID != "":
		return db.Where("tenant_id = ?", actor.TenantID)
	case actor.Admin:
		return db.Where("TRUE")
	}
	return db.Where("tenant_id IS NULL")
}

// ActorFor loads an actor again, in the tenant of a request.
func (c *Catalog) ActorFor(db *gorm.DB, actorID string, r models.Requested) (Actor, error) {
	return c.directory.Actor(db.Statement.Context, db, actorID, SubjectOf(r).TenantID)
}
