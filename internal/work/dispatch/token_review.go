package dispatch

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// A request that came by a token with approvers is theirs to decide first. If its action needs approval
// too, it then becomes an ordinary request, so that a token's owner never stands in for the second person.

// isForTokenApprovers reports whether a request is, or was in the end, for its token's approvers to decide.
func isForTokenApprovers(a *models.Approval) bool {
	review := access.TokenReviewOf(a)
	return review != nil && (review.ApprovedByID == "" || !review.ActionNeedsApproval)
}

// checkTokenApprover is CheckApprover for a request that isForTokenApprovers.
func (d *Dispatcher) checkTokenApprover(db *gorm.DB, actorID string, a *models.Approval) (catalog.Actor, error) {
	actor, err := d.Access.ActorFor(db, actorID, a)
	if err != nil {
		return actor, err
	}
	if !d.Access.IsTokenApprover(actor, a) {
		return actor, fault.New(fault.Forbidden, "%s is not an approver of the token “%s”, which this request came by.",
			actor.Name, access.TokenReviewOf(a).TokenName)
	}
	if !d.Access.SeesGivenInputs(actor, a) {
		return actor, ErrUnseenInput
	}
	return actor, nil
}

// approveForToken gives a request its token's approval. That settles it, unless the action needs an approval that neither
// this approver nor a rule can give.
func (d *Dispatcher) approveForToken(tx *gorm.DB, a *models.Approval, approver catalog.Actor, by runstore.Actor) (*runstore.Claim, error) {
	review := access.TokenReviewOf(a)
	review.ApprovedByID, review.ApprovedByName = by.ID, by.Name
	if err := runstore.SetTokenReview(tx, a, review.Encode()); err != nil {
		return nil, err
	}
	if review.ActionNeedsApproval && !d.Access.MayApprove(approver, a) {
		if err := d.Runs.AuditTokenApproval(tx, a, by, review.TokenName); err != nil {
			return nil, err
		}
		return d.approveByRule(tx, a)
	}
	if err := d.Runs.Approve(tx, a, by, nil, d.approvalLifetime(a)); err != nil {
		return nil, err
	}
	return d.autoCall(tx, a, by)
}
