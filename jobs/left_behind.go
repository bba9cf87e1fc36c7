package jobs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/rundesk/rundesk/internal/runstore"
)

// A call whose context has ended is recorded as unanswered, and its run goes
// on. Work that ignores its context is still running then, and only this
// process knows it. Such a call is left behind, and counts against Concurrency.

// slotPoll is how often a run asks whether a call that was left behind has returned.
const slotPoll = 50 * time.Millisecond

// running outlives the runs whose calls it holds.
var running = runningCalls{contexts: map[slotKey]map[context.Context]bool{}}

// slotKey names the calls that share one Concurrency.
type slotKey struct {
	worker  *Worker
	runType string
}

// runningCalls holds the context of each outside call whose work has not returned.
type runningCalls struct {
	mu       sync.Mutex
	contexts map[slotKey]map[context.Context]bool
}

// add notes a call, until returned is called.
func (r *runningCalls) add(ctx context.Context, key slotKey) (returned func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.contexts[key] == nil {
		r.contexts[key] = map[context.Context]bool{}
	}
	r.contexts[key][ctx] = true
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.contexts[key], ctx)
		if len(r.contexts[key]) == 0 {
			delete(r.contexts, key)
		}
	}
}

func (r *runningCalls) count(key slotKey, matches func(context.Context) bool) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ctx := range r.contexts[key] {
		if matches(ctx) {
			n++
		}
	}
	return n
}

func (c *caller) slotKey() slotKey { return slotKey{c.worker, c.claim.Run.RunType} }

func (c *caller) leftBehind() int {
	return running.count(c.slotKey(), func(ctx context.Context) bool { return ctx.Err() != nil })
}

// checkStuck ends the run once every slot is held by a call that is StallAfter past its timeout.
func (c *caller) checkStuck() error {
	stuck := running.count(c.slotKey(), func(ctx context.Context) bool {
		deadline, _ := ctx.Deadline()
		return time.Since(deadline) > c.terms.StallAfter
	})
	if stuck < c.action.Work.Concurrency {
		return nil
	}
	return ended{runstore.Failed("No more calls could be made, because earlier ones have never returned.", fmt.Sprintf(
		"They were still running %s after their timeout. Restart the worker, and then retry. The work must return when its context ends.",
		c.terms.StallAfter))}
}
