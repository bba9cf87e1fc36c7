package models

// Disposition is how a target that did not succeed ended.
type Disposition string

// The ways a target can end without succeeding.
const (
	TargetFailed       Disposition = "failed"
	TargetMissing      Disposition = "missing"
	TargetUnauthorized Disposition = "unauthorized"
	TargetUncertain    Disposition = "uncertain"
)

// Failure is one target of a run that did not succeed.
type Failure struct {
	Position    int64
	Key         string
	Disposition Disposition
	Reason      string
	// Reference finds the full error in the log, when Reason does not give it.
	Reference string
}

// TableName implements GORM's Tabler.
func (Failure) TableName() string { return "rundesk.run_failures" }
