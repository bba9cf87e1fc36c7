package service

import (
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// IsUndo reports whether the run puts back what another changed.
func (r *Run) IsUndo() bool { return kinds.Of(r.Kind).IsUndo }

// LeftAlone is how many targets an undo has passed over, each for a reason. It is 0 for any other run.
func (r *Run) LeftAlone() int64 {
	if !r.IsUndo() {
		return 0
	}
	return r.Problems()
}

// UndoStatus is how far a run and its retries, which are undone together, have been.
type UndoStatus struct {
	// Changed is how many targets they changed, and PutBack how many of those have been put back.
	Changed, PutBack int64
	// Latest is the last undo, or nil.
	Latest *LatestUndo
	// Requested is set while an undo waits for approval, or with ReadyToCall for its requester.
	// RequestID is set too if the caller owns that request.
	Requested, ReadyToCall bool
	RequestID              string
	// Until is when the time to undo the newest change ends.
	Until time.Time
	// Offered is set if the caller can ask for an undo now.
	Offered bool
	// SwitchedOff is set if they could but for RUNDESK_ASYNC=false.
	SwitchedOff bool
}

// LatestUndo is what any reader of a run is told of its last undo, which they may be unable to open.
type LatestUndo struct {
	ID    string
	State models.State
	// StartsAt is set while it waits for the time that was set for it.
	StartsAt *time.Time
}

// UndoStatus returns nil for a run that is active, or that has nothing to undo.
func (r *Run) UndoStatus() (*UndoStatus, error) {
	if r.Active() || r.UndoForMs == 0 {
		return nil, nil
	}
	chain, err := r.loadChain()
	if err != nil || chain.Changed() == 0 {
		return nil, err
	}
	c := r.caller
	status := &UndoStatus{Changed: chain.Changed(), PutBack: chain.PutBack()}
	for _, run := range chain.Runs {
		if until := run.UndoUntil(); until != nil && until.After(status.Until) {
			status.Until = *until
		}
	}
	if len(chain.Undos) > 0 {
		undo := c.newRun(chain.Undos[len(chain.Undos)-1])
		status.Latest = &LatestUndo{ID: undo.ID, State: undo.State}
		if undo.IsScheduled() {
			status.Latest.StartsAt = undo.ScheduledAt
		}
	}
	if request := chain.UndoRequest(); request != nil {
		status.Requested, status.ReadyToCall = true, request.ReadyToCall()
		if c.owns(&request.Request) {
			status.RequestID = request.ID
		}
	}
	action := c.service.access.Action(access.SubjectOf(r.stored))
	possible := action != nil && action.Undo != nil && len(chain.Undoable()) > 0 && dispatch.CanFollowUp(chain, true)
	status.Offered = possible && r.May.Control && c.owns(&chain.Runs[0].Request) && c.mayRunAgain(r.stored)
	if status.Offered && c.service.dispatcher.DisableAsync {
		status.Offered, status.SwitchedOff = false, true
	}
	return status, nil
}

// CheckCancelForUndo says why the caller cannot cancel the run and then undo it, if they cannot.
func (r *Run) CheckCancelForUndo() error {
	c := r.caller
	action := c.service.access.Action(access.SubjectOf(r.stored))
	switch {
	case !r.May.Control:
		return errNotOwner
	case r.State != models.Paused:
		return fault.New(fault.Conflict, "Only a paused run can be cancelled and undone in one step.")
	case r.UndoForMs == 0 || action == nil || action.Undo == nil:
		return fault.New(fault.Conflict, "This run cannot be undone, so it was left as it is. It can be cancelled.")
	case c.service.dispatcher.DisableAsync:
		return fault.New(fault.Conflict, "An undo is a background run, and those are switched off, so this run was left as it is. It can be cancelled.")
	case r.Changed == 0:
		return fault.New(fault.Conflict, "This run has changed nothing, so it was left as it is. It can be cancelled.")
	case !c.mayRunAgain(r.stored):
		return fault.New(fault.Forbidden, "You may not undo this run, so it was left as it is. It can be cancelled.")
	}
	return nil
}

// CancelForUndo cancels a paused run that can then be undone, and returns it as it has ended. One that has ended already is returned as it is.
func (r *Run) CancelForUndo() (*Run, error) {
	if !r.Active() {
		return r, nil
	}
	if err := r.CheckCancelForUndo(); err != nil {
		return nil, err
	}
	if err := r.Control(Cancel); err != nil {
		return nil, err
	}
	return r.caller.Runs().Get(r.ID)
}

// PutBack reports which of some changes that the run made have been put back, by key.
func (r *Run) PutBack(changes []Change) (map[string]bool, error) {
	if r.UndoForMs == 0 {
		return nil, nil
	}
	chain, err := r.loadChain()
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(changes))
	for i, change := range changes {
		keys[i] = change.Key
	}
	by, err := chain.PutBackBy(r.caller.db, keys)
	putBack := make(map[string]bool, len(by))
	for key := range by {
		putBack[key] = true
	}
	return putBack, err
}

// Undoable reports whether the form's run could be undone. An undo is a background run, also of inline work.
func (f *Form) Undoable() bool { return f.Action.Undo != nil && !f.dispatcher().DisableAsync }

// UndoOnly narrows the form of an undo to some of the changed targets. It comes before BeginFollowUp.
func (f *Form) UndoOnly(keys []string) error { return f.retry.Choose(f.Grant, keys) }

// Notes say what a person should know before they submit an undo or a retry.
func (f *Form) Notes() []message.Text {
	if f.retry == nil {
		return nil
	}
	return f.retry.Notes()
}
