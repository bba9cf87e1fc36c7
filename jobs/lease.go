package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
)

const (
	// Renewal also brings cancel requests, so it is never rarer than this.
	renewAtLeastEvery = 500 * time.Millisecond
	// With every slot busy, a run keeps its slot this long against a new run,
	// and longer against one that has already had a turn.
	turnAgainstNew     = time.Second
	turnAgainstYielded = 5 * time.Second
)

// keepLease renews the lease until ctx ends, the run is lost, or the lease must
// have run out. A failed renewal alone is not a lost lease.
func (e *execution) keepLease(ctx context.Context) error {
	lease := e.limits.Lease
	// Counted from before each renewal was sent, so it ends no later than the database's.
	runsOut := e.claimedAt.Add(lease)
	tracker := newWaitTracker(e)
	for {
		if err := database.Sleep(ctx, min(lease/3, renewAtLeastEvery, time.Until(runsOut))); err != nil {
			return err
		}
		sent := time.Now()
		if !sent.Before(runsOut) {
			return errLeaseExpired
		}
		wait := tracker.current(ctx, time.Until(runsOut)/4)
		// Half of what is left, so that one hung connection does not use it all.
		renewCtx, cancel := context.WithTimeout(ctx, max(time.Until(runsOut)/2, 100*time.Millisecond))
		renewal, err := e.claim.Renew(renewCtx, wait)
		if err == nil {
			runsOut = sent.Add(lease)
			tracker.moved(renewal.Position)
			err = e.afterRenewal(renewCtx, renewal.Signals)
		}
		cancel()
		if errors.Is(err, runstore.ErrLost) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			e.log.Warn("could not renew the lease", "error", err)
		}
	}
}

// afterRenewal does what is due each time that the lease has been renewed: it acts on
// the signals, stores the progress bar, stops the work if another run should have a turn, and samples its progress.
func (e *execution) afterRenewal(ctx context.Context, signals runstore.Signals) error {
	e.applySignals(signals)
	if err := e.flushProgress(e.worker.config.Pools.Control.WithContext(ctx)); err != nil {
		return err
	}
	yield, err := e.shouldYield(ctx)
	if yield {
		e.requestStop()
	}
	if err != nil || time.Since(e.sampledAt) < runstore.SampleEvery {
		return err
	}
	e.sampledAt = time.Now()
	return e.claim.Sample(ctx)
}

// shouldYield reports whether the run has had its turn, while every slot is busy and another run waits for one.
func (e *execution) shouldYield(ctx context.Context) (bool, error) {
	slots, held := e.worker.slots, time.Since(e.claimedAt)
	// A lane that has joined a run is only a help to it, and makes way at once.
	hadItsTurn := (held >= turnAgainstNew || e.joined) && time.Now().UnixNano() >= e.keepsSlotUntil.Load()
	if !hadItsTurn || !kinds.CanPause(e.claim.Run) || !slots.full() || e.stopRequested() {
		return false, nil
	}
	if slots.wanted() {
		return true, nil
	}
	return e.worker.config.Runs.AnyRunDue(ctx, e.worker.config.Queues, held >= turnAgainstYielded)
}

// keepSlotUntil keeps the run from yielding its slot before a time.
func (e *execution) keepSlotUntil(at time.Time) { e.keepsSlotUntil.Store(at.UnixNano()) }
