package service

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// DefaultRemember is for how long an approval is remembered if its approver does not say.
const DefaultRemember = dispatch.DefaultRemember

// Approval is a request for approval as one caller may see it.
type Approval struct {
	*models.Approval
	// Run is nil unless the request has been called and the caller may know of its run.
	Run *Run
	// Review is nil unless the request came by a token that names its approvers.
	Review *access.TokenReview

	caller *Caller
}

// newApproval returns a request without its raw inputs, and as expired once its time has passed.
func (c *Caller) newApproval(stored *models.Approval) *Approval {
	shown := *stored
	shown.Input, shown.Secrets = nil, nil
	// The sweep may not have come yet, and with no worker it will not.
	if shown.Overdue() {
		shown.State, shown.ClosedAt = models.Lapsed, &shown.ExpiresAt
	}
	return &Approval{Approval: &shown, Review: access.TokenReviewOf(stored), caller: c}
}

// withRun is newApproval with the request's run, if the caller may know of that.
func (c *Caller) withRun(stored *models.Approval) (*Approval, error) {
	approval := c.newApproval(stored)
	if stored.RunID == nil {
		return approval, nil
	}
	run, err := c.Runs().Get(*stored.RunID)
	if err != nil && !errors.Is(err, runstore.ErrNoRun) {
		return nil, err
	}
	approval.Run = run
	return approval, nil
}

// IsOpen reports whether the request is yet to be decided or called.
func (a *Approval) IsOpen() bool { return a.ClosedAt == nil }

// IsMine reports whether the caller made the request.
func (a *Approval) IsMine() bool { return a.InitiatorID == a.caller.Actor.ID }

// AwaitsTokenApprover reports whether the request is for the approvers of the token that it came by, and none has approved.
func (a *Approval) AwaitsTokenApprover() bool { return access.AwaitsTokenApprover(a.Approval) }

// Path is that of the request's page, or "" if the caller can open it in no portal.
func (a *Approval) Path() string {
	c := a.caller
	portal := c.service.Catalog.Portal(a.Portal)
	if access.SubjectOf(a).TenantID != c.Actor.TenantID {
		// An admin looks in from outside the tenant, by a portal of their own.
		portal = cmp.Or(c.portals()...)
	}
	if portal == nil {
		return ""
	}
	return portal.Root(c.Actor.TenantSlug) + "/approvals/" + a.ID
}

// CheckMayCancel refuses anyone but the request's owners and whoever approved it.
func (a *Approval) CheckMayCancel() error {
	approvedIt := a.State != models.Denied && a.ApproverID != nil && *a.ApproverID == a.caller.Actor.ID
	if approvedIt || a.caller.owns(&a.Request) {
		return a.checkLimits()
	}
	return errMayNotCancel
}

// CanCancel reports whether the caller can now withdraw the request or cancel its run, which they may be unable to open.
func (a *Approval) CanCancel() (bool, error) {
	if a.CheckMayCancel() != nil {
		return false, nil //nolint:nilerr // A refusal is the answer.
	}
	if a.RunID == nil {
		return a.IsOpen(), nil
	}
	return runstore.CanBeCancelled(a.caller.db, *a.RunID)
}

// WithdrawnBy names whoever withdrew the request, or returns "" if nobody did or that is no longer known.
func (a *Approval) WithdrawnBy() (string, error) {
	if a.State != models.Withdrawn {
		return "", nil
	}
	return runstore.WithdrawnBy(a.caller.db, a.ID)
}

// CanRemember reports whether a rule made from the request could ever cover another.
func (a *Approval) CanRemember() bool { return dispatch.CanRemember(a.Approval) }

// IsQueued reports whether the request has been called and given to a worker.
func (a *Approval) IsQueued() bool {
	return a.RunID != nil && a.ExecutionMode != models.Sync && !a.caller.service.dispatcher.DisableAsync
}

// CheckCallable says why the request, once approved, could not be started as things are.
func (a *Approval) CheckCallable() error {
	return a.caller.service.dispatcher.CheckCanStart(a.Approval)
}

// Selection says how the request's targets were chosen. The embedded row has that in English alone.
func (a *Approval) Selection() (message.Text, error) {
	return runstore.ApprovalDescription(a.caller.db, a.Approval)
}

// Inputs returns what was entered, as far as the caller may see it.
func (a *Approval) Inputs() ([]forms.Shown, error) { return a.caller.shownInputs(&a.Request) }

// OpenFile opens a file among the inputs.
func (a *Approval) OpenFile(id string) (*File, error) {
	inputs, err := a.Inputs()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(dispatch.FileIDs(inputs), id) {
		return nil, errNoFile
	}
	c, storage := a.caller, a.caller.service.dispatcher.Storage
	stored, err := storage.Staged(c.ctx, id, a.InitiatorID, access.SubjectOf(a).TenantID)
	if err != nil && a.RetryOf != nil {
		stored, err = storage.OfRun(c.ctx, *a.RetryOf, id)
	}
	if err != nil {
		return nil, fileError(err)
	}
	return c.openFile(stored)
}

// HasTargets reports whether the request is bound to records.
func (a *Approval) HasTargets() bool { return a.SelectionID != nil && !kinds.Of(a.Kind).TargetsAreRows }

// TargetKeys returns up to limit of the keys that the request is bound to, from a position on.
func (a *Approval) TargetKeys(from int64, limit int) ([]string, error) {
	if !a.HasTargets() || from >= a.Total {
		return nil, nil
	}
	targets := runstore.KeyReader{SelectionID: *a.SelectionID}
	return targets.From(a.caller.db, from, limit)
}

// View opens the request's resource for the caller, or returns nil if they may not.
func (a *Approval) View() *catalog.View {
	view, _ := a.caller.viewOf(&a.Request) // Its only error is a refusal.
	return view
}

// HasPreview reports whether the request can be previewed as things are.
func (a *Approval) HasPreview() bool { return a.caller.service.dispatcher.HasPreview(a.Approval) }

// Preview shows an open request's requester, or one of its approvers, what it would do. It is made
// as the requester, like the run, and holds only the records that the caller can reach.
func (a *Approval) Preview() (*Preview, error) {
	c := a.caller
	if err := c.checkMayRun(actionOf(&a.Request)); err != nil {
		return nil, err
	}
	reader, err := a.previewReader()
	if err != nil {
		return nil, err
	}
	made, err := c.service.dispatcher.PreviewApproval(c.ctx, a.ID)
	if err != nil {
		return nil, err
	}
	view, err := c.service.Catalog.Portal(a.Portal).View(reader, a.Resource)
	if err != nil {
		return nil, err
	}
	if !a.IsMine() {
		if err := made.LimitToScope(c.db, view); err != nil {
			return nil, err
		}
	}
	return newPreview(view, made), nil
}

// Cascade tells the requester of an open built-in delete, or one of its approvers, what else it would reach.
func (a *Approval) Cascade() (Cascade, error) {
	if _, err := a.previewReader(); err != nil {
		return nil, err
	}
	return a.caller.service.dispatcher.ApprovalCascade(a.caller.ctx, a.Approval)
}

// previewReader loads the caller afresh in the request's tenant, and refuses anyone but its requester and its approvers.
func (a *Approval) previewReader() (catalog.Actor, error) {
	c := a.caller
	if a.IsMine() {
		return c.service.access.ActorFor(c.db, c.Actor.ID, a)
	}
	return c.service.dispatcher.CheckApprover(c.db, c.Actor.ID, a.Approval)
}

// ErrRequestersCredential refuses an approver who came with a password or a token that the requester has known.
var ErrRequestersCredential = fault.New(fault.Forbidden,
	"The person who is asking made the password or the token that you are using, so it cannot decide their request. "+
		"Change your password, or use a token that someone else made.")

// ErrUnseenInput refuses an approver who may not see one of the request's inputs.
var ErrUnseenInput = dispatch.ErrUnseenInput

// CheckApprover says why the caller may not approve or deny the request, or returns nil.
func (a *Approval) CheckApprover() error {
	c := a.caller
	if c.limited != nil {
		return errLimitedApprover
	}
	if _, err := c.service.dispatcher.CheckApprover(c.db, c.Actor.ID, a.Approval); err != nil {
		return err
	}
	switch {
	case a.IsMine() && !c.isSignedIn():
		return errOwnerSignsIn
	case !a.IsMine() && slices.Contains(c.credentialMakers, a.InitiatorID):
		return ErrRequestersCredential
	}
	return nil
}

// Approve approves the request, and returns it as it then is. If remember is not 0, it also makes a rule for that long.
func (a *Approval) Approve(remember time.Duration) (*Approval, error) {
	if err := a.CheckApprover(); err != nil {
		return nil, err
	}
	c := a.caller
	return a.after(c.service.dispatcher.Approve(c.ctx, c.decider(), a.ID, remember))
}

// Deny refuses the request, with a reason for its requester, and returns it as it then is.
func (a *Approval) Deny(reason string) (*Approval, error) {
	if err := a.CheckApprover(); err != nil {
		return nil, err
	}
	c := a.caller
	return a.after(c.service.dispatcher.Deny(c.ctx, c.decider(), a.ID, reason))
}

// Call starts an approved request, for its requester, and returns it as it then is.
func (a *Approval) Call() (*Approval, error) {
	if !a.IsMine() {
		return nil, fault.New(fault.Forbidden, "Only the person who asked for this can run it.")
	}
	if err := a.checkLimits(); err != nil {
		return nil, err
	}
	c := a.caller
	return a.after(c.service.dispatcher.CallApproved(c.ctx, c.decider(), a.ID))
}

// Cancel withdraws the request or, once it has been called, cancels its run. It returns the request as it then is.
func (a *Approval) Cancel() (*Approval, error) {
	if err := a.CheckMayCancel(); err != nil {
		return nil, err
	}
	c := a.caller
	return a.after(c.service.dispatcher.CancelApproval(c.ctx, c.decider(), a.ID))
}

// after turns what a step of dispatch returned into the caller's view of it.
func (a *Approval) after(stored *models.Approval, err error) (*Approval, error) {
	if err != nil {
		return nil, err
	}
	return a.caller.withRun(stored)
}
