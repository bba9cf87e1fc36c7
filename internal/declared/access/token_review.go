package access

import (
	"encoding/json"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/models"
)

// TokenReview is the approval that an API token needs. It comes before any that the action itself needs.
type TokenReview struct {
	TokenName string `json:"token_name"`
	// ApproverIDs are the users of whom one must approve. The token's owner may be among them.
	ApproverIDs []string `json:"approver_ids"`
	// ActionNeedsApproval is set if the request would need approval whoever made it, and its requester cannot give that.
	ActionNeedsApproval bool `json:"action_needs_approval"`
	// ApprovedByID and ApprovedByName are empty until one of the approvers has approved.
	ApprovedByID   string `json:"approved_by_id,omitempty"`
	ApprovedByName string `json:"approved_by_name,omitempty"`
}

// Encode returns the review as a request stores it.
func (review TokenReview) Encode() json.RawMessage {
	encoded, _ := json.Marshal(review) // Strings always encode.
	return encoded
}

// TokenReviewOf returns nil unless a request came by a token that names its approvers.
// A review that cannot be read names none, so nobody can approve its request.
func TokenReviewOf(a *models.Approval) *TokenReview {
	if len(a.TokenReview) == 0 {
		return nil
	}
	var review TokenReview
	if json.Unmarshal(a.TokenReview, &review) != nil {
		return &TokenReview{}
	}
	return &review
}

// AwaitsTokenApprover reports whether a request came by a token that names its approvers, and none of them has approved.
func AwaitsTokenApprover(a *models.Approval) bool {
	review := TokenReviewOf(a)
	return review != nil && review.ApprovedByID == ""
}

// IsTokenApprover reports whether a request's token names an actor, loaded in its tenant, who can see what it is about.
func (auth *Authorizer) IsTokenApprover(actor catalog.Actor, a *models.Approval) bool {
	subject, review := SubjectOf(a), TokenReviewOf(a)
	if review == nil || !slices.Contains(review.ApproverIDs, actor.ID) || auth.Action(subject) == nil || actor.TenantID != subject.TenantID {
		return false
	}
	_, err := auth.Catalog.Portal(a.Portal).View(actor, a.Resource)
	return err == nil
}
