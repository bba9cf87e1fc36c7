package runstore

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// ErrNoApproval is returned for an approval that does not exist or is out of sight.
var ErrNoApproval = fault.New(fault.NotFound, "The request does not exist, or is not available to you.")

// keptAfterClose is how long the targets of a request that never ran can still be listed.
const keptAfterClose = 30 * 24 * time.Hour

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

// RequestApproval stores a pending approval.
func (s *Store) RequestApproval(tx *gorm.DB, a *models.Approval, lifetime time.Duration) error {
	if err := tx.Raw("SELECT clock_timestamp()").Scan(&a.CreatedAt).Error; err != nil {
		return err
	}
	a.State, a.ExpiresAt = models.Undecided, a.CreatedAt.Add(lifetime)
	if err := omitEmpty(tx, &a.Request).Create(a).Error; err != nil {
		return err
	}
	return s.auditApproval(tx, models.ApprovalRequested, a, initiatorOf(&a.Request), "")
}

func (s *Store) auditApproval(tx *gorm.DB, event models.AuditEvent, a *models.Approval, by By, detail string) error {
	entry := entryFor(event, &a.Request, a.Total, by)
	entry.ApprovalID, entry.Detail = &a.ID, detail
	return s.audit(tx, entry)
}

// Deciding calls change with an approval whose row is locked. One that is past
// its time is expired first, and that stands whatever change returns.
func (s *Store) Deciding(ctx context.Context, id string, change func(tx *gorm.DB, a *models.Approval) error) error {
	if err := s.transact(ctx, func(tx *gorm.DB) error { return s.expireApprovals(tx.Where("id = ?", id), tx) }); err != nil {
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

// advance changes an approval only if it still meets a condition, and reads it again.
func advance(tx *gorm.DB, a *models.Approval, condition string, changes map[string]any) error {
	changed := tx.Model(&models.Approval{}).Where("id = ? AND closed_at IS NULL", a.ID).Where(condition).Updates(changes)
	if changed.Error != nil {
		return changed.Error
	}
	if changed.RowsAffected == 0 {
		return ErrDecided(a)
	}
	fresh, err := FindApproval(tx, a.ID)
	if err == nil {
		*a = *fresh
	}
	return err
}

// ErrDecided says why an approval cannot take the step that was asked of it.
func ErrDecided(a *models.Approval) error {
	switch {
	case a.RunID != nil:
		return fault.New(fault.Conflict, "This request has already been approved and started.")
	case a.State == models.Lapsed, a.Overdue():
		return fault.New(fault.Conflict, "This request has expired.")
	case a.State == models.Undecided:
		return fault.New(fault.Conflict, "This request has not been approved yet.")
	}
	return fault.New(fault.Conflict, "This request has already been %s.", a.State)
}

// Approve approves a pending request, which can then be called within lifetime. rule is nil for a person's own decision.
func (s *Store) Approve(tx *gorm.DB, a *models.Approval, by By, rule *Rule, lifetime time.Duration) error {
	changes, detail := map[string]any{
		"state": models.Approved, "approver_id": by.ID, "approver_name": by.Name, "decided_at": now(), "expires_at": fromNow(lifetime),
	}, ""
	if rule != nil {
		changes["rule_id"], detail = rule.ID, "By a remembered rule."
	}
	if err := advance(tx, a, "state = 'pending'", changes); err != nil {
		return err
	}
	return s.auditApproval(tx, models.ApprovalApproved, a, by, detail)
}

// Deny refuses a pending request.
func (s *Store) Deny(tx *gorm.DB, a *models.Approval, by By, reason string) error {
	return s.close(tx, a, "state = 'pending'", models.ApprovalDenied, by, map[string]any{
		"state": models.Denied, "approver_id": by.ID, "approver_name": by.Name, "decided_at": now(), "reason": reason,
	})
}

// Withdraw takes back a request that has not been called.
func (s *Store) Withdraw(tx *gorm.DB, a *models.Approval, by By) error {
	return s.close(tx, a, "TRUE", models.ApprovalWithdrawn, by, map[string]any{"state": models.Withdrawn})
}

// close ends an approval that will have no run, and lets go of what it held.
func (s *Store) close(tx *gorm.DB, a *models.Approval, condition string, event models.AuditEvent, by By, changes map[string]any) error {
	changes["closed_at"], changes["secrets"] = now(), nil
	if err := advance(tx, a, condition, changes); err != nil {
		return err
	}
	if err := tx.Exec("UPDATE rundesk.selections SET expires_at = ? WHERE id = ?", fromNow(keptAfterClose), a.SelectionID).Error; err != nil {
		return err
	}
	if err := s.settleRule(tx, a.ID, false); err != nil {
		return err
	}
	return s.auditApproval(tx, event, a, by, a.Reason)
}

func (s *Store) expireApprovals(among, tx *gorm.DB) error {
	var overdue []*models.Approval
	err := among.Select("id").Where("closed_at IS NULL AND expires_at < clock_timestamp()").Limit(sweepBatch).
		Clauses(clause.Locking{Strength: forUpdate.Strength, Options: clause.LockingOptionsSkipLocked}).Find(&overdue).Error
	for _, a := range overdue {
		if err == nil {
			err = s.close(tx, a, "TRUE", models.ApprovalExpired, By{}, map[string]any{"state": models.Lapsed})
		}
	}
	return err
}

// Trigger binds an approved request to the one run that it will have, which
// the caller then stores in tx. Its condition is all that inline and queued
// triggering share, and what makes them exclude each other.
func Trigger(tx *gorm.DB, a *models.Approval) (*models.Run, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	run := &models.Run{ID: id.String(), Request: a.Request, ApprovalID: &a.ID, RuleID: a.RuleID, Counts: models.Counts{Total: a.Total}}
	return run, advance(tx, a, "state = 'approved' AND run_id IS NULL",
		map[string]any{"run_id": run.ID, "closed_at": now(), "secrets": nil})
}
