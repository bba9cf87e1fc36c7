package runstore

import (
	"encoding/json"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// AwaitsTokenApprover is the condition that a request came by a token that names its approvers, and none of them has approved.
const AwaitsTokenApprover = "(token_review IS NOT NULL AND token_review ->> 'approved_by_id' IS NULL)"

// NamesApprover is the condition that a request came by a token that names a user as an approver.
func NamesApprover(userID string) clause.Expr {
	return gorm.Expr("((token_review -> 'approver_ids' @> to_jsonb(?::text)) IS TRUE)", userID)
}

// AskedByToken is the condition that a request came by a token, which must be one that names its approvers.
func AskedByToken(tokenID int64) clause.Expr {
	return gorm.Expr("(token_review ->> 'token_id')::bigint = ?", tokenID)
}

// WasAskedByToken reports whether a run was made from a request that is AskedByToken.
func WasAskedByToken(db *gorm.DB, run *models.Run, tokenID int64) (asked bool, err error) {
	err = db.Raw("SELECT EXISTS (SELECT FROM rundesk.approvals WHERE id = ? AND ?)", run.ApprovalID, AskedByToken(tokenID)).Scan(&asked).Error
	return asked, err
}

// ApproveForToken records that one of the approvers of a pending request's token has approved it. The request stays pending.
func ApproveForToken(tx *gorm.DB, a *models.Approval, by Actor) error {
	review := *a.TokenReview
	review.ApprovedByID, review.ApprovedByName = by.ID, by.Name
	encoded, _ := json.Marshal(review) // Strings and numbers always encode.
	return updateOpenApproval(tx, a, "state = 'pending'", map[string]any{"token_review": gorm.Expr("?::jsonb", string(encoded))})
}

// AuditTokenApproval records an ApproveForToken that has not settled the request.
func (s *Store) AuditTokenApproval(tx *gorm.DB, a *models.Approval, by Actor) error {
	return s.auditApproval(tx, models.ApprovalTokenApproved, a, by, message.New("For the token “%s”.", a.TokenReview.TokenName))
}
