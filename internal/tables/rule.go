package tables

import "time"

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
	SameInput     bool
	InputDigest   string
	ApproverID    string
	ApproverName  string
	InForce       bool
	ExpiresAt     time.Time
}

// TableName implements GORM's Tabler.
func (Rule) TableName() string { return "rundesk.approval_rules" }
