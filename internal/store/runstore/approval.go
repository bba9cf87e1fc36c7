package runstore

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// ErrNoApproval is returned for an approval that does not exist or that the reader may not see.
var ErrNoApproval = fault.New(fault.NotFound, "The request does not exist, or is not available to you.")

// keptAfterClose is how long the targets of a request that never ran can still be listed.
const keptAfterClose = 30 * 24 * time.Hour

// takeApproval returns the one approval that a query finds, or nil.
func takeApproval(query *gorm.DB) (*models.Approval, error) {
	var approval models.Approval
	err := query.Session(&gorm.Session{QueryFields: true}).Take(&approval).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, nil
	}
	return &approval, err
}

// FindApproval returns an approval. visible narrows the search to those that the reader may see.
func FindApproval(visible *gorm.DB, id string) (*models.Approval, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return nil, ErrNoApproval
	}
	approval, err := takeApproval(visible.Where("id = ?", parsed.String()))
	if approval == nil {
		return nil, ErrNoApproval
	}
	return approval, err
}

// approvalRow is an approval with the columns that only the store reads.
type approvalRow struct {
	models.Approval
	DescriptionMessage storedMessage
	APITokenID         *int64 `gorm:"column:api_token_id"`
}

// RequestApproval stores a pending approval, which expires after lifetime. It sets its Description from description.
// apiTokenID is 0 unless it came by an API token with limits.
func (s *Store) RequestApproval(tx *gorm.DB, a *models.Approval, apiTokenID int64, description message.Text, lifetime time.Duration) error {
	if err := tx.Raw("SELECT clock_timestamp()").Scan(&a.CreatedAt).Error; err != nil {
		return err
	}
	a.State, a.ExpiresAt, a.Description = models.Undecided, a.CreatedAt.Add(lifetime), description.String()
	row := approvalRow{Approval: *a, DescriptionMessage: toStore(description)}
	if apiTokenID != 0 {
		if err := holdToken(tx, apiTokenID); err != nil {
			return err
		}
		row.APITokenID = &apiTokenID
	}
	var empty []string
	if len(a.TokenReview) == 0 {
		empty = append(empty, "token_review")
	}
	if err := omitEmpty(tx, &a.Request, empty...).Create(&row).Error; err != nil {
		return err
	}
	return s.auditApproval(tx, models.ApprovalRequested, a, initiatorOf(&a.Request), message.Text{})
}

func (s *Store) auditApproval(tx *gorm.DB, event models.AuditEvent, a *models.Approval, by Actor, detail message.Text) error {
	entry := newAuditRow(event, &a.Request, a.Total, by)
	entry.ApprovalID = &a.ID
	entry.setDetail(detail)
	return s.audit(tx, entry)
}

// WithApprovalLocked calls change with an approval whose row is locked. One that is past
// its time is expired first, and that stands whatever change returns.
func (s *Store) WithApprovalLocked(ctx context.Context, id string, change func(tx *gorm.DB, a *models.Approval) error) error {
	err := s.transact(ctx, func(tx *gorm.DB) error { return s.expireApprovals(tx, tx.Where("id = ?", id)) })
	if err != nil {
		return err
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		approval, err := FindApproval(tx.Clauses(forUpdate), id)
		if err != nil {
			return err
		}
		return change(tx, approval)
	})
}

// updateOpenApproval changes an approval that is still open and meets a condition, and reads it back into a.
// Otherwise it returns ErrDecided.
func updateOpenApproval(tx *gorm.DB, a *models.Approval, condition string, changes map[string]any) error {
	changed := tx.Model(&models.Approval{}).Where("id = ? AND closed_at IS NULL", a.ID).Where(condition).Updates(changes)
	if changed.Error != nil {
		return changed.Error
	}
	if changed.RowsAffected == 0 {
		return ErrApprovalState(a)
	}
	fresh, err := FindApproval(tx, a.ID)
	if err != nil {
		return err
	}
	*a = *fresh
	return nil
}

// ErrApprovalState returns the conflict that tells staff what state an approval is in, when that rules out what they asked.
func ErrApprovalState(a *models.Approval) error {
	switch {
	case a.RunID != nil:
		return fault.New(fault.Conflict, "This request has already been approved and started.")
	case a.State == models.Lapsed, a.Overdue():
		return fault.New(fault.Conflict, "This request has expired.")
	case a.State == models.Undecided:
		return fault.New(fault.Conflict, "This request has not been approved yet.")
	case a.State == models.Denied:
		return fault.New(fault.Conflict, "This request has already been denied.")
	case a.State == models.Withdrawn:
		return fault.New(fault.Conflict, "This request has already been withdrawn.")
	}
	return fault.New(fault.Conflict, "This request has already been approved.")
}

// Approve approves a pending request, which can then be called within lifetime. rule is nil for a person's own decision.
func (s *Store) Approve(tx *gorm.DB, a *models.Approval, by Actor, rule *Rule, lifetime time.Duration) error {
	changes := map[string]any{
		"state": models.Approved, "approver_id": by.ID, "approver_name": by.Name, "decided_at": now(), "expires_at": fromNow(lifetime),
	}
	var detail message.Text
	if rule != nil {
		changes["rule_id"] = rule.ID
		detail = message.New("By a remembered rule.")
	}
	if err := updateOpenApproval(tx, a, "state = 'pending'", changes); err != nil {
		return err
	}
	return s.auditApproval(tx, models.ApprovalApproved, a, by, detail)
}

// Deny refuses a pending request.
func (s *Store) Deny(tx *gorm.DB, a *models.Approval, by Actor, reason string) error {
	return s.closeApproval(tx, a, "state = 'pending'", models.ApprovalDenied, by, map[string]any{
		"state": models.Denied, "approver_id": by.ID, "approver_name": by.Name, "decided_at": now(), "reason": reason,
	})
}

// Withdraw takes back a request that has not been called.
func (s *Store) Withdraw(tx *gorm.DB, a *models.Approval, by Actor) error {
	return s.closeApproval(tx, a, "TRUE", models.ApprovalWithdrawn, by, map[string]any{"state": models.Withdrawn})
}

// closeApproval ends an approval that will have no run. It wipes its secrets, lets its selection expire, and ends its rule.
func (s *Store) closeApproval(tx *gorm.DB, a *models.Approval, condition string, event models.AuditEvent, by Actor, changes map[string]any) error {
	changes["closed_at"], changes["secrets"] = now(), nil
	if err := updateOpenApproval(tx, a, condition, changes); err != nil {
		return err
	}
	if err := tx.Exec("UPDATE rundesk.selections SET expires_at = ? WHERE id = ?", fromNow(keptAfterClose), a.SelectionID).Error; err != nil {
		return err
	}
	if err := s.settleRule(tx, a.ID, false); err != nil {
		return err
	}
	return s.auditApproval(tx, event, a, by, message.Literal(a.Reason))
}

// expireApprovals closes the open approvals that are past their time. among is tx, or tx narrowed to some approvals.
func (s *Store) expireApprovals(tx, among *gorm.DB) error {
	var overdue []*models.Approval
	err := among.Select("id").Where("closed_at IS NULL AND expires_at < clock_timestamp()").Limit(reapBatch).
		Clauses(forUpdateSkipLocked).Find(&overdue).Error
	if err != nil {
		return err
	}
	for _, a := range overdue {
		if err := s.closeApproval(tx, a, "TRUE", models.ApprovalExpired, Actor{}, map[string]any{"state": models.Lapsed}); err != nil {
			return err
		}
	}
	return nil
}

// DraftApprovedRun closes an approved request and returns the one run that it will have, which the
// caller then stores in tx. It succeeds once for an approval, so no request both runs inline and is queued.
func DraftApprovedRun(tx *gorm.DB, a *models.Approval) (Draft, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return Draft{}, err
	}
	description, err := ApprovalDescription(tx, a)
	if err != nil {
		return Draft{}, err
	}
	// Copied first, since closing the approval wipes its secrets.
	run := &models.Run{ID: id.String(), Request: a.Request, ApprovalID: &a.ID, RuleID: a.RuleID, Counts: models.Counts{Total: a.Total}}
	err = updateOpenApproval(tx, a, "state = 'approved' AND run_id IS NULL", map[string]any{"run_id": run.ID, "closed_at": now(), "secrets": nil})
	return Draft{Run: run, DescriptionText: description}, err
}
