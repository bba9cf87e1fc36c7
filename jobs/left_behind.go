package jobs

import (
	"context"
	"sync"
	"time"
)

// A call whose context has ended is recorded as unanswered, and its run goes
// on. Work that ignores its context is still running then, and only this
// process knows it. Such a call is left behind, and counts against Concurrency.

// slotPoll is how often a run asks whether a call that was left behind has returned.
const slotPoll = 50 * time.Millisecond

// runningCalls holds the context of each outside call whose work has not returned, with its run type.
type runningCalls struct{ runTypes sync.Map }

// add notes a call, until remove is called.
func (r *runningCalls) add(ctx context.Context, runType string) (remove func()) {
	r.runTypes.Store(ctx, runType)
	return func() { r.runTypes.Delete(ctx) }
}

// leftBehind counts the calls of the run's type that still hold a slot. One that
// may never return gives its up in the end, or it would stop every later run.
func (c *caller) leftBehind() (n int) {
	countedFor := min(max(10*c.action.Work.CallTimeout, 30*time.Second), c.limits.StallAfter)
	c.worker.calls.runTypes.Range(func(key, runType any) bool {
		ctx := key.(context.Context)
		if deadline, _ := ctx.Deadline(); runType == c.claim.Run.RunType && ctx.Err() != nil && time.Since(deadline) < countedFor {
			n++
		}
		return true
	})
	return n
}
