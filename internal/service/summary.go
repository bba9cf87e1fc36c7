package service

import (
	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Summary is what an action's targets come to.
type Summary = dispatch.Summary

// Summary sums up the form's targets, if its action does that and it has yet to be submitted.
func (f *Form) Summary(targets Targets) Summary {
	if targets.Earlier != nil || targets.IsEmpty() {
		return Summary{}
	}
	return f.dispatcher().Summarize(f.caller.ctx, f.View, f.Action, targets.Record, targets.Selection)
}

// Summary sums up the targets of an undecided request for someone who may decide it, within their own scope.
// For anyone else it says nothing: its requester has seen it on the form, and may be polling.
func (a *Approval) Summary() Summary {
	c := a.caller
	action := c.service.access.Action(access.SubjectOf(a))
	if action == nil || action.Summary == nil || a.State != models.Undecided || !a.HasTargets() {
		return Summary{}
	}
	if decidesOwn := a.AwaitsTokenApprover() && c.isSignedIn(); a.IsMine() && !decidesOwn {
		return Summary{}
	}
	reader, refusal := a.previewReader()
	if refusal != nil {
		return Summary{}
	}
	view, refusal := c.service.Catalog.Portal(a.Portal).View(reader, a.Resource)
	if refusal != nil {
		return Summary{}
	}
	return c.service.dispatcher.Summarize(c.ctx, view, action, nil, &Selection{ID: *a.SelectionID, Total: a.Total})
}
