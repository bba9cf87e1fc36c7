package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

const maxCallBackoff = 5 * time.Minute

// caller makes a run's outside calls in rounds. A round is one transaction: it
// records the answers that have come, and the intent of the calls that start
// once it has committed. The run's row lists the unsettled calls, and each
// round starts from that list, so a round may safely be lost or repeated.
type caller struct {
	*execution
	targets runstore.Targets
	// flying holds this claim's calls, with their answers once those have come.
	flying  map[int64]*answer
	arrived chan *answer
	// inherited holds the calls that an earlier worker left in flight.
	inherited map[int64]bool
	// refusal stops new calls. Those in flight are still recorded.
	refusal error
}

// round is what one transaction has decided.
type round struct {
	runstore.Step
	now    time.Time
	starts []start
	// wait is when another round is due, even with no answer.
	wait time.Duration
}

type start struct {
	call   models.Call
	record any
	env    *catalog.Env
}

func (e *execution) workCalls(ctx context.Context) error {
	c := &caller{
		execution: e, targets: runstore.Targets{SelectionID: *e.claim.Run.SelectionID},
		flying: map[int64]*answer{}, arrived: make(chan *answer, e.action.Work.Concurrency), inherited: map[int64]bool{},
	}
	for _, call := range e.claim.Run.Calls {
		c.inherited[call.Position] = call.RetryAt == nil
	}
	if err := e.precheck(ctx, &c.targets); err != nil {
		return err
	}
	for {
		var r *round
		var finished bool
		err := e.transact(ctx, e.waitsInVain, func(tx *database.Tx) (err error) {
			r, finished, err = c.commitRound(ctx, tx)
			return err
		})
		if err != nil || finished {
			return err
		}
		clear(c.inherited)
		maps.DeleteFunc(c.flying, func(_ int64, a *answer) bool { return a != nil })
		for _, s := range r.starts {
			c.flying[s.call.Position] = nil
			go func() { c.arrived <- c.call(ctx, s) }()
		}
		switch {
		case len(c.flying) > 0:
		case c.refusal != nil:
			return c.refusal
		case e.windingDown():
			return errWoundDown
		}
		if err := c.await(ctx, r.wait); err != nil {
			return err
		}
	}
}

// await returns once there is something for another round to do.
func (c *caller) await(ctx context.Context, wait time.Duration) error {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	windDown := c.windDown
	if len(c.flying) > 0 {
		windDown = nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-timer.C:
	case <-windDown:
	case a := <-c.arrived:
		c.flying[a.position] = a
	}
	for len(c.arrived) > 0 {
		a := <-c.arrived
		c.flying[a.position] = a
	}
	return nil
}

func (c *caller) commitRound(ctx context.Context, tx *database.Tx) (r *round, finished bool, err error) {
	standing, err := c.claim.Enter(tx.DB)
	if err != nil {
		return nil, false, err
	}
	c.obey(standing.Signals)
	// Waiting for a turn or for an answer is not a stall, and each round resets that clock.
	r = &round{now: standing.Now, wait: min(time.Second, c.terms.StallAfter/3)}
	r.From, r.To = standing.Position, standing.Position
	for _, call := range standing.Calls {
		c.settleCall(r, call)
	}
	halted := func() bool {
		return c.claim.Run.OnFailure == models.Halt && standing.Problems()+int64(len(r.Failures)) > 0
	}
	if !halted() && !c.windingDown() && c.refusal == nil {
		err := c.begin(ctx, tx, r)
		if _, isRefusal := errors.AsType[refused](err); isRefusal {
			c.refusal = err
		} else if err != nil {
			return nil, false, err
		}
	}
	if _, err := c.claim.Checkpoint(tx.DB, r.Step); err != nil {
		return nil, false, err
	}

	ending := runstore.Ending{State: models.Completed}
	if finished = len(r.Calls) == 0 && r.To == standing.Total; halted() {
		if finished = r.inFlight() == 0; finished {
			first, err := runstore.Failures(tx.DB, c.claim.Run.ID, "", 0, 1)
			if err != nil {
				return nil, false, err
			}
			ending = c.stoppedBy(haltedReason, first[0])
		}
	}
	if finished {
		if err := c.claim.EndIn(tx.DB, ending); err != nil {
			return nil, false, err
		}
	}
	return r, finished, tx.Commit()
}

func (r *round) inFlight() (n int) {
	for _, call := range r.Calls {
		if call.RetryAt == nil {
			n++
		}
	}
	return n
}

// settleCall decides what becomes of a call that the run's row lists.
func (c *caller) settleCall(r *round, call models.Call) {
	work := c.action.Work
	// Both the declaration that the run was made under and today's must say so.
	idempotent := work.Repeatable && c.claim.Run.Repeatable
	a, ours := c.flying[call.Position]
	switch {
	case call.RetryAt != nil, ours && a == nil:
		// Waiting for another try, or still in flight.
	case c.inherited[call.Position] && !idempotent:
		r.Failures = append(r.Failures, runstore.FailureOf(call))
		return
	case c.inherited[call.Position]:
		call.RetryAt, call.Tries, call.Unsure, call.Reason = &r.now, call.Tries-1, true, runstore.UnansweredReason
	case !ours:
		// Our own intent, whose commit we never heard of, so the call was not made.
		call.RetryAt, call.Tries, call.Reason = &r.now, call.Tries-1, "The run ended before the call was made."
	case a.succeeded:
		r.Succeeded++
		r.Progressed = true
		return
	default:
		r.Progressed = true
		call.Unsure, call.Reason, call.Reference = call.Unsure || a.unsure, a.reason, a.reference
		call.RetryAt = new(r.now.Add(doubled(work.Backoff, call.Tries-1)))
		if again := a.unsure && idempotent || !a.unsure && a.temporary; !again || call.Tries > work.Retries {
			r.Failures = append(r.Failures, runstore.FailureOf(call))
			return
		}
	}
	r.Calls = append(r.Calls, call)
}

func doubled(wait time.Duration, times int) time.Duration {
	for ; times > 0 && wait < maxCallBackoff; times-- {
		wait *= 2
	}
	return min(wait, maxCallBackoff)
}

// begin authorizes the calls that may start now, and adds their intent to the round.
func (c *caller) begin(ctx context.Context, tx *database.Tx, r *round) error {
	work := c.action.Work
	var next []models.Call
	for _, call := range r.Calls {
		if call.RetryAt != nil && !call.RetryAt.After(r.now) {
			next = append(next, call)
		} else if call.RetryAt != nil {
			r.wait = min(r.wait, call.RetryAt.Sub(r.now))
		}
	}
	if room := work.Concurrency - len(r.Calls); room > 0 && r.To < c.claim.Run.Total {
		keys, err := c.targets.From(tx.DB, r.To, room)
		if err != nil {
			return err
		}
		for i, key := range keys {
			next = append(next, models.Call{Position: r.To + int64(i), Key: key})
		}
	}
	if len(next) == 0 {
		return nil
	}
	// The gate is not asked, or this run would book turns that other processes can use.
	if c.leftBehind() >= work.Concurrency {
		r.wait = min(r.wait, slotPoll)
		return nil
	}
	limits := runstore.CallLimits{Concurrency: work.Concurrency, Every: work.CallEvery, LeftBehind: c.leftBehind}
	granted, wait, err := c.claim.Admit(tx.DB, limits, len(next), r.inFlight())
	if err != nil {
		return err
	}
	if granted < len(next) {
		next, r.wait = next[:granted], min(r.wait, wait)
	}
	if granted == 0 {
		return nil
	}
	keys := make([]string, len(next))
	for i, call := range next {
		keys[i] = call.Key
	}
	b, err := c.load(ctx, tx.DB, keys)
	if err != nil {
		return err
	}
	for _, call := range next {
		r.To = max(r.To, call.Position+1)
		r.Calls = slices.DeleteFunc(r.Calls, func(other models.Call) bool { return other.Position == call.Position })
		record, failure := c.admit(b, call.Position, call.Key)
		if failure != nil {
			if call.Unsure {
				failure = new(runstore.FailureOf(call))
			}
			r.Failures, r.Progressed, r.wait = append(r.Failures, *failure), true, 0
			if c.claim.Run.OnFailure == models.Halt {
				break
			}
			continue
		}
		env, err := c.env(ctx, b.grant, c.worker.config.Pools.Work.DB)
		if err != nil {
			return err
		}
		call.RetryAt, call.Tries = nil, call.Tries+1
		r.Calls, r.starts = append(r.Calls, call), append(r.starts, start{call, record, env})
	}
	return nil
}
