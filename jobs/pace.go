package jobs

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Between two chunks, with no transaction open, a run waits for its rate limit and for the database's health.

const (
	// turnsPerSecond is into how many parts a second's worth of a rate limit is cut.
	turnsPerSecond = 10
	// longestNap bounds a wait, so that a limit that is lifted is soon noticed.
	longestNap = 250 * time.Millisecond
	// verdictPoll is how often a run looks for the answer of a health check.
	verdictPoll = 5 * time.Millisecond
	// saveHeldEvery is how often the time that a run has held back is stored, if its stall clock needs no more.
	saveHeldEvery = time.Second
)

// pacing is how an execution stands with what slows it down. Other goroutines use its atomic fields.
type pacing struct {
	// rateLimit is the latest that the run's signals gave.
	rateLimit atomic.Int64
	// allowed is how many more targets may be worked on, by the turns that were taken at the rate allowedAt.
	// It is below 0 after targets that could not be parted.
	allowed, allowedAt int64
	// holdReason is set while the run holds back for the database's health.
	holdReason atomic.Pointer[message.Text]
	// held is how long the execution has waited in all, in nanoseconds, and savedAt when that was last stored.
	held    atomic.Int64
	savedAt time.Time
}

// awaitNextChunk returns once the next chunk may begin, or with errStoppedCleanly once the work has been asked to stop.
func (e *execution) awaitNextChunk(ctx context.Context) error {
	for !e.stopRequested() {
		wait, err := e.askForTurn(ctx)
		if err != nil || wait == 0 {
			return err
		}
		if err := e.holdBack(ctx, min(wait, longestNap)); err != nil {
			return err
		}
	}
	return errStoppedCleanly
}

// askForTurn returns 0 if more targets may be worked on now, and otherwise when to ask again.
func (e *execution) askForTurn(ctx context.Context) (wait time.Duration, err error) {
	p := &e.pacing
	switch reason, known := e.worker.health.verdict(); {
	case !known:
		return verdictPoll, nil
	case !reason.IsZero():
		p.holdReason.Store(&reason)
		return longestNap, nil
	}
	p.holdReason.Store(nil)
	if rate := p.rateLimit.Load(); rate != p.allowedAt {
		p.allowed, p.allowedAt = 0, rate
	}
	targets := max(1, p.allowedAt/turnsPerSecond)
	for p.allowedAt > 0 && p.allowed <= 0 {
		err := e.retryTransient(ctx, func() (err error) {
			wait, err = e.claim.TakeTurn(ctx, targets, p.allowedAt)
			return err
		})
		if err != nil || wait > 0 {
			return wait, err
		}
		p.allowed += targets
	}
	return 0, nil
}

// holdBack waits, until the work is asked to stop at the latest. The time is no stall, and is added to the run's time limit.
func (e *execution) holdBack(ctx context.Context, wait time.Duration) error {
	p, began := &e.pacing, time.Now()
	// Credited beforehand, or the time limit could run out in the middle of it.
	p.held.Add(int64(wait))
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-e.stopSignal:
	case <-timer.C:
	}
	p.held.Add(int64(time.Since(began) - wait))
	if time.Since(p.savedAt) < min(saveHeldEvery, e.limits.StallAfter/3) {
		return nil
	}
	return e.saveHeld(ctx)
}

// saveHeld stores how long the execution has held back.
func (e *execution) saveHeld(ctx context.Context) error {
	e.pacing.savedAt = time.Now()
	return e.retryTransient(ctx, func() error { return e.claim.SaveHeld(ctx, e.pacing.heldFor()) })
}

func (p *pacing) heldFor() time.Duration { return time.Duration(p.held.Load()) }

// spend counts targets against the turns that were taken.
func (p *pacing) spend(targets int64) { p.allowed -= targets }

// withinRate returns as many of the wanted targets as the turns that were taken allow.
func (p *pacing) withinRate(wanted int) int {
	if p.allowedAt == 0 {
		return wanted
	}
	return int(max(0, min(int64(wanted), p.allowed)))
}

// leftOfTrial returns how many targets from a position on may be worked on before the run's trial ends.
func (e *execution) leftOfTrial(from int64) int {
	end := e.claim.Run.TrialEnd
	if end == nil {
		return math.MaxInt32
	}
	return int(max(0, min(*end-from, math.MaxInt32)))
}

// afterChunk acts on a step that has committed, and on the signals that its checkpoint gave.
func (e *execution) afterChunk(step runstore.Step, signals runstore.Signals) {
	e.pacing.spend(step.To - step.From)
	e.applySignals(signals)
	// Lanes are handed no range past the trial, and the last of them pauses the run.
	if e.leftOfTrial(step.To) == 0 && !e.traits.InLanes {
		e.requestStop()
	}
}
