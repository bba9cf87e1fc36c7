package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/importfile"
	"github.com/rundesk/rundesk/models"
)

// store is the last step of the pipeline. It commits the submission, again if that lost out over
// a lock, and audits inline work that was begun and rolled back.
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
	if d.inCallersTx {
		err = attempt()
	} else {
		err = retryOverLocks(ctx, attempt)
	}
	if err == nil {
		return receipt, nil
	}
	err = cmp.Or(context.Cause(ctx), err)
	d.auditFailedCall(context.WithoutCancel(request), s, err)
	return Receipt{}, err
}

// auditFailedCall records inline work that ended with err, and so left no run.
func (d *Dispatcher) auditFailedCall(ctx context.Context, s *submission, err error) {
	// A field error is the form being corrected, and a lost connection may have committed after all.
	safe := fault.Merge(err)
	atField := safe != nil && len(safe.Fields) > 0
	if s.attempted == nil || atField || database.Unreachable(err) {
		return
	}
	if err := d.Runs.AuditFailedCall(ctx, s.attempted); err != nil {
		d.Log.Warn("could not audit a failed call", "error", err)
	}
}

// commit writes an approval, or a run with its job or its effects, in one transaction.
func (d *Dispatcher) commit(ctx context.Context, s *submission) (_ Receipt, err error) {
	run, err := d.draftRun(s)
	if err != nil {
		return Receipt{}, err
	}
	tx, err := d.begin(ctx, s)
	if err != nil {
		return Receipt{}, err
	}
	defer tx.Close()
	defer func() { err = tx.GaveWayOr(err) }()
	var chain *runstore.Chain
	if s.Retry == nil {
		err = runstore.LockToken(tx.DB, &run.Request)
	} else {
		chain, err = runstore.LockChain(tx.DB, s.Retry.Of.ID)
	}
	if err != nil {
		return Receipt{}, err
	}
	earlier, err := findDuplicate(tx.DB, run.InitiatorID, run.Token, s.Retry)
	if err != nil {
		return Receipt{}, err
	}
	if earlier.Request() != nil {
		return s.repeatOf(earlier)
	}
	if err := holdTargets(tx.DB, s, &run); err != nil {
		return Receipt{}, err
	}
	if err := joinChain(tx.DB, chain, &run.Request); err != nil {
		return Receipt{}, err
	}
	var receipt Receipt
	if s.selection != nil {
		receipt.LeftOut = s.selection.Asked - s.selection.Total
	}
	if receipt.Approval, err = d.requireApproval(tx.DB, s, run); err != nil {
		return Receipt{}, err
	}
	if receipt.Approval != nil {
		// An approval may come at the last moment, and the call at the end of the time that it then allows.
		lastUse := receipt.Approval.ExpiresAt.Add(s.grant.Action.ApprovalLifetime())
		err = blobs.KeepUntil(tx.DB, FileIDs(s.parsed.Shown), lastUse.Add(blobs.StagedLifetime))
	} else {
		receipt.Run = run.Run
		err = d.runOrQueue(ctx, tx, s, run)
	}
	if errors.Is(err, blobs.ErrNotFound) {
		err = errFileExpired
	}
	if err != nil {
		return Receipt{}, err
	}
	return receipt, tx.Commit()
}

// joinChain lets a retry or an undo into its locked chain, and gives an undo its link and its kind. chain is nil for any other request.
func joinChain(tx *gorm.DB, chain *runstore.Chain, r *models.Request) error {
	if chain == nil {
		return nil
	}
	if r.RetryScope == models.RetryUndo {
		r.RetryOf = new(chain.LastLink())
	}
	if r.UndoOf != nil {
		r.Kind = kinds.UndoOf(r.Kind, chain.Runs)
	}
	return checkConflictOf(tx, chain, r)
}

// runOrQueue stores a run that needs no approval, with its effects or with its job, and has it hold its files.
func (d *Dispatcher) runOrQueue(ctx context.Context, tx *database.Tx, s *submission, run runstore.Draft) (err error) {
	if err := d.tellTenants(tx.DB, run.Run); err != nil {
		return err
	}
	var result *runstore.Result
	if s.Execution == models.Sync {
		s.attempted = run.Run
		result, err = d.runInline(ctx, tx, s, run)
	} else {
		err = d.Runs.Queue(tx.DB, run, s.by())
	}
	if err != nil {
		return err
	}
	return blobs.Hold(tx.DB, run.ID, append(FileIDs(s.parsed.Shown), result.FileIDs()...))
}

// begin returns the transaction to store a submission in.
func (d *Dispatcher) begin(ctx context.Context, s *submission) (*database.Tx, error) {
	switch {
	case d.inCallersTx:
		return database.WrapTx(d.DB.WithContext(ctx)), nil
	case s.Execution == models.Sync:
		return d.beginInline(ctx)
	}
	return database.Begin(ctx, d.DB)
}

var errFileExpired = fault.New(fault.Invalid, "An uploaded file has expired. Choose it again.")

// FileIDs returns the ids of the files that were uploaded as inputs.
func FileIDs(inputs []forms.Shown) []string {
	var ids []string
	for _, input := range inputs {
		for _, file := range input.Files {
			ids = append(ids, file.ID)
		}
	}
	return ids
}

// draftRun returns the run that a submission asks for. holdTargets gives it its selection.
func (d *Dispatcher) draftRun(s *submission) (runstore.Draft, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return runstore.Draft{}, err
	}
	subject, work, resource := s.Subject, s.grant.Action.Work, s.grant.Resource
	run := &models.Run{ID: id.String(), Request: models.Request{
		Lineage: id.String(), Token: s.Token, RequestHash: s.RequestHash, Origin: s.Origin, ScheduleID: s.ScheduleID,

		InitiatorID: subject.ActorID, Portal: subject.Portal, Resource: subject.Resource, Policy: subject.Policy,
		Action: subject.Action, Placement: string(subject.Placement),

		InitiatorName: s.grant.Actor.Name, TenantName: s.grant.Actor.TenantName,
		ActionLabel: s.grant.Action.Phrase, Noun: resource.Noun, Nouns: resource.Nouns,

		Kind: work.StoredKind(), RunType: work.RunType, OnFailure: work.OnFailure, Repeatable: work.Repeatable, UndoForMs: work.UndoFor.Milliseconds(),
		Queue: cmp.Or(work.Queue, d.DefaultQueue), TimeoutMs: s.Timeout.Milliseconds(), ScheduledAt: s.startAt, Tags: s.Tags, TryFirst: s.tryFirst,
	}}
	draft := runstore.Draft{Run: run}
	if s.sheet != nil {
		run.Sheet, run.Total = s.sheet, s.rowCount
		plan := importfile.PlanOf(run)
		if plan.InOrder {
			run.Kind = work.Kind // Without its lanes.
		}
		if plan.NeedsRevision() {
			run.Kind = kinds.Revised(run.Kind)
		}
		run.Noun, run.Nouns = "row", "rows"
		draft.DescriptionText = message.Literal(s.sheetName)
	}
	if work.Exports && len(s.input.Values) > 1 {
		run.Kind = kinds.RevisedExport // It has more than its format.
	}
	if subject.TenantID != "" {
		run.TenantID = &subject.TenantID
	}
	if subject.ParentVia != "" {
		run.ParentVia, run.ParentID = &subject.ParentVia, &subject.ParentID
		if draft.DescriptionText.IsZero() {
			draft.DescriptionText = matching.DescribeAll(s.grant.View)
		}
	}
	if s.Retry != nil {
		run.RetryOf, run.RetryScope, run.Lineage = &s.Retry.Of.ID, s.Retry.Scope, s.Retry.Of.Lineage
	}
	if subject.Undo {
		run.UndoOf = new(s.Retry.undoneRunID())
		run.Noun, run.Nouns = s.Retry.UndoNouns(s.grant)
	}
	if run.Input, err = json.Marshal(s.input.Values); err != nil {
		return runstore.Draft{}, err
	}
	if len(s.input.Secrets) > 0 {
		if run.Secrets, err = json.Marshal(s.input.Secrets); err != nil {
			return runstore.Draft{}, err
		}
	}
	run.ShownInput, err = json.Marshal(s.parsed.Shown)
	return draft, err
}
