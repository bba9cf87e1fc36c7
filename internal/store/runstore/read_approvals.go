package runstore

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/models"
)

// ApprovalTable and AuditTable are for lists.
var (
	ApprovalTable = tableOf[models.Approval]().Without("input", "secrets", "sheet")
	AuditTable    = tableOf[models.AuditEntry]()
)

const isOpen = "closed_at IS NULL AND expires_at > now()"

// StillOpen narrows a query of approvals to those that can yet be decided or called.
func StillOpen(db *gorm.DB) *gorm.DB { return db.Where(isOpen) }

// Waiting narrows a query of approvals to those that wait for a decision.
func Waiting(db *gorm.DB) *gorm.DB { return db.Where("state = 'pending' AND " + isOpen) }

// InState narrows a query of approvals to a state. One past its time is expired, whether or not it has been swept.
func InState(db *gorm.DB, state string) *gorm.DB {
	return db.Where("CASE WHEN closed_at IS NULL AND expires_at <= now() THEN 'expired' ELSE state END = ?", state)
}

// ReadyFor narrows a query of approvals to those that an actor can call now.
func ReadyFor(db *gorm.DB, actorID string) *gorm.DB {
	return db.Where("state = 'approved' AND initiator_id = ? AND "+isOpen, actorID)
}

// Gives is the condition that a request was given an input, on its form or in a column of its file.
func Gives(input string) clause.Expr {
	return gorm.Expr(`(shown_input @> jsonb_build_array(jsonb_build_object('name', ?::text))
			AND NOT shown_input @> jsonb_build_array(jsonb_build_object('name', ?::text, 'default', TRUE))
		OR coalesce((sheet #> '{plan,choices,columns}' ->> ?::text)::int > 0, FALSE))`, input, input, input)
}

// WasApprovedBy reports whether an actor approved a run's request, or made the rule that it is under.
func WasApprovedBy(db *gorm.DB, run *models.Run, actorID string) (approved bool, err error) {
	err = db.Raw(`SELECT EXISTS (SELECT FROM rundesk.approvals WHERE id = ? AND approver_id = ?)
		OR EXISTS (SELECT FROM rundesk.approval_rules WHERE id = ? AND approver_id = ?)`, run.ApprovalID, actorID, run.RuleID, actorID).Scan(&approved).Error
	return approved, err
}

// WithdrawnBy names whoever withdrew a request. It returns "" once the audit log no longer has that.
func WithdrawnBy(db *gorm.DB, approvalID string) (name string, err error) {
	err = db.Raw("SELECT actor_name FROM rundesk.audit_log WHERE approval_id = ? AND event = ?", approvalID, models.ApprovalWithdrawn).Scan(&name).Error
	return name, err
}

// CanBeCancelled reports whether a run has yet to end, and has not been asked to.
func CanBeCancelled(db *gorm.DB, runID string) (can bool, err error) {
	err = db.Raw("SELECT EXISTS (SELECT FROM rundesk.runs WHERE id = ? AND finished_at IS NULL AND cancel_by IS NULL)", runID).Scan(&can).Error
	return can, err
}
