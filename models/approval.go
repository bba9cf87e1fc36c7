package models

import (
	"encoding/json"
	"time"
)

// ApprovalState is what has been decided of an Approval.
type ApprovalState string

// The states of an approval. It stays Approved once it has been called.
const (
	Undecided ApprovalState = "pending"
	Approved  ApprovalState = "approved"
	Denied    ApprovalState = "denied"
	Withdrawn ApprovalState = "withdrawn"
	Lapsed    ApprovalState = "expired"
)

// Approval is a request that waits for a second person.
type Approval struct {
	ID string
	Request
	Total         int64
	ExecutionMode Execution
	// ByInput is set if the inputs are among what made the request need approval.
	ByInput bool
	// InputDigest lets a rule recognise the same inputs again. It is empty if they hold a secret, and for an undo.
	InputDigest string
	// TokenReview is empty unless the request came by an API token that needs approval for every change. Its form may change.
	TokenReview json.RawMessage

	State        ApprovalState
	ApproverID   *string
	ApproverName string
	// RuleID is set if a remembered rule approved it.
	RuleID *string
	// Reason is the approver's, for a denial.
	Reason    string
	RunID     *string
	CreatedAt time.Time `gorm:"autoCreateTime:false"`
	DecidedAt *time.Time
	ExpiresAt time.Time
	// ClosedAt is when it was called, or ended without that.
	ClosedAt *time.Time
}

// TableName implements GORM's Tabler.
func (Approval) TableName() string { return "rundesk.approvals" }

// Overdue reports whether the approval is past its time, and has yet to be marked as expired.
func (a *Approval) Overdue() bool { return a.ClosedAt == nil && time.Until(a.ExpiresAt) < 0 }

// ReadyToCall reports whether the approval is approved, and waits for its requester to call it.
func (a *Approval) ReadyToCall() bool { return a.State == Approved && a.ClosedAt == nil }
