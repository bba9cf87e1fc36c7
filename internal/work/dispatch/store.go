package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/inline"
	"github.com/rundesk/rundesk/internal/work/payload"
	"github.com/rundesk/rundesk/models"
)

// store is the end of the pipeline, where it forks.
func (d *Dispatcher) store(request context.Context, s *submission) (receipt Receipt, err error) {
	ctx := request
	if s.Execution == models.Sync {
		var cancel context.CancelFunc
		ctx, cancel = withSyncLimit(request, d.syncLimit(s.Timeout))
		defer cancel()
	}
	s.storingSince = time.Now()
	attempt := func() (err error) {
		receipt, err = d.commit(ctx, s)
		return err
	}
	if d.borrowed {
		err = attempt()
	} else {
		err = inline.Persist(ctx, attempt)
	}
	if err == nil {
		return receipt, nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	// A field error is the form being corrected, and a lost connection may have committed after all.
	if safe := fault.Merge(err); s.worked != nil && (safe == nil || len(safe.Fields) == 0) && !database.Unreachable(err) {
		if auditErr := d.Runs.AuditFailedCall(context.WithoutCancel(request), s.worked); auditErr != nil {
			d.Log.Warn("could not audit a failed call", "error", auditErr)
		}
	}
	return Receipt{}, err
}

// commit writes an approval, or a run with its job or its effects, in one transaction.
func (d *Dispatcher) commit(ctx context.Context, s *submission) (_ Receipt, err error) {
	run, err := d.newRun(s)
	if err != nil {
		return Receipt{}, err
	}
	tx, err := d.begin(ctx, s)
	if err != nil {
		return Receipt{}, err
	}
	defer tx.Close()
	defer func() { err = tx.Explain(err) }()
	if earlier, err := runstore.Reserve(tx.DB, &run.Request); earlier.Request() != nil || err != nil {
		return s.repeatOf(earlier, err)
	}
	if err := holdTargets(tx.DB, s, run); err != nil {
		return Receipt{}, err
	}
	if err := checkRivals(tx.DB, &run.Request); err != nil {
		return Receipt{}, err
	}
	var receipt Receipt
	if s.selection != nil {
		receipt.LeftOut = s.selection.Asked - s.selection.Total
	}
	if receipt.Approval, err = d.gate(tx.DB, s, run); err != nil {
		return Receipt{}, err
	}
	files := FileIDs(s.parsed.Shown)
	if receipt.Approval != nil {
		err = blobs.KeepUntil(tx.DB, files, receipt.Approval.ExpiresAt.Add(s.grant.Action.Approval.ExpiresAfter+blobs.StagedLifetime))
	} else {
		if receipt.Run = run; s.Execution == models.Sync {
			s.worked = run
			err = d.runInline(ctx, tx, s, run)
		} else {
			err = d.Runs.Queue(tx.DB, run, s.by())
		}
		if err == nil {
			err = blobs.Hold(tx.DB, run.ID, append(files, payload.FileIDs(run.Result)...))
		}
	}
	if errors.Is(err, blobs.ErrNotFound) {
		err = errFileExpired
	}
	if err != nil {
		return Receipt{}, err
	}
	return receipt, tx.Commit()
}

func (d *Dispatcher) begin(ctx context.Context, s *submission) (*database.Tx, error) {
	switch {
	case d.borrowed:
		return database.Borrow(d.DB.WithContext(ctx)), nil
	case s.Execution == models.Sync:
		tx, err := database.Begin(ctx, d.InlineDB)
		if err == nil {
			tx.Watch(inline.GivesWay())
		}
		return tx, err
	}
	return database.Begin(ctx, d.DB)
}

var errFileExpired = fault.New(fault.Invalid, "An uploaded file has expired. Choose it again.")

// FileIDs lists the files among inputs.
func FileIDs(inputs []forms.Shown) []string {
	var ids []string
	for _, input := range inputs {
		for _, file := range input.Files {
			ids = append(ids, file.ID)
		}
	}
	return ids
}

func (d *Dispatcher) newRun(s *submission) (*models.Run, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	subject, work, resource := s.Subject, s.grant.Action.Work, s.grant.Resource
	run := &models.Run{ID: id.String(), Request: models.Request{
		Lineage: id.String(), Token: s.Token, RequestHash: s.RequestHash, Origin: s.Origin,

		InitiatorID: subject.ActorID, Portal: subject.Portal, Resource: subject.Resource, Policy: subject.Policy,
		Action: subject.Action, Placement: string(subject.Placement),

		InitiatorName: s.grant.Actor.Name, TenantName: s.grant.Actor.TenantName,
		ActionLabel: s.grant.Action.Phrase, Noun: resource.Noun, Nouns: resource.Nouns,

		Kind: work.Kind, RunType: work.RunType, OnFailure: work.OnFailure, Repeatable: work.Repeatable, UndoForMs: work.UndoFor.Milliseconds(),
		Queue: cmp.Or(work.Queue, d.DefaultQueue), TimeoutMs: s.Timeout.Milliseconds(), ScheduledAt: s.startAt, Tags: s.Tags,
	}}
	if s.sheet != nil {
		run.Sheet, run.Total, run.Description, run.Noun, run.Nouns = s.sheet, s.rows, s.sheetName, "row", "rows"
	}
	if subject.TenantID != "" {
		run.TenantID = &subject.TenantID
	}
	if subject.ParentVia != "" {
		run.ParentVia, run.ParentID = &subject.ParentVia, &subject.ParentID
		run.Description = cmp.Or(run.Description, matching.Describe(s.grant.View, matching.Match{}))
	}
	if s.Retry != nil {
		run.RetryOf, run.RetryScope, run.Lineage = &s.Retry.Of.ID, s.Retry.Scope, s.Retry.Of.Lineage
	}
	if subject.Undo {
		run.UndoOf = new(s.Retry.undoes())
	}
	if run.Input, err = json.Marshal(s.input.Values); err != nil {
		return nil, err
	}
	if len(s.input.Secrets) > 0 {
		if run.Secrets, err = json.Marshal(s.input.Secrets); err != nil {
			return nil, err
		}
	}
	run.ShownInput, err = json.Marshal(s.parsed.Shown)
	return run, err
}
