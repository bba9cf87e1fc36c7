package jobs

import (
	"context"
	"errors"
	"time"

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
	lease := e.terms.Lease
	// Counted from before each renewal was sent, so it ends no later than the database's.
	runsOut := e.claimedAt.Add(lease)
	tracker := newWaitTracker(e)
	for {
		if err := database.Sleep(ctx, min(lease/3, renewAtLeastEvery, time.Until(runsOut))); err != nil {
			return err
		}
		sent := time.Now()
		if !sent.Before(runsOut) {
			return errLeaseOut
		}
		wait := tracker.current(ctx, time.Until(runsOut)/4)
		// Half of what is left, so that one hung connection does not use it all.
		renewCtx, cancel := context.WithTimeout(ctx, max(time.Until(runsOut)/2, 100*time.Millisecond))
		renewal, err := e.claim.Renew(renewCtx, e.worker.config.Queues, wait)
		if err == nil {
			runsOut = sent.Add(lease)
			tracker.moved(renewal.Position)
			e.obey(renewal.Signals)
			if e.shouldYield(renewal) {
				e.askToWindDown()
			}
			err = e.flushProgress(e.worker.config.Pools.Control.WithContext(renewCtx))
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

func (e *execution) shouldYield(renewal runstore.Renewal) bool {
	slots, held := e.worker.slots, time.Since(e.claimedAt)
	if !e.claim.Run.Stoppable() || !slots.full() || time.Now().UnixNano() < e.keptUntil.Load() {
		return false
	}
	return (renewal.NewWaiting || slots.wanted()) && held >= turnAgainstNew || renewal.YieldedWaiting && held >= turnAgainstYielded
}

func (e *execution) keepSlotUntil(at time.Time) { e.keptUntil.Store(at.UnixNano()) }
