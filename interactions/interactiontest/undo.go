package interactiontest

import (
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// Undo takes a run back and returns the undo's own run, whose Failures are the records that it left alone.
// Asked again, it takes what has not been put back yet. Of call, it uses As, UndoIDs, ApprovedBy and Meanwhile.
func (d *Desk) Undo(run *Run, call Call) (*Run, error) {
	d.t.Helper()
	submission, earlier, err := d.openUndo(run, &call)
	switch {
	case err != nil:
		return nil, d.refusalOf(err)
	case earlier == nil:
		return d.perform(call, submission)
	}
	ended, err := d.drain(d.t.Context(), earlier.ID)
	if err != nil {
		d.t.Fatal(err)
	}
	return ended, nil
}

// PreviewUndo is [Preview] for [Desk.Undo]. It returns no records if nothing is left to put back.
func PreviewUndo[T any](d *Desk, run *Run, call Call) ([]Previewed[T], error) {
	d.t.Helper()
	submission, earlier, err := d.openUndo(run, &call)
	switch {
	case err != nil:
		return nil, d.refusalOf(err)
	case earlier != nil:
		return nil, nil
	}
	return previewOf[T](d, submission)
}

// openUndo opens the form of an undo, or returns the earlier undo that the call repeats.
func (d *Desk) openUndo(run *Run, call *Call) (_ *dispatch.Submission, earlier *models.Run, err error) {
	d.introduce(call)
	ctx, dispatcher, actor := d.t.Context(), d.engine.Dispatcher, catalog.Actor(call.As)
	if err := d.engine.Service.AsActor(ctx, service.FromTest, actor).Runs().CheckControl(run.ID); err != nil {
		return nil, nil, err
	}
	grant, retry, err := dispatcher.AuthorizeRetry(ctx, actor, run.ID, models.RetryUndo)
	if err == nil && call.UndoIDs != nil {
		err = retry.Choose(grant, call.UndoIDs)
	}
	if err != nil {
		return nil, nil, err
	}
	made, err := dispatcher.FindDuplicate(ctx, actor.ID, "", retry)
	if err != nil || made.Run != nil {
		return nil, made.Run, err
	}
	submission := &dispatch.Submission{Subject: grant.Subject(), Origin: "test", Retry: retry}
	if made.Approval != nil {
		// An earlier call left it waiting, and this one may bring the approver.
		submission.Token = made.Approval.Token
		return submission, nil, nil
	}
	submission.Token, _, err = dispatcher.OpenRetry(ctx, grant, retry)
	return submission, nil, err
}
