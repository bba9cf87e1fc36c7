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
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// lockWait is how long someone is kept waiting for records that are locked.
const lockWait = 10 * time.Second

// withSyncLimit returns a context that ends after limit, with a cause that staff can read.
func withSyncLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit,
		fault.New(fault.Conflict, "The action took longer than its limit of %s, so nothing was changed.", limit))
}

// inlineExecutor returns the executor of a run in this request. The wait for its locks is counted from began.
func (d *Dispatcher) inlineExecutor(run *models.Run, input runinput.Input, began time.Time, findFile invoke.FileFinder) invoke.Inline {
	log := d.Log.With("run", run.ID)
	return invoke.Inline{
		Access: d.Access, Storage: d.Storage, Log: log, Run: run, Input: input, FindFile: findFile,
		Reporter: inlineReporter{log: log, input: input}, LockDeadline: began.Add(lockWait),
	}
}

// runInline does the work of a call that needs no approval, and stores its run in the same transaction.
func (d *Dispatcher) runInline(ctx context.Context, tx *database.Tx, s *submission, run runstore.Draft) (*runstore.Result, error) {
	executor := d.inlineExecutor(run.Run, s.input, s.storingSince, d.fileFinder(ctx, s))
	performed, err := executor.Perform(tx.Context(), tx)
	if err != nil {
		return nil, err
	}
	return performed.Result, d.Runs.RecordInline(tx.DB, run, performed.Result, performed.Units)
}

// runClaimed does the work of an approved call that is stored as running. If
// not even its failure can be written, the reaper fails it at its time limit.
func (d *Dispatcher) runClaimed(request context.Context, claim *runstore.Claim) error {
	// The approval cannot be used again, so a closed tab must not undo the work.
	detached, run := context.WithoutCancel(request), claim.Run
	ctx, cancel := withSyncLimit(detached, time.Duration(run.TimeoutMs)*time.Millisecond)
	defer cancel()
	input, err := runinput.Of(run)
	executor := d.inlineExecutor(run, input, time.Now(), func(id string) (blobs.File, error) { return d.Storage.OfRun(ctx, run.ID, id) })
	attempt := func() error {
		tx, err := d.beginInline(ctx)
		if err != nil {
			return err
		}
		defer tx.Close()
		return tx.GaveWayOr(executor.PerformClaimed(tx.Context(), tx, claim))
	}
	// An input that cannot be read fails the run, as its work would.
	if err == nil {
		err = retryOverLocks(ctx, attempt)
	}
	if err != nil && !errors.Is(err, runstore.ErrLost) {
		err = claim.End(detached, executor.EndingFor(cmp.Or(context.Cause(ctx), err)), nil)
	}
	if errors.Is(err, runstore.ErrLost) {
		return nil // It has ended already, and its row says how.
	}
	return err
}

// inlineReporter serves work that has no page to report to while it runs.
type inlineReporter struct {
	log   *slog.Logger
	input runinput.Input
}

func (inlineReporter) Heartbeat(ctx context.Context) error { return context.Cause(ctx) }
func (inlineReporter) Progress(_, _ int64)                 {}
func (inlineReporter) LastCheckpoint() json.RawMessage     { return nil }

func (r inlineReporter) Log(ctx context.Context, line string) error {
	r.log.InfoContext(ctx, r.input.Redact(line))
	return nil
}

func (inlineReporter) SaveCheckpoint(context.Context, json.RawMessage) error {
	return errors.New("only Opaque work can save a checkpoint")
}
