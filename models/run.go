// Package models holds the GORM models of Rundesk's own tables, for reading.
// Run state is written by Rundesk alone.
package models

import (
	"encoding/json"
	"time"
)

// State is where a run is in its life.
type State string

// The states of a run. The last four are final.
const (
	Pending   State = "pending"
	Running   State = "running"
	Paused    State = "paused"
	Completed State = "completed"
	Failed    State = "failed"
	Cancelled State = "cancelled"
	Expired   State = "expired"
)

// Outcome is a run's State, except that a completed run with any target not
// applied reads CompletedWithErrors.
type Outcome string

// CompletedWithErrors is the one outcome that is not also a state.
const CompletedWithErrors Outcome = "completed_with_errors"

// Counts says how a run's targets ended. The rest of Total were not attempted.
type Counts struct {
	Total        int64
	Succeeded    int64
	Failed       int64
	Missing      int64
	Unauthorized int64
	Uncertain    int64
}

// Problems is the number of targets that ended without succeeding.
func (c Counts) Problems() int64 { return c.Failed + c.Missing + c.Unauthorized + c.Uncertain }

// Settled is the number of targets that have ended, well or not.
func (c Counts) Settled() int64 { return c.Succeeded + c.Problems() }

// Run is one submission of an action, inline or in the background.
type Run struct {
	ID string
	Request
	Mode Mode
	// ApprovalID is set if the request was approved, and RuleID if a rule spared it that.
	ApprovalID *string
	RuleID     *string

	State State
	// LockVersion rises at each change of State, which shuts out a worker that has lost the run.
	LockVersion int64
	// Attempts counts the workers that died or stalled on the run, and LossesInRow those since it last made progress.
	Attempts    int
	LossesInRow int
	// CancelBy and PauseBy name whoever has asked a running run to stop.
	CancelBy *string
	PauseBy  *string
	// PauseReason is set if too many failures have paused the run. PauseBy is then an empty name.
	PauseReason string
	// TrialEnd is the position at which the run pauses for its TryFirst. It is nil once someone has said to go on.
	TrialEnd *int64
	// RateLimit, if not 0, is the most targets that the run takes in a second.
	RateLimit int64
	// WaitingFor says what holds the run up, such as a locked record. While it is set, WaitingSince may say since when.
	WaitingFor   string
	WaitingSince *time.Time

	Counts
	// Position is how many of its targets, in order, the run has reached.
	Position int64
	// Changed is how many records have their changes stored.
	Changed int64
	// RecordsCreated and RecordsUpdated count the rows of a built-in import that did so. The rest of Succeeded changed nothing.
	RecordsCreated int64
	RecordsUpdated int64
	// Prepared is how many targets an all-or-nothing run has done and not yet committed.
	Prepared int64
	// ProgressDone and ProgressTotal are the bar that Opaque work sets for itself.
	ProgressDone  int64
	ProgressTotal int64
	LogLines      int
	Calls         []Call `gorm:"serializer:json"`
	Checkpoint    json.RawMessage
	Result        *Result `gorm:"serializer:json"`
	// Error says why the run did not complete. ErrorDetail may quote a record, so it is not for every reader.
	Error       string
	ErrorDetail string

	JobID *int64
	// SpentMs is the running time of its past claims, which counts against TimeoutMs.
	SpentMs int64
	// HeldMs is the running time that does not count: it waited for its RateLimit, or for the database's health.
	HeldMs       int64
	StallAfterMs int64
	CreatedAt    time.Time `gorm:"autoCreateTime:false;default:clock_timestamp()"`
	QueuedAt     *time.Time
	ExpiresAt    *time.Time
	PausedAt     *time.Time
	StartedAt    *time.Time
	ClaimedAt    *time.Time
	LeaseUntil   *time.Time
	// MovedAt is the last checkpoint or heartbeat. StallAfterMs later, the run counts as stalled.
	MovedAt      *time.Time
	FinishedAt   *time.Time
	ResultReadAt *time.Time
	// Seen is set once the initiator has seen how the run ended.
	Seen bool
}

// TableName implements GORM's Tabler.
func (Run) TableName() string { return "rundesk.runs" }

// Active reports whether the run has yet to reach a final state.
func (r *Run) Active() bool { return r.FinishedAt == nil }

// Outcome returns what pages show for the run.
func (r *Run) Outcome() Outcome {
	if r.State == Completed && r.Succeeded < r.Total {
		return CompletedWithErrors
	}
	return Outcome(r.State)
}

// Stoppable reports whether the run's work can stop part-way and go on later.
func (r *Run) Stoppable() bool {
	return r.Kind.Plain() != Inline && r.Kind.Plain() != Opaque && r.OnFailure != Transactional
}

// UndoUntil returns when the run can no longer be undone, or nil if it has nothing to undo or has not ended.
func (r *Run) UndoUntil() *time.Time {
	if r.Active() || r.UndoForMs == 0 || r.Changed == 0 {
		return nil
	}
	return new(r.FinishedAt.Add(time.Duration(r.UndoForMs) * time.Millisecond))
}

// Result is what a run's work returned.
type Result struct {
	Message  string          `json:"message,omitempty"`
	Redirect string          `json:"redirect,omitempty"`
	Value    json.RawMessage `json:"value,omitempty"`
	File     *ResultFile     `json:"file,omitempty"`
	// Content is the figures, tables and charts of the run's page, in a form that is Rundesk's own.
	Content json.RawMessage `json:"content,omitempty"`
}

// ResultFile describes a stored file, so that pages need not touch storage.
type ResultFile struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
}

// RecordsUnchanged is how many rows of a built-in import have matched a record that already had their values.
// It is 0 for any other work.
func (r *Run) RecordsUnchanged() int64 {
	if r.Kind.Plain() != Import {
		return 0
	}
	return r.Succeeded - r.RecordsCreated - r.RecordsUpdated
}
