package models

import (
	"slices"
	"strings"
	"time"
)

// Kind is the shape of a run's work. It is one of the constants, and may be followed by suffixes that each
// begin with "+", as in "per_record+journal" for work whose writes are recorded for an undo.
type Kind string

// The kinds of work.
const (
	Inline    Kind = "inline"
	PerRecord Kind = "per_record"
	PerBatch  Kind = "per_batch"
	InSQL     Kind = "in_sql"
	Edit      Kind = "edit"
	Undo      Kind = "undo"
	PerRow    Kind = "per_row"
	Import    Kind = "import"
	External  Kind = "external"
	Opaque    Kind = "opaque"
)

// Batched reports whether work of the kind is done for many records in one call.
func (k Kind) Batched() bool {
	return slices.Contains([]Kind{PerBatch, InSQL, Edit, Undo, Import}, k.Plain())
}

// Plain is the kind without its suffixes, to compare with the constants.
func (k Kind) Plain() Kind {
	plain, _, _ := strings.Cut(string(k), "+")
	return Kind(plain)
}

// FailurePolicy says what a run does when a target does not succeed.
type FailurePolicy string

// The failure policies.
const (
	Halt          FailurePolicy = "halt"
	Continue      FailurePolicy = "continue"
	Transactional FailurePolicy = "transactional"
)

// RetryScope says which of an earlier run's targets a retry takes.
type RetryScope string

// The scopes of a retry. A run has at most one retry of each. Its undo counts as one, of the targets that it changed.
const (
	RetryUnfinished RetryScope = "unfinished"
	RetryUncertain  RetryScope = "uncertain"
	RetryUndo       RetryScope = "undo"
)

// Call is an outside call that has begun and is not yet settled.
type Call struct {
	Position int64  `json:"p"`
	Key      string `json:"k"`
	Tries    int    `json:"n"`
	// RetryAt is set while the call waits for another try. Otherwise it may be in flight.
	RetryAt *time.Time `json:"at,omitempty"`
	// Reason and Reference describe the last try's error.
	Reason    string `json:"why,omitempty"`
	Reference string `json:"ref,omitempty"`
	// Unsure is set once a try has ended with no answer.
	Unsure bool `json:"unsure,omitempty"`
}
