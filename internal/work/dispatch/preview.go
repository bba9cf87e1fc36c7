package dispatch

import (
	"cmp"
	"context"
	"errors"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// Preview takes a submission through the pipeline as far as validation, and
// shows what it would do to its first records. It leaves the form's token unused.
func (d *Dispatcher) Preview(ctx context.Context, given Submission) (*access.Grant, *preview.Preview, error) {
	s, db := &submission{Submission: given, previewing: true}, d.DB.WithContext(ctx)
	var err error
	if err = d.authorize(ctx, s); err != nil {
		return nil, nil, err
	}
	if s.grant.Action.Work.Traits().Upserts && s.Retry == nil {
		made, err := d.previewImport(ctx, s)
		return s.grant, made, err
	}
	if err := cmp.Or(preview.Check(s.grant.Action), d.plan(ctx, s)); err != nil {
		return nil, nil, err
	}
	request := preview.Request{Grant: s.grant, FindFile: d.fileFinder(ctx, s)}
	keys, err := d.previewTargets(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	if err := s.checkHasTargets(); err != nil {
		return nil, nil, err
	}
	request.Keys = keys[:min(len(keys), preview.Size)]
	if err := d.decode(ctx, s); err != nil {
		return nil, nil, err
	}
	if err := d.validate(ctx, s); err != nil {
		return nil, nil, err
	}
	request.Input, request.Total = s.input, int64(len(request.Keys))
	if s.selection != nil {
		request.Total, request.SelectionID = s.selection.Total, s.selection.ID
	}
	if s.Retry != nil && s.Subject.Undo {
		request.UndoOf = s.Retry.undoneRunID()
	}
	made, err := d.makePreview(ctx, request)
	if err == nil && s.grant.Action.Work.Deletes {
		made.Cascade, err = preview.CountCascade(db, s.grant.View, keys, request.Total)
	}
	if err != nil || s.selection == nil {
		return s.grant, made, err
	}
	made.LeftOut = s.selection.Asked - s.selection.Total
	return s.grant, made, addRefused(db, s.grant, made, s.selection.Refusals)
}

// errDiscard rolls back the transaction of a selection that was frozen only for a preview.
var errDiscard = errors.New("the selection is not kept")

// previewTargets returns the first keys: more for a delete, whose cascade is counted. A Choice is frozen as for a run, and rolled back.
func (d *Dispatcher) previewTargets(ctx context.Context, s *submission) (keys []string, err error) {
	limit := preview.Size
	if s.grant.Action.Work.Deletes {
		limit = preview.CascadeTargets
	}
	if s.Choice == nil {
		if s.Token, err = ParseToken(s.Token); err != nil {
			return nil, err
		}
		if s.selection, s.record, err = d.Targets(ctx, s.grant, s.Token, s.Record, s.Retry); err != nil {
			return nil, err
		}
		switch {
		case s.selection != nil:
			return leadingKeys(d.DB.WithContext(ctx), s.selection, limit)
		case s.record != nil:
			return []string{s.grant.Resource.Table.Key(s.record)}, nil
		}
		return nil, nil
	}
	choice := *s.Choice
	choice.Exact = false // What would be refused is just what a preview is to show.
	choose, err := choice.candidates(s.grant)
	if err != nil {
		return nil, err
	}
	err = inSnapshot(ctx, d.poolFor(choice), func(tx *gorm.DB) (err error) {
		if s.selection, err = d.freezeIn(tx, s.grant, nil, choose); err != nil {
			return err
		}
		if keys, err = leadingKeys(tx, s.selection, limit); err != nil {
			return err
		}
		return errDiscard
	})
	if errors.Is(err, errDiscard) {
		return keys, nil
	}
	return nil, err
}

// firstKeys returns as many of a selection's keys as a preview takes.
func firstKeys(db *gorm.DB, selectionID string) ([]string, error) {
	return (&runstore.KeyReader{SelectionID: selectionID}).From(db, 0, preview.Size)
}

// addRefused lists the first records that were left out when the selection was frozen.
func addRefused(db *gorm.DB, grant *access.Grant, made *preview.Preview, refusals []runstore.ListedRecord) error {
	refusals = refusals[:min(len(refusals), preview.Size)]
	keys := make([]string, len(refusals))
	for i, refusal := range refusals {
		keys[i] = refusal.Key
	}
	found, err := grant.Records(db).Load(keys)
	for _, refusal := range refusals {
		line := preview.Line{Key: refusal.Key, Before: found[refusal.Key]}
		line.Fail(models.TargetUnauthorized, refusal.ReasonText)
		made.Lines = append(made.Lines, line)
	}
	return err
}

// makePreview makes a preview within the time limit of work in a request.
func (d *Dispatcher) makePreview(request context.Context, r preview.Request) (*preview.Preview, error) {
	ctx, cancel := withSyncLimit(request, d.SyncTimeoutMax)
	defer cancel()
	r.Storage, r.Log = d.Storage, d.Log
	made, err := r.Make(ctx, d.InlineDB)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return made, nil
}

// HasPreview reports whether an approval is still open, and its action, as declared now, has a preview.
func (d *Dispatcher) HasPreview(a *models.Approval) bool {
	action := d.Access.Action(access.SubjectOf(a))
	return action != nil && action.Previews() && kinds.Performs(action.Work.Kind, a.Kind) && a.ClosedAt == nil && !a.Overdue()
}

// PreviewApproval makes an open request's preview, as its requester, like the run. The service limits it to its reader.
func (d *Dispatcher) PreviewApproval(ctx context.Context, id string) (*preview.Preview, error) {
	db := d.DB.WithContext(ctx)
	a, err := runstore.FindApproval(db, id)
	if err != nil {
		return nil, err
	}
	undoesNothing := kinds.Of(a.Kind).IsUndo && a.UndoOf == nil
	if !d.HasPreview(a) || undoesNothing {
		return nil, fault.New(fault.Conflict, "This request has no preview: its action offers none, or it is no longer open.")
	}
	subject := access.SubjectOf(a)
	request := preview.Request{Total: a.Total, FindFile: func(id string) (blobs.File, error) {
		file, err := d.Storage.Staged(ctx, id, a.InitiatorID, subject.TenantID)
		if err != nil && a.RetryOf != nil {
			return d.Storage.OfRun(ctx, *a.RetryOf, id)
		}
		return file, err
	}}
	if a.UndoOf != nil {
		request.UndoOf = *a.UndoOf
	}
	if request.Grant, err = d.Access.Authorize(ctx, db, subject); err != nil {
		return nil, err
	}
	if request.Input, err = runinput.Of(a); err != nil {
		return nil, err
	}
	if err := request.Grant.CheckGiven(a); err != nil {
		return nil, err
	}
	if err := request.Input.CheckPicks(db, request.Grant); err != nil {
		return nil, err
	}
	if a.SelectionID != nil {
		request.SelectionID = *a.SelectionID
		if request.Keys, err = firstKeys(db, request.SelectionID); err != nil {
			return nil, err
		}
	}
	return d.makePreview(ctx, request)
}
