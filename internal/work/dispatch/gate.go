package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/models"
)

// requireApproval stores and returns an approval in place of a run that needs one. A run
// that a remembered rule covers goes ahead, under that rule. The approval is nil if the run may go ahead.
func (d *Dispatcher) requireApproval(tx *gorm.DB, s *submission, run runstore.Draft) (*models.Approval, error) {
	needed, byInput := s.grant.NeedsApproval(run.Total, s.form)
	if !needed && s.TokenReview == nil {
		return nil, nil
	}
	approval := &models.Approval{ID: run.ID, Request: run.Request, Total: run.Total, ExecutionMode: s.Execution, ByInput: byInput}
	if s.TokenReview != nil {
		review := *s.TokenReview
		review.ActionNeedsApproval = needed
		approval.TokenReview = review.Encode()
	}
	// No digest of a secret is kept: it could be guessed from. An undo has no inputs of its own to tell it by.
	if len(s.input.Secrets) == 0 && !s.Subject.Undo {
		inputs := maps.Clone(s.input.Values)
		delete(inputs, crud.SeenInput)
		encoded, _ := json.Marshal(inputs) // Strings always encode.
		sum := sha256.Sum256(encoded)
		approval.InputDigest = hex.EncodeToString(sum[:])
	}
	rule, err := d.coveringRule(tx, approval)
	if err != nil {
		return nil, err
	}
	if rule != nil {
		run.RuleID = &rule.ID
		return nil, nil
	}
	return approval, d.Runs.RequestApproval(tx, approval, s.APITokenID, run.DescriptionText, s.grant.Action.ApprovalLifetime())
}

// coveringRule returns a rule that covers a request, and whose maker could still approve it in person.
func (d *Dispatcher) coveringRule(tx *gorm.DB, a *models.Approval) (*runstore.Rule, error) {
	// A token's approvers see every change.
	if access.AwaitsTokenApprover(a) {
		return nil, nil
	}
	rules, err := runstore.CoveringRules(tx, a)
	if err != nil {
		return nil, err
	}
	for _, rule := range rules {
		maker, err := d.Access.ActorFor(tx, rule.ApproverID, a)
		if err == nil && d.Access.MayApprove(maker, a) {
			return rule, nil
		}
		// A fault says that the maker has lost their access, and another rule may still cover it.
		if err != nil && fault.Merge(err) == nil {
			return nil, err
		}
	}
	return nil, nil
}

// approveByRule approves a pending request if a rule covers it.
func (d *Dispatcher) approveByRule(tx *gorm.DB, a *models.Approval) (*runstore.Claim, error) {
	rule, err := d.coveringRule(tx, a)
	if rule == nil {
		return nil, err
	}
	by := runstore.Actor{ID: rule.ApproverID, Name: rule.ApproverName, Origin: "rule"}
	if err := d.Runs.Approve(tx, a, by, rule, d.approvalLifetime(a)); err != nil {
		return nil, err
	}
	return d.autoCall(tx, a, by)
}

// ApplyRule approves the pending requests that a rule covers, now that it is in force.
func (d *Dispatcher) ApplyRule(ctx context.Context, ruleID string) error {
	pending, err := runstore.PendingForRule(d.DB.WithContext(ctx), ruleID)
	if err != nil {
		return err
	}
	for _, id := range pending {
		_, approveErr := d.decide(ctx, id, d.approveByRule)
		// A conflict means that someone decided it first.
		if !fault.Is(approveErr, fault.Conflict) {
			err = errors.Join(err, approveErr)
		}
	}
	return err
}
