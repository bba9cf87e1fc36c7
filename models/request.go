package models

import (
	"encoding/json"
	"time"
)

// Request is what someone asked for. A Run and an Approval each hold one.
type Request struct {
	// Token is the request's idempotency key: one initiator's token makes at most one run.
	Token string
	// RequestHash tells a repeat of a call from a different call with the same key.
	RequestHash string
	// Origin names the front end that the request came through.
	Origin string
	// ScheduleID is the schedule that began it, which may since have been removed.
	ScheduleID *string

	// What was authorized. A worker rebuilds the run's permissions from these.
	InitiatorID string
	TenantID    *string
	Portal      string
	Resource    string
	Policy      string
	Action      string
	Placement   string
	ParentVia   *string
	ParentID    *string

	// Names as they were, so that the request still reads after they have changed.
	InitiatorName string
	TenantName    string
	ActionLabel   string
	Noun          string
	Nouns         string
	// Description says what the targets are: how they were chosen, or the name of a file.
	Description string

	Kind       Kind
	RunType    string
	OnFailure  FailurePolicy
	Repeatable bool
	// Input holds the form's values, but for the Secrets, which are wiped when the run ends.
	Input   json.RawMessage
	Secrets json.RawMessage
	// ShownInput is the input as pages show it.
	ShownInput json.RawMessage
	// Sheet says how the file of an import is read.
	Sheet       json.RawMessage
	SelectionID *string
	RetryOf     *string
	RetryScope  RetryScope
	// Lineage is the id of the first run in a chain of retries.
	Lineage string
	// UndoOf is the run whose changes this takes back. UndoForMs is for how long after its end this can be undone.
	UndoOf    *string
	UndoForMs int64

	Queue       string
	TimeoutMs   int64
	ScheduledAt *time.Time
	Tags        []string `gorm:"serializer:json"`
	// TryFirst, if not 0, is how many targets are done before the run pauses for someone to look.
	TryFirst int64
}

// Retried returns the run that this is a retry of, or nil. It is nil for an undo too, though that sets RetryOf.
func (r *Request) Retried() *string {
	if r.RetryScope == RetryUndo {
		return nil
	}
	return r.RetryOf
}

// Requested is a *Run or an *Approval.
type Requested interface{ Asked() *Request }

// Asked implements Requested.
func (r *Request) Asked() *Request { return r }

// Execution is how a caller asks for work to be done.
type Execution string

// The executions. Hybrid is Async, with a short wait for the result.
const (
	Sync   Execution = "sync"
	Async  Execution = "async"
	Hybrid Execution = "hybrid"
)

// Mode is where a run is performed.
type Mode string

// The modes.
const (
	InRequest Mode = "inline"
	OnWorker  Mode = "async"
)
