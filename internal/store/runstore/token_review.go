package runstore

import (
	"encoding/json"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// AwaitsTokenApprover is the condition that a request came by a token that names its approvers, and none of them has approved.
const AwaitsTokenApprover = "(token_review IS NOT NULL AND token_review ->> 'approved_by_id' IS NULL)"

// NamesApprover is the condition that a request came by a token that names a user as an approver.
func NamesApprover(userID string) clause.Expr {
	return gorm.Expr("((token_review -> 'approver_ids' @> to_jsonb(?::text)) IS TRUE)", userID)
}

// AskedByToken is the condition that a request came by an API token.
func AskedByToken(tokenID int64) clause.Expr { return gorm.Expr("api_token_id = ?", tokenID) }

// WasAskedByToken reports whether a request is AskedByToken. approvalID is nil for a run that had none.
func WasAskedByToken(db *gorm.DB, approvalID *string, tokenID int64) (asked bool, err error) {
	err = db.Raw("SELECT EXISTS (SELECT FROM rundesk.approvals WHERE id = ? AND ?)", approvalID, AskedByToken(tokenID)).Scan(&asked).Error
	return asked, err
}

// holdToken keeps a token from being revoked until tx ends, so that WithdrawAskedByToken misses no request that is on its way.
func holdToken(tx *gorm.DB, tokenID int64) error {
	var live []int64
	err := tx.Raw("SELECT id FROM rundesk.tokens WHERE id = ? AND revoked_at IS NULL FOR SHARE", tokenID).Scan(&live).Error
	if err == nil && len(live) == 0 {
		return fault.New(fault.Forbidden, "This token has just been revoked.")
	}
	return err
}

// WithdrawAskedByToken withdraws the requests of a token that tx has revoked, if they have yet to start.
func (s *Store) WithdrawAskedByToken(tx *gorm.DB, tokenID int64, by Actor) error {
	var open []*models.Approval
	err := tx.Select("id").Where(AskedByToken(tokenID)).Where("closed_at IS NULL AND expires_at > clock_timestamp()").
		Order("id").Clauses(forUpdate).Find(&open).Error
	if err != nil {
		return err
	}
	for _, a := range open {
		if err := s.Withdraw(tx, a, by); err != nil {
			return err
		}
	}
	return nil
}

// SetTokenReview records that one of the approvers of a pending request's token has approved it. The request stays pending.
func SetTokenReview(tx *gorm.DB, a *models.Approval, review json.RawMessage) error {
	return updateOpenApproval(tx, a, "state = 'pending'", map[string]any{"token_review": gorm.Expr("?::jsonb", string(review))})
}

// AuditTokenApproval records a SetTokenReview that has not settled the request.
func (s *Store) AuditTokenApproval(tx *gorm.DB, a *models.Approval, by Actor, tokenName string) error {
	return s.auditApproval(tx, models.ApprovalTokenApproved, a, by, message.New("For the token “%s”.", tokenName))
}
