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
