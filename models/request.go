package models

import (
	"encoding/json"
	"time"
)

// Request is what someone asked for. A Run and an Approval each hold one.
type Request struct {
	// Token makes at most one run. RequestHash tells a repeat of a call from another call with its key.
	Token       string
	RequestHash string
	Origin      string

	InitiatorID string
	TenantID    *string
	Portal      string
	Resource    string
	Policy      string
	Action      string
	Placement   string
	ParentVia   *string
	ParentID    *string

	InitiatorName string
	TenantName    string
	ActionLabel   string
	Noun          string
	Nouns         string
	Description   string

	Kind        Kind
	RunType     string
	OnFailure   FailurePolicy
	Repeatable  bool
	Input       json.RawMessage
	Secrets     json.RawMessage
	ShownInput  json.RawMessage
	Sheet       json.RawMessage
	SelectionID *string
	RetryOf     *string
	RetryScope  RetryScope
	Lineage     string
	// UndoOf is the run whose changes this takes back. UndoForMs is for how long after its end this can be undone.
	UndoOf    *string
	UndoForMs int64

	Queue       string
	TimeoutMs   int64
	ScheduledAt *time.Time
	Tags        []string `gorm:"serializer:json"`
}

// Retried returns the run that this is a retry of, or nil. An undo is stored as a retry, and is not called one.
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
