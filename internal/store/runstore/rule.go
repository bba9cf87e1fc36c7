package runstore

import (
	"context"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Rule approves one person's further requests for an action, up to a size and for a time.
type Rule struct {
	ID            string
	ApprovalID    string
	TenantID      *string
	TenantName    string
	InitiatorID   string
	InitiatorName string
	Portal        string
	Resource      string
	Action        string
	ActionLabel   string
	Noun          string
	Nouns         string
	MaxTargets    int64
	// SameInput limits the rule to requests whose inputs have InputDigest.
	SameInput    bool
	InputDigest  string
	ApproverID   string
	ApproverName string
	// InForce is set once the approved call has completed.
	InForce   bool
	ExpiresAt time.Time
}

// TableName implements GORM's Tabler.
func (Rule) TableName() string { return "rundesk.approval_rules" }

// IsLive is the condition that a rule has neither expired nor been revoked.
const IsLive = "expires_at > clock_timestamp()"

// CreateRule makes a rule from an approval. It comes into force when the approved call has completed.
func (s *Store) CreateRule(tx *gorm.DB, a *models.Approval, by Actor, lifetime time.Duration) error {
	rule := Rule{
		ID: uuid.NewString(), ApprovalID: a.ID, TenantID: a.TenantID, TenantName: a.TenantName,
		InitiatorID: a.InitiatorID, InitiatorName: a.InitiatorName, Portal: a.Portal, Resource: a.Resource, Action: a.Action,
		ActionLabel: a.ActionLabel, Noun: a.Noun, Nouns: a.Nouns,
		MaxTargets: a.Total, SameInput: a.ByInput, InputDigest: a.InputDigest,
		ApproverID: by.ID, ApproverName: by.Name, ExpiresAt: a.DecidedAt.Add(lifetime),
	}
	if err := tx.Create(&rule).Error; err != nil {
		return err
	}
	return s.auditApproval(tx, models.RuleMade, a, by,
		message.New("For %s, until %s.", a.InitiatorName, message.Instant(rule.ExpiresAt)))
}

// settleRule brings an approval's rule, if it has one, into force, or ends it because its call did not complete.
func (s *Store) settleRule(tx *gorm.DB, approvalID string, completed bool) error {
	change := "expires_at = clock_timestamp()"
	if completed {
		change = "in_force = true"
	}
	var ruleID string
	err := tx.Raw("UPDATE rundesk.approval_rules SET "+change+" WHERE approval_id = ? AND "+IsLive+" RETURNING id", approvalID).
		Scan(&ruleID).Error
	if err != nil || ruleID == "" || !completed {
		return err
	}
	return s.insertFollowUp(tx, RuleJob{ruleID})
}

// sameRequester narrows rules or approvals to one person's requests for one action.
func sameRequester(db *gorm.DB, tenantID *string, initiatorID, portal, resource, action string) *gorm.DB {
	return db.Where("tenant_id IS NOT DISTINCT FROM ? AND initiator_id = ? AND portal = ? AND resource = ? AND action = ?",
		tenantID, initiatorID, portal, resource, action)
}

// CoveringRules returns the rules in force that cover a request, and keeps them from being revoked until tx ends.
func CoveringRules(tx *gorm.DB, a *models.Approval) ([]*Rule, error) {
	var rules []*Rule
	// A rule that was made for harmless inputs does not cover inputs that need approval themselves.
	err := sameRequester(tx, a.TenantID, a.InitiatorID, a.Portal, a.Resource, a.Action).
		Where("in_force AND max_targets >= ? AND "+IsLive, a.Total).
		Where("expires_at > coalesce(?::timestamptz, '-infinity')", a.ScheduledAt).
		Where("NOT (same_input OR ?) OR (input_digest = ? AND input_digest <> '')", a.ByInput, a.InputDigest).
		Session(&gorm.Session{QueryFields: true}).Clauses(clause.Locking{Strength: clause.LockingStrengthShare}).Find(&rules).Error
	return rules, err
}

// CheckRule refuses a run that only a rule had approved, once that rule has ended.
func CheckRule(db *gorm.DB, run *models.Run) error {
	if run.RuleID == nil {
		return nil
	}
	var live int64
	err := db.Model(&Rule{}).Where("id = ? AND "+IsLive, run.RuleID).Count(&live).Error
	if err != nil || live > 0 {
		return err
	}
	return fault.New(fault.Forbidden, "The rule that approved this has been revoked, or has expired.")
}

// CountUnderRule counts the runs that CheckRule would refuse if a rule ended, and the approved requests that would become such runs.
func CountUnderRule(db *gorm.DB, ruleID string) (runs, requests int64, err error) {
	var counts struct{ Runs, Requests int64 }
	err = db.Raw(`SELECT (SELECT count(*) FROM rundesk.runs WHERE rule_id = ? AND finished_at IS NULL) AS runs,
		(SELECT count(*) FROM rundesk.approvals WHERE rule_id = ? AND `+isOpen+`) AS requests`, ruleID, ruleID).Scan(&counts).Error
	return counts.Runs, counts.Requests, err
}

// PendingForRule lists the pending approvals of a rule's requester and action, oldest first.
func PendingForRule(db *gorm.DB, ruleID string) ([]string, error) {
	rule, err := FindRule(db, ruleID)
	if err != nil {
		return nil, err
	}
	var ids []string
	err = sameRequester(db.Model(&models.Approval{}), rule.TenantID, rule.InitiatorID, rule.Portal, rule.Resource, rule.Action).
		Where("state = 'pending' AND closed_at IS NULL").Order("created_at").Pluck("id", &ids).Error
	return ids, err
}

var errNoRule = fault.New(fault.NotFound, "The rule does not exist, or is not available to you.")

// FindRule returns a rule. visible narrows the search to those that the reader may see.
func FindRule(visible *gorm.DB, id string) (*Rule, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return nil, errNoRule
	}
	var rules []*Rule
	if err := visible.Session(&gorm.Session{QueryFields: true}).Find(&rules, "id = ?", parsed.String()).Error; err != nil {
		return nil, err
	}
	if len(rules) == 0 {
		return nil, errNoRule
	}
	return rules[0], nil
}

// RevokeRule ends a rule now.
func (s *Store) RevokeRule(ctx context.Context, rule *Rule, by Actor) error {
	return s.transact(ctx, func(tx *gorm.DB) error {
		revoked := tx.Model(&Rule{}).Where("id = ? AND "+IsLive, rule.ID).Update("expires_at", now())
		if revoked.Error != nil {
			return revoked.Error
		}
		if revoked.RowsAffected == 0 {
			return fault.New(fault.Conflict, "This rule has already ended.")
		}
		about := &models.Approval{ID: rule.ApprovalID, Total: rule.MaxTargets, Request: models.Request{
			TenantID: rule.TenantID, TenantName: rule.TenantName, Resource: rule.Resource, Action: rule.Action,
			ActionLabel: rule.ActionLabel, Noun: rule.Noun, Nouns: rule.Nouns,
		}}
		return s.auditApproval(tx, models.RuleRevoked, about, by, message.New("For %s.", rule.InitiatorName))
	})
}
