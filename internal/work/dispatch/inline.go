package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/inline"
	"github.com/rundesk/rundesk/internal/work/payload"
	"github.com/rundesk/rundesk/models"
)

// lockWait is how long someone is kept waiting for records that are locked.
const lockWait = 10 * time.Second

func withSyncLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit,
		fault.New(fault.Conflict, "The action took longer than its limit of %s, so nothing was changed.", limit))
}

func (d *Dispatcher) inlineCall(run *models.Run, input payload.Input, began time.Time, findFile func(string) (blobs.File, error)) inline.Call {
	log := d.Log.With("run", run.ID)
	return inline.Call{
		Access: d.Access, Storage: d.Storage, Log: log, Run: run, Input: input, FindFile: findFile,
		Reporter: inlineReporter{log: log, input: input}, LockBy: began.Add(lockWait),
	}
}

// runInline does the work of a direct call, whose record commits with its effects.
func (d *Dispatcher) runInline(ctx context.Context, tx *database.Tx, s *submission, run *models.Run) (err error) {
	call := d.inlineCall(run, s.input, s.storingSince, func(id string) (blobs.File, error) { return d.file(ctx, s.grant, s.Retry, id) })
	if run.Result, err = call.Perform(tx.Context(), tx); err != nil {
		return err
	}
	return d.Runs.RecordInline(tx.DB, run)
}

// runClaimed does the work of an approved call that is stored as running. If
// not even its failure can be written, the reaper fails it at its time limit.
func (d *Dispatcher) runClaimed(request context.Context, claim *runstore.Claim) error {
	// The approval is spent, so a closed tab must not undo the work.
	detached, run := context.WithoutCancel(request), claim.Run
	ctx, cancel := withSyncLimit(detached, time.Duration(run.TimeoutMs)*time.Millisecond)
	defer cancel()
	input, err := payload.InputOf(run)
	call := d.inlineCall(run, input, time.Now(), func(id string) (blobs.File, error) { return d.Storage.OfRun(ctx, run.ID, id) })
	attempt := func() error {
		tx, err := database.Begin(ctx, d.InlineDB)
		if err != nil {
			return err
		}
		defer tx.Close()
		tx.Watch(inline.GivesWay())
		return tx.Explain(call.Complete(tx.Context(), tx, claim))
	}
	if err == nil {
		err = inline.Persist(ctx, attempt)
	}
	if err != nil && !errors.Is(err, runstore.ErrLost) {
		err = claim.End(detached, call.Ending(cmp.Or(context.Cause(ctx), err)), nil)
	}
	if errors.Is(err, runstore.ErrLost) {
		return nil // It has ended already, and its row says how.
	}
	return err
}

// inlineReporter serves work that has no page to report to while it runs.
type inlineReporter struct {
	log   *slog.Logger
	input payload.Input
}

func (inlineReporter) Heartbeat(ctx context.Context) error { return context.Cause(ctx) }
func (inlineReporter) Progress(_, _ int64)                 {}
func (inlineReporter) LastCheckpoint() json.RawMessage     { return nil }

func (r inlineReporter) Log(ctx context.Context, line string) error {
	r.log.InfoContext(ctx, r.input.Hide(line))
	return nil
}

func (inlineReporter) SaveCheckpoint(context.Context, json.RawMessage) error {
	return errors.New("only Opaque work can save a checkpoint")
}
