package models

import "time"

// AuditEvent says what an AuditEntry records.
type AuditEvent string

// The events of the audit log. Inline work has RunEnded alone, or CallFailed if it left no run.
const (
	RunSubmitted      AuditEvent = "run.submitted"
	RunPauseAsked     AuditEvent = "run.pause_asked"
	RunResumed        AuditEvent = "run.resumed"
	RunCancelAsked    AuditEvent = "run.cancel_asked"
	RunEnded          AuditEvent = "run.ended"
	RunResultRead     AuditEvent = "run.result_read"
	CallFailed        AuditEvent = "call.failed"
	ApprovalRequested AuditEvent = "approval.requested"
	ApprovalApproved  AuditEvent = "approval.approved"
	ApprovalDenied    AuditEvent = "approval.denied"
	ApprovalWithdrawn AuditEvent = "approval.withdrawn"
	ApprovalExpired   AuditEvent = "approval.expired"
	RuleMade          AuditEvent = "rule.made"
	RuleRevoked       AuditEvent = "rule.revoked"
)

// RunRateLimited records that a run's rate limit was set, changed or lifted. Its Detail says which.
const RunRateLimited AuditEvent = "run.rate_limited"

// ApprovalTokenApproved records that an approver of an API token has approved a request that also needs the action's own approval.
const ApprovalTokenApproved AuditEvent = "approval.token_approved"

// AuditExported records that an admin has downloaded entries of the audit log. It names no Resource.
const AuditExported AuditEvent = "audit.exported"

// WebhookResent records that an admin has had webhooks sent again. It names no Resource.
const WebhookResent AuditEvent = "webhook.resent"

// RunFromOutside tells a tenant that a run on its records was started in a portal without tenants.
// The entry counts that tenant's records alone.
const RunFromOutside AuditEvent = "run.from_outside"

// The events of schedules. ScheduleChanged is for a declaration in code. ScheduleFailed records an occurrence
// that could not run: the first in a row, and some of those that follow.
const (
	ScheduleMade    AuditEvent = "schedule.made"
	ScheduleChanged AuditEvent = "schedule.changed"
	SchedulePaused  AuditEvent = "schedule.paused"
	ScheduleResumed AuditEvent = "schedule.resumed"
	ScheduleRemoved AuditEvent = "schedule.removed"
	ScheduleFailed  AuditEvent = "schedule.failed"
)

// The events of the built-in accounts. Their entries name no Resource, and have a tenant only if the role or the token has one.
const (
	UserAdded    AuditEvent = "user.added"
	UserRenamed  AuditEvent = "user.renamed"
	UserRemoved  AuditEvent = "user.removed"
	PasswordSet  AuditEvent = "user.password_set"
	AdminGranted AuditEvent = "admin.granted"
	AdminRevoked AuditEvent = "admin.revoked"
	RoleGranted  AuditEvent = "role.granted"
	RoleRevoked  AuditEvent = "role.revoked"
	TokenMade    AuditEvent = "token.made"
	TokenRevoked AuditEvent = "token.revoked"
)

// AuditEntry is a line of the audit log, written in the transaction of what it
// records. It holds no inputs and no results.
type AuditEntry struct {
	// ID is unique, so it tells a second delivery of an event from a new one.
	ID    int64
	At    time.Time `gorm:"default:clock_timestamp()"`
	Event AuditEvent

	TenantID   *string
	TenantName string
	// ActorID is who did it; for RunEnded, who started the run. It is empty for Rundesk itself.
	ActorID   string
	ActorName string
	// Origin is "form", "json", "mcp", "cli", "go", "schedule" or "rule".
	Origin string

	Resource string
	Action   string
	// Title is the request in words: "Archive 1,204 orders".
	Title string
	Counts
	Outcome Outcome
	RunID   *string
	// ApprovalID is the approval that it is about, or ran under, directly or through a rule.
	ApprovalID *string
	Detail     string
	// ScheduleID is the schedule that it is about, or that began its run or request.
	ScheduleID *string
}

// TableName implements GORM's Tabler.
func (AuditEntry) TableName() string { return "rundesk.audit_log" }
