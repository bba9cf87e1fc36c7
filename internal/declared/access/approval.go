package access

import (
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
	always := rule.ByActor == nil && rule.ByInput == nil && rule.OverTargets == 0
	byActor := rule.ByActor != nil && trueOrPanics(func() bool { return rule.ByActor(g.Actor) })
	bySize := rule.OverTargets > 0 && targets > int64(rule.OverTargets)
	if rule.ByInput != nil && form != nil {
		_, unknown := form.(UnknownForm)
		byInput = unknown || trueOrPanics(func() bool { return rule.ByInput(g.Actor, form) })
	}
	return always || byActor || bySize || byInput, byInput
}

// trueOrPanics asks an application's rule for which yes is the safe answer.
func trueOrPanics(rule func() bool) bool {
	answer := true
	_ = fault.Catch(func() error {
		answer = rule()
		return nil
	})
	return answer
}

// MayApprove reports whether an actor, loaded in a request's tenant, may decide it. Nobody decides their own.
func (auth *Authorizer) MayApprove(actor catalog.Actor, a *models.Approval) bool {
	return auth.IsApprover(actor, a) && auth.SeesGivenInputs(actor, a)
}

// IsApprover is MayApprove, whatever the request's inputs.
func (auth *Authorizer) IsApprover(actor catalog.Actor, a *models.Approval) bool {
	subject := SubjectOf(a)
	action := auth.Action(subject)
	if action == nil || action.Approval == nil || actor.ID == a.InitiatorID || actor.TenantID != subject.TenantID {
		return false
	}
	// An approver must be able to see what they approve.
	_, err := auth.Catalog.Portal(a.Portal).View(actor, a.Resource)
	return err == nil && catalog.Allows(action.Approval.Approvers, actor)
}

// ActorFor loads an actor again, in the tenant of a request.
func (auth *Authorizer) ActorFor(db *gorm.DB, actorID string, r models.Requested) (catalog.Actor, error) {
	return auth.Directory.Actor(db.Statement.Context, db, actorID, SubjectOf(r).TenantID)
}
