package access

import (
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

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
func (c *Authorizer) MayApprove(actor catalog.Actor, a *models.Approval) bool {
	subject := SubjectOf(a)
	action := c.Action(subject)
	if action == nil || action.Approval == nil || actor.ID == a.InitiatorID || actor.TenantID != subject.TenantID {
		return false
	}
	// An approver must be able to see what they approve.
	_, err := c.Catalog.Portal(a.Portal).View(actor, a.Resource)
	return err == nil && catalog.Allows(action.Approval.Approvers, actor)
}

// Decidable narrows a query of approvals or rules to others' requests for actions of which the actor is an approver.
func (c *Authorizer) Decidable(db *gorm.DB, actor catalog.Actor) *gorm.DB {
	return InSight(db, actor).Where("initiator_id <> ? AND portal || ' ' || resource || ' ' || action IN ?", actor.ID, c.approvable(actor))
}

// VisibleApprovals narrows a query of approvals or rules to the actor's own and those they may decide; for an admin, all.
func (c *Authorizer) VisibleApprovals(db *gorm.DB, actor catalog.Actor) *gorm.DB {
	return InSight(db, actor).Where("? OR initiator_id = ? OR portal || ' ' || resource || ' ' || action IN ?",
		actor.Admin, actor.ID, c.approvable(actor))
}

// IsApprover reports whether an actor may approve any action.
func (c *Authorizer) IsApprover(actor catalog.Actor) bool { return len(c.approvable(actor)) > 0 }

// IsApproverOf reports whether an actor may approve requests for an action.
func (c *Authorizer) IsApproverOf(actor catalog.Actor, requested models.Requested) bool {
	r := requested.Asked()
	return slices.Contains(c.approvable(actor), r.Portal+" "+r.Resource+" "+r.Action)
}

func (c *Authorizer) approvable(actor catalog.Actor) []string {
	var names []string
	for gated := range c.Catalog.Actions() {
		if gated.Action.Approval == nil {
			continue
		}
		_, err := gated.Portal.View(actor, gated.Resource.Name)
		// An admin looks into every tenant from outside, and is loaded in it when they decide.
		looksIn := actor.Admin && actor.TenantID == ""
		if (err == nil || looksIn) && catalog.Allows(gated.Action.Approval.Approvers, actor) {
			names = append(names, gated.Portal.Name+" "+gated.Resource.Name+" "+gated.Action.Name)
		}
	}
	return names
}

// InSight narrows a query of rows with a tenant_id to the actor's tenant. Outside any, an admin sees them all.
func InSight(db *gorm.DB, actor catalog.Actor) *gorm.DB {
	switch {
	case actor.TenantID != "":
		return db.Where("tenant_id = ?", actor.TenantID)
	case actor.Admin:
		return db.Where("TRUE")
	}
	return db.Where("tenant_id IS NULL")
}

// ActorFor loads an actor again, in the tenant of a request.
func (c *Authorizer) ActorFor(db *gorm.DB, actorID string, r models.Requested) (catalog.Actor, error) {
	return c.Directory.Actor(db.Statement.Context, db, actorID, SubjectOf(r).TenantID)
}
