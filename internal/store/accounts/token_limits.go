package accounts

import "time"

// Limits narrow what a token may do of all that its user may. The zero value narrows nothing.
type Limits struct {
	ReadOnly bool `json:"read_only,omitempty"`
	// Actions, if there are any, are the full names of the only actions that it can run.
	Actions []string `json:"actions,omitempty"`
	// ApproverIDs, if there are any, are the users of whom one must approve each change.
	ApproverIDs []string `json:"approver_ids,omitempty"`
}

// IsZero reports whether the limits narrow nothing.
func (l Limits) IsZero() bool { return !l.ReadOnly && len(l.Actions)+len(l.ApproverIDs) == 0 }

// LimitedToken is the token that a request came with, if that has limits.
type LimitedToken struct {
	Name string
	Limits
}

// NewToken describes a token that is to be made.
type NewToken struct {
	Name string
	// MadeBy is as in [Holder].
	MadeBy []string
	Limits Limits
	// Lifetime is 0 for a token that lasts until it is revoked.
	Lifetime time.Duration
}

// markedHash is what is stored of a token that has limits or expires. The release before knows of neither, and would
// give it all of its user's rights. It looks for a plain hash, and no text has one of this length.
func markedHash(token string) []byte { return append([]byte{'L'}, hashed(token)...) }
