package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/payload"
	"github.com/rundesk/rundesk/models"
)

// execution is one claim of one run, from the claim to the run's release.
type execution struct {
	worker    *Worker
	claim     *runstore.Claim
	action    *catalog.Action
	terms     runstore.ClaimLimits
	log       *slog.Logger
	claimedAt time.Time
	// keptUntil, in Unix nanoseconds, puts off giving up the slot.
	keptUntil atomic.Int64

	// input is read by the work's goroutine before anything else.
	input    payload.Input
	prepared any
	progress progress
	// waits and footprint tell what holds the work up.
	waits     *database.Waits
	footprint footprint

	// windDown asks the work to stop at its next clean point; abort stops it where it is.
	windDown     chan struct{}
	windDownOnce sync.Once
	abort        context.CancelCauseFunc
}

// Why work stopped short of an ending of its own.
var (
	errCancelled = errors.New("the run was cancelled")
	errWoundDown = errors.New("the work stopped between targets")
	errShutdown  = errors.New("the worker is shutting down")
	errOverTime  = errors.New("the run is past its time limit")
	errLeaseOut  = errors.New("the lease could not be renewed in time")
)

// ended is the error of work that has an ending for the supervisor to write.
type ended struct{ runstore.Ending }

func (e ended) Error() string { return "the run has ended as " + string(e.State) }

// handBackAfter is how long a shutdown waits for work to reach a clean point.
const handBackAfter = 2 * time.Second

// supervise runs the work beside its lease, and writes how the claim ends.
// The work has a goroutine of its own, so that it can be left behind.
func (e *execution) supervise(shutdown context.Context) {
	background := context.WithoutCancel(shutdown)
	ctx, abort := context.WithCancelCause(background)
	defer abort(nil)
	ctx, e.waits = database.WithWaits(ctx)
	e.abort, e.windDown = abort, make(chan struct{})

	leased, endLease := context.WithCancelCause(background)
	defer endLease(nil)
	go func() { endLease(e.keepLease(leased)) }()

	stopped := make(chan error, 1)
	go func() { stopped <- fault.Catch(func() error { return e.work(ctx) }) }()

	run := e.claim.Run
	overTime := time.NewTimer(time.Duration(run.TimeoutMs-run.SpentMs) * time.Millisecond)
	defer overTime.Stop()
	var outcome error
	var handBack <-chan time.Time
	for shuttingDown := shutdown.Done(); outcome == nil; {
		select {
		case outcome = <-stopped:
			if outcome == nil {
				return // The work committed the ending with its last effects.
			}
		case <-leased.Done():
			outcome = context.Cause(leased)
		case <-overTime.C:
			outcome = errOverTime
		case <-shuttingDown:
			shuttingDown, handBack = nil, time.After(handBackAfter)
			e.askToWindDown()
		case <-handBack:
			outcome = errShutdown
		}
	}
	abort(outcome)
	e.settle(leased, outcome, shutdown.Err() != nil)
}

func (e *execution) askToWindDown() { e.windDownOnce.Do(func() { close(e.windDown) }) }

func (e *execution) windingDown() bool {
	select {
	case <-e.windDown:
		return true
	default:
		return false
	}
}

// obey passes on what people have asked of the run.
func (e *execution) obey(signals runstore.Signals) {
	if signals.Cancel || signals.Pause {
		e.askToWindDown()
	}
	// An outside call is left to finish, so that its result is known.
	if signals.Cancel && e.claim.Run.Kind != models.External {
		e.abort(errCancelled)
	}
}

// work returns nil only if it has committed the run's ending itself.
func (e *execution) work(ctx context.Context) (err error) {
	if e.input, err = payload.InputOf(e.claim.Run); err != nil {
		return err
	}
	switch run := e.claim.Run; {
	case run.Kind == models.Inline:
		err = e.workInline(ctx)
	case run.Kind == models.Opaque:
		err = e.workOpaque(ctx)
	case run.Kind == models.External:
		err = e.workCalls(ctx)
	case run.OnFailure == models.Transactional:
		err = e.withChunker(ctx, (*chunker).workTransaction)
	default:
		err = e.withChunker(ctx, (*chunker).workChunks)
	}
	if ending, ok := errors.AsType[ended](err); err == nil || ok && ending.State == models.Completed {
		return err
	}
	if ctx.Err() != nil {
		// Whatever the work made of being stopped is not a failure of its own.
		return context.Cause(ctx)
	}
	return err
}

// settle writes how the claim ends, for as long as the lease lasts. If it
// cannot, the lease runs out and the reaper decides.
func (e *execution) settle(leased context.Context, outcome error, shuttingDown bool) {
	write := e.settlement(outcome, shuttingDown)
	if write == nil {
		return
	}
	ctx, cancel := context.WithTimeout(leased, max(e.terms.Lease, 5*time.Second))
	defer cancel()
	for try := 0; ; try++ {
		err := write(ctx)
		if err == nil || errors.Is(err, runstore.ErrLost) || errors.Is(context.Cause(ctx), runstore.ErrLost) {
			return
		}
		e.log.Warn("could not record how the work stopped", "error", err)
		if database.Sleep(ctx, database.Backoff(try)) != nil {
			return
		}
	}
}

func (e *execution) settlement(outcome error, shuttingDown bool) func(context.Context) error {
	end := func(ending runstore.Ending) func(context.Context) error {
		return func(ctx context.Context) error {
			return e.claim.End(ctx, ending, func(tx *gorm.DB) error {
				return blobs.Hold(tx, e.claim.Run.ID, payload.FileIDs(ending.Result))
			})
		}
	}
	if ending, ok := errors.AsType[ended](outcome); ok {
		return end(ending.Ending)
	}
	if refusal, ok := errors.AsType[refused](outcome); ok {
		return end(runstore.Failed("The run is no longer permitted, so it was stopped.", refusal.Error()))
	}
	switch {
	case errors.Is(outcome, runstore.ErrLost):
		return nil
	case errors.Is(outcome, errLeaseOut):
		e.log.Warn("stopped working on a run", "reason", outcome)
		return nil
	case errors.Is(outcome, errCancelled):
		return end(runstore.Ending{State: models.Cancelled})
	case errors.Is(outcome, errOverTime):
		limit := time.Duration(e.claim.Run.TimeoutMs) * time.Millisecond
		return end(runstore.Failed(fmt.Sprintf("The run took longer than its time limit of %s.", limit), ""))
	case errors.Is(outcome, errShutdown), errors.Is(outcome, errWoundDown) && shuttingDown:
		return e.claim.HandBack
	case errors.Is(outcome, errWoundDown):
		return e.claim.Yield
	case database.Transient(outcome):
		e.log.Warn("gave up a run after repeated database errors", "error", e.input.HideIn(outcome))
		return e.claim.Abandon
	}
	return end(runstore.Failed("The run could not go on.", fault.WithReference(e.explain(outcome)).String()))
}

// explain returns the words for staff about an error, with no secret in them or in the log.
func (e *execution) explain(err error) (reason message.Text, reference string) {
	return fault.Explain(e.log, e.input.HideIn(constraint.Explain(e.worker.config.Pools.Side.DB, err)))
}
