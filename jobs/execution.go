package jobs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// execution is one worker's work on one run, from its claim until the claim is released.
type execution struct {
	worker    *Worker
	claim     *runstore.Claim
	action    *catalog.Action
	traits    kinds.Traits
	limits    runstore.ClaimLimits
	log       *slog.Logger
	claimedAt time.Time
	// joined is set for a lane of a run that was running already.
	joined bool
	// keepsSlotUntil, in Unix nanoseconds, is the earliest that the run yields its slot to another.
	keepsSlotUntil atomic.Int64

	// input is read by the work's goroutine before anything else. workInput is built from it on first use.
	input     runinput.Input
	workInput any
	reported  reportedProgress
	// waits and activity tell what holds the work up.
	waits    *database.WaitTracker
	activity chunkActivity
	pacing   pacing
	// sampledAt is when the run's progress was last sampled, for its rate.
	sampledAt time.Time

	// stopSignal is closed to ask the work to stop between targets. abort stops it where it is.
	stopSignal chan struct{}
	stopOnce   sync.Once
	abort      context.CancelCauseFunc
}

// handBackAfter is how long a shutdown waits for work to stop between targets.
const handBackAfter = 2 * time.Second

// supervise performs the run while renewing its lease, and then releases the claim.
// The work has a goroutine of its own, so that work which ignores its context can be left behind.
func (e *execution) supervise(shutdown context.Context) {
	background := context.WithoutCancel(shutdown)
	ctx, abort := context.WithCancelCause(background)
	defer abort(nil)
	ctx, e.waits = database.WithWaitTracker(ctx)
	e.abort, e.stopSignal = abort, make(chan struct{})
	e.pacing.rateLimit.Store(e.claim.Run.RateLimit)
	e.pacing.savedAt = time.Now()

	leased, endLease := context.WithCancelCause(background)
	defer endLease(nil)
	go func() { endLease(e.keepLease(leased)) }()

	if e.traits.InLanes && !e.joined {
		go e.openLanes(leased)
	}

	returned := make(chan error, 1)
	go func() { returned <- fault.Catch(func() error { return e.execute(ctx) }) }()

	cause := e.awaitStop(shutdown, leased, returned)
	if cause == nil {
		return // The work committed the ending with its last effects, or has left the run to its other lanes.
	}
	abort(cause)
	e.release(leased, cause, shutdown.Err() != nil)
}

// awaitStop returns what the work returned, or else the first reason not to wait for that:
// a lost lease, the run's time limit, or a shutdown.
func (e *execution) awaitStop(shutdown, leased context.Context, returned <-chan error) error {
	run := e.claim.Run
	runsOut := time.Now().Add(time.Duration(run.TimeoutMs+run.HeldMs-run.SpentMs) * time.Millisecond)
	timeLimit := time.NewTimer(time.Until(runsOut))
	defer timeLimit.Stop()
	shuttingDown := shutdown.Done()
	var handBack <-chan time.Time
	for {
		select {
		case err := <-returned:
			return err
		case <-leased.Done():
			return context.Cause(leased)
		case <-timeLimit.C:
			left := time.Until(runsOut.Add(e.pacing.heldFor()))
			if left <= 0 {
				return errTimeLimit
			}
			timeLimit.Reset(left)
		case <-shuttingDown:
			shuttingDown = nil
			handBack = time.After(handBackAfter)
			e.requestStop()
		case <-handBack:
			return errShutdown
		}
	}
}

// requestStop asks the work to stop once it is between targets.
func (e *execution) requestStop() { e.stopOnce.Do(func() { close(e.stopSignal) }) }

func (e *execution) stopRequested() bool {
	select {
	case <-e.stopSignal:
		return true
	default:
		return false
	}
}

// applySignals stops the work if someone has asked to cancel or pause the run, and notes its rate limit.
func (e *execution) applySignals(signals runstore.Signals) {
	e.pacing.rateLimit.Store(signals.RateLimit)
	if signals.Cancel || signals.Pause {
		e.requestStop()
	}
	// An outside call is left to finish, so that its result is known.
	if signals.Cancel && !e.traits.CallsOutside {
		e.abort(errCancelled)
	}
}

// execute calls the executor of the run's kind. It returns nil only if that has committed the run's ending.
func (e *execution) execute(ctx context.Context) (err error) {
	if e.input, err = runinput.Of(e.claim.Run); err != nil {
		return err
	}
	err = executorOf(e.claim.Run.Kind)(e, ctx)
	if errors.Is(err, errStoppedCleanly) && e.pacing.heldFor() > 0 {
		err = cmp.Or(e.saveHeld(ctx), err)
	}
	ending, hasEnding := errors.AsType[mustEnd](err)
	if err == nil || hasEnding && ending.State == models.Completed {
		return err
	}
	if ctx.Err() != nil {
		// Whatever the work made of being stopped is not a failure of its own.
		return context.Cause(ctx)
	}
	return err
}
