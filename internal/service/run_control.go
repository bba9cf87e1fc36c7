package service

import (
	"fmt"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Control is something that can be asked of an active run.
type Control string

// The controls. Routes and commands have the same names.
const (
	Cancel Control = "cancel"
	Pause  Control = "pause"
	Resume Control = "resume"
	// GoOn sends a run that has done its trial on to the rest of its targets.
	GoOn Control = "go-on"
)

// Controls lists what the caller can ask of the run as it stands.
func (r *Run) Controls() []Control {
	switch {
	case !r.May.Cancel || !r.Active() || r.CancelBy != nil:
		return nil
	case !r.May.Control:
		return []Control{Cancel}
	case r.AwaitsGoOn():
		return []Control{GoOn, Cancel}
	case r.State == models.Paused || r.PauseBy != nil:
		return []Control{Resume, Cancel}
	case kinds.CanPause(r.Run):
		return []Control{Pause, Cancel}
	}
	return []Control{Cancel}
}

// PausedByItself reports whether the run is paused, and waits for a decision that nobody has asked to make.
func (r *Run) PausedByItself() bool {
	return r.AwaitsGoOn() || r.State == models.Paused && r.PauseReason != ""
}

// CheckAllowed refuses a control that the caller may not use, however the run stands.
func (r *Run) CheckAllowed(control Control) error {
	switch {
	case control == Cancel && !r.May.Cancel && (r.ApprovalID != nil || r.RuleID != nil):
		return errMayNotCancel
	case !r.May.Control && (control != Cancel || !r.May.Cancel):
		return errNotOwner
	case control == Cancel || control == Pause:
		return r.checkLimitsToStop()
	}
	return r.checkLimitsToSteer()
}

// Control does what one of the controls asks.
func (r *Run) Control(control Control) error {
	if err := r.CheckAllowed(control); err != nil {
		return err
	}
	c, store := r.caller, r.caller.service.dispatcher.Runs
	switch control {
	case Cancel:
		return store.Cancel(c.ctx, r.ID, c.auditActor())
	case Pause:
		return store.Pause(c.ctx, r.ID, c.auditActor())
	case Resume:
		return store.Resume(c.ctx, r.ID, c.auditActor())
	case GoOn:
		return store.GoOn(c.ctx, r.ID, c.auditActor())
	}
	return fmt.Errorf("there is no control %q", control)
}

// ErrBadRateLimit refuses a limit that is out of range, or no number.
var ErrBadRateLimit = runstore.ErrBadRateLimit

func (r *Run) checkMaySetRate() error {
	if !r.May.Control {
		return errNotOwner
	}
	return r.checkLimitsToSteer()
}

// CheckRateLimit says why the caller cannot slow the run down, if they cannot.
func (r *Run) CheckRateLimit() error {
	if err := r.checkMaySetRate(); err != nil {
		return err
	}
	return runstore.CheckRateLimit(r.stored)
}

// LimitRate sets the most targets that the run takes in a second. 0 lifts the limit.
func (r *Run) LimitRate(perSecond int64) error {
	if err := r.checkMaySetRate(); err != nil {
		return err
	}
	c := r.caller
	return c.service.dispatcher.Runs.LimitRate(c.ctx, r.ID, perSecond, c.auditActor())
}

// CheckControl refuses a caller who may not control a run, whether or not they could see it. It is for
// interactiontest, whose actors are values that need belong to no portal.
func (rs Runs) CheckControl(id string) error {
	stored, err := runstore.Find(rs.caller.db, id)
	if err == nil && !rs.caller.owns(&stored.Request) {
		return errNotOwner
	}
	return err
}

// FollowUp is a retry of a run that has ended.
type FollowUp struct {
	// RunID is set if it has been made.
	RunID string
	// Offered is set if it has not, and the caller can ask for it.
	Offered bool
}

// FollowUps returns the run's retries, by scope.
func (r *Run) FollowUps() (map[models.RetryScope]FollowUp, error) {
	if r.Active() || r.Outcome() == models.Outcome(models.Completed) {
		return nil, nil
	}
	chain, err := r.loadChain()
	if err != nil {
		return nil, err
	}
	tooLate := r.IsUndo() && dispatch.TooLate(chain, r.stored)
	mayAsk := r.May.Control && !tooLate && dispatch.CanFollowUp(chain, r.IsUndo()) && r.caller.mayRunAgain(r.stored)
	pointless, err := r.canOnlyFailAgain()
	if err != nil {
		return nil, err
	}
	followUps := map[models.RetryScope]FollowUp{}
	for _, scope := range []models.RetryScope{models.RetryUnfinished, models.RetryUncertain} {
		_, possible := dispatch.Retryable(r.stored, scope)
		followUps[scope] = FollowUp{Offered: mayAsk && possible && !pointless}
	}
	for _, run := range slices.Concat(chain.Runs, chain.Undos) {
		if retried := run.Retried(); retried != nil && *retried == r.ID {
			followUps[run.RetryScope] = FollowUp{RunID: run.ID}
		}
	}
	return followUps, nil
}

// loadChain reads the run's chain of retries and undos, once.
func (r *Run) loadChain() (_ *runstore.Chain, err error) {
	if r.chain == nil {
		r.chain, err = runstore.ChainOf(r.caller.db, r.ID)
	}
	return r.chain, err
}

// FollowUpForm opens the form of a retry or of the undo. It is the caller's own
// request, under their own permissions and the policy of today.
func (r *Run) FollowUpForm(scope models.RetryScope) (*Form, error) {
	if !r.May.Control {
		return nil, errNotOwner
	}
	c := r.caller
	// Before dispatch, whose refusal would not name the token as the cause.
	if err := c.checkMayRun(actionOf(&r.Request)); err != nil {
		return nil, err
	}
	grant, retry, err := c.service.dispatcher.AuthorizeRetry(c.ctx, c.Actor, r.ID, scope)
	if err != nil {
		return nil, err
	}
	form, err := c.newForm(grant)
	if err != nil {
		return nil, err
	}
	form.retry = retry
	return form, nil
}
