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
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

const maxCallBackoff = 5 * time.Minute

// caller makes a run's outside calls in rounds. A round is one transaction: it
// records the answers that have come, and the intent of the calls that start
// once it has committed. The run's row lists the unsettled calls, and each
// round starts from that list, so a round may safely be lost or repeated.
type caller struct {
	*execution
	targets runstore.KeyReader
	// inFlight holds this claim's calls, with their answers once those have come.
	inFlight map[int64]*answer
	// arrived brings each answer from its call's goroutine.
	arrived chan *answer
	// inherited holds the calls that an earlier worker left in flight.
	inherited map[int64]bool
	// refusal stops new calls. Those in flight are still recorded.
	refusal error
	// nextTurn is 0 if the present round may start calls, and otherwise when to ask for a turn again.
	nextTurn time.Duration
}

// round is what one transaction has decided.
type round struct {
	runstore.Step
	// now is the database's clock.
	now    time.Time
	starts []callStart
	// admitted counts the starts, and the targets that were refused in their place.
	admitted int64
	// wait is when another round is due, even with no answer.
	wait time.Duration
}

// callStart is a call that is to be made once its round has committed.
type callStart struct {
	call   runstore.Call
	record any
	env    *catalog.Env
}

// executeExternal makes one outside call for each target, several at a time.
func (e *execution) executeExternal(ctx context.Context) error {
	c := &caller{
		execution: e, targets: runstore.KeyReader{SelectionID: *e.claim.Run.SelectionID},
		inFlight: map[int64]*answer{}, arrived: make(chan *answer, e.action.Work.Concurrency), inherited: map[int64]bool{},
	}
	for _, call := range e.claim.Run.Calls {
		c.inherited[call.Position] = call.RetryAt == nil
	}
	if err := e.precheck(ctx, &c.targets); err != nil {
		return err
	}
	for {
		if err := c.paceCalls(ctx); err != nil {
			return err
		}
		var r *round
		var finished bool
		err := e.transact(ctx, e.stuckWhileStopping, func(tx *database.Tx) (err error) {
			r, finished, err = c.commitRound(ctx, tx)
			return err
		})
		if err != nil || finished {
			return err
		}
		c.pacing.spend(r.admitted)
		if len(r.Calls) == 0 && c.leftOfTrial(r.To) == 0 {
			return errStoppedCleanly
		}
		clear(c.inherited)
		maps.DeleteFunc(c.inFlight, func(_ int64, a *answer) bool { return a != nil })
		for _, s := range r.starts {
			c.inFlight[s.call.Position] = nil
			go func() { c.arrived <- c.call(ctx, s) }()
		}
		if len(c.inFlight) == 0 && c.refusal != nil {
			return c.refusal
		}
		if len(c.inFlight) == 0 && e.stopRequested() {
			return errStoppedCleanly
		}
		if err := c.await(ctx, r.wait); err != nil {
			return err
		}
	}
}

// paceCalls waits for the run's turn. It only asks for one while calls are unsettled, since their answers must be recorded meanwhile.
func (c *caller) paceCalls(ctx context.Context) (err error) {
	if len(c.inFlight)+len(c.inherited) > 0 {
		c.nextTurn, err = c.askForTurn(ctx)
		return err
	}
	c.nextTurn = 0
	return c.awaitNextChunk(ctx)
}

// await returns once there is something for another round to do.
func (c *caller) await(ctx context.Context, wait time.Duration) error {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	stopSignal := c.stopSignal
	if len(c.inFlight) > 0 {
		stopSignal = nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-timer.C:
	case <-stopSignal:
	case a := <-c.arrived:
		c.inFlight[a.position] = a
	}
	for len(c.arrived) > 0 {
		a := <-c.arrived
		c.inFlight[a.position] = a
	}
	return nil
}

// commitRound records the answers that have come, chooses the next calls, and commits. finished is set if that ended the run.
func (c *caller) commitRound(ctx context.Context, tx *database.Tx) (r *round, finished bool, err error) {
	progress, err := c.claim.BeginChunk(tx.DB)
	if err != nil {
		return nil, false, err
	}
	c.applySignals(progress.Signals)
	// Waiting for a turn or for an answer is not a stall, and each round resets that clock.
	r = &round{now: progress.Now, wait: min(time.Second, c.limits.StallAfter/3)}
	r.From, r.To = progress.Position, progress.Position
	r.HeldBack = c.pacing.holdReason.Load() != nil
	for _, call := range progress.Calls {
		c.settleCall(r, call)
	}
	if !c.mustHalt(progress, r) && !c.stopRequested() && c.refusal == nil {
		err := c.addStarts(ctx, tx, r)
		if _, isRefusal := errors.AsType[notPermitted](err); isRefusal {
			c.refusal = err
		} else if err != nil {
			return nil, false, err
		}
	}
	signals, err := c.claim.Checkpoint(tx.DB, r.Step)
	if err != nil {
		return nil, false, err
	}
	c.applySignals(signals)
	finished, err = c.endIfDone(tx, progress, r)
	if err != nil {
		return nil, false, err
	}
	return r, finished, tx.Commit()
}

// mustHalt reports whether the run stops at its first problem and has had one, before this round or in it.
func (c *caller) mustHalt(before runstore.Progress, r *round) bool {
	return c.claim.Run.OnFailure == models.Halt && before.Problems()+int64(len(r.Failures)) > 0
}

// endIfDone ends the run in tx if every target is settled, or if it must halt and no call is in flight.
func (c *caller) endIfDone(tx *database.Tx, before runstore.Progress, r *round) (finished bool, err error) {
	if !c.mustHalt(before, r) {
		if len(r.Calls) > 0 || r.To != before.Total {
			return false, nil
		}
		return true, c.claim.EndIn(tx.DB, runstore.Ending{State: models.Completed})
	}
	if r.countInFlight() > 0 {
		return false, nil
	}
	first, err := runstore.FailuresWithText(tx.DB, c.claim.Run.ID, "", 0, 1)
	if err != nil {
		return false, err
	}
	return true, c.claim.EndIn(tx.DB, c.endingForFailure(haltedReason, first[0]))
}

// countInFlight counts the round's unsettled calls that are not waiting for another try.
func (r *round) countInFlight() (n int) {
	for _, call := range r.Calls {
		if call.RetryAt == nil {
			n++
		}
	}
	return n
}

// settleCall adds to the round what becomes of a call that the run's row lists: it has succeeded, has failed, or stays listed.
func (c *caller) settleCall(r *round, call runstore.Call) {
	work := c.action.Work
	// Both the declaration that the run was made under and today's must say so.
	idempotent := work.Repeatable && c.claim.Run.Repeatable
	a, ours := c.inFlight[call.Position]
	switch {
	case call.RetryAt != nil, ours && a == nil:
		// Waiting for another try, or still in flight.
	case c.inherited[call.Position] && !idempotent:
		r.Failures = append(r.Failures, call.Failure())
		return
	case c.inherited[call.Position]:
		// It is made again at once, and the lost try does not count.
		call.RetryAt, call.Unsure = &r.now, true
		call.Tries--
		call.SetReason(runstore.UnansweredReason)
	case !ours:
		// Our own intent, whose commit we never heard of, so the call was not made.
		call.RetryAt = &r.now
		call.Tries--
		call.SetReason(message.New("The run ended before the call was made."))
	case a.succeeded:
		r.Succeeded++
		r.Progressed = true
		return
	default:
		r.Progressed = true
		call.Unsure = call.Unsure || a.unsure
		call.Reference = a.reference
		call.SetReason(a.reason)
		call.RetryAt = new(r.now.Add(backoff(work.Backoff, call.Tries-1)))
		mayRepeat := a.unsure && idempotent || !a.unsure && a.temporary
		if !mayRepeat || call.Tries > work.Retries {
			r.Failures = append(r.Failures, call.Failure())
			return
		}
	}
	r.Calls = append(r.Calls, call)
}

// backoff doubles a wait some times, up to maxCallBackoff.
func backoff(wait time.Duration, times int) time.Duration {
	for ; times > 0 && wait < maxCallBackoff; times-- {
		wait *= 2
	}
	return min(wait, maxCallBackoff)
}

// addStarts authorizes the calls that may start now, and adds their intent to the round.
func (c *caller) addStarts(ctx context.Context, tx *database.Tx, r *round) error {
	if len(r.Failures) > 0 && c.limits.Failures.Failures > 0 {
		r.wait = 0 // They may pause the run, which the checkpoint will tell.
		return nil
	}
	if c.nextTurn > 0 {
		r.wait = min(r.wait, c.nextTurn)
		if r.countInFlight() == 0 {
			r.wait = 0 // paceCalls does the waiting.
		}
		return nil
	}
	due, err := c.dueCalls(tx, r)
	if err != nil || len(due) == 0 {
		return err
	}
	if allowed := c.pacing.withinRate(len(due)); allowed < len(due) {
		due, r.wait = due[:allowed], 0
	}
	due, err = c.withinLimits(tx, r, due)
	if err != nil || len(due) == 0 {
		return err
	}
	keys := make([]string, len(due))
	for i, call := range due {
		keys[i] = call.Key
	}
	loaded, err := c.loadRecords(ctx, tx.DB, keys)
	if err != nil {
		return err
	}
	for _, call := range due {
		r.admitted++
		r.To = max(r.To, call.Position+1)
		r.Calls = slices.DeleteFunc(r.Calls, func(other runstore.Call) bool { return other.Position == call.Position })
		record, failure := c.checkTarget(loaded, call.Position, call.Key)
		if failure != nil {
			// An earlier try may have had its effect, whatever has become of the record.
			if call.Unsure {
				failure = new(call.Failure())
			}
			r.Failures = append(r.Failures, *failure)
			r.Progressed, r.wait = true, 0
			if c.claim.Run.OnFailure == models.Halt {
				break
			}
			continue
		}
		env, err := c.newEnv(ctx, loaded.grant, c.worker.config.Pools.Work.DB)
		if err != nil {
			return err
		}
		call.RetryAt = nil
		call.Tries++
		r.Calls = append(r.Calls, call)
		r.starts = append(r.starts, callStart{call, record, env})
	}
	return nil
}

// dueCalls returns the calls whose next try is due, and then new ones, as far as the run's
// concurrency has room. It brings the next round forward to the first try that is not yet due.
func (c *caller) dueCalls(tx *database.Tx, r *round) ([]runstore.Call, error) {
	var due []runstore.Call
	for _, call := range r.Calls {
		switch {
		case call.RetryAt == nil:
		case call.RetryAt.After(r.now):
			r.wait = min(r.wait, call.RetryAt.Sub(r.now))
		default:
			due = append(due, call)
		}
	}
	room := min(c.action.Work.Concurrency-len(r.Calls), c.leftOfTrial(r.To))
	if room <= 0 || r.To >= c.claim.Run.Total {
		return due, nil
	}
	keys, err := c.targets.From(tx.DB, r.To, room)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		due = append(due, runstore.Call{Call: models.Call{Position: r.To + int64(i), Key: key}})
	}
	return due, nil
}

// withinLimits returns the first of the due calls, as many as the run type's concurrency and
// rate allow over all its runs. If that is not all, it brings the next round forward.
func (c *caller) withinLimits(tx *database.Tx, r *round, due []runstore.Call) ([]runstore.Call, error) {
	work := c.action.Work
	// Nothing is reserved, or this run would book turns that other processes can use.
	if c.leftBehind() >= work.Concurrency {
		r.wait = min(r.wait, slotPoll)
		return nil, nil
	}
	limits := runstore.CallLimits{Concurrency: work.Concurrency, Every: work.CallEvery, LeftBehind: c.leftBehind}
	granted, wait, err := c.claim.ReserveCalls(tx.DB, limits, len(due), r.countInFlight())
	if err != nil {
		return nil, err
	}
	if granted < len(due) {
		r.wait = min(r.wait, wait)
	}
	return due[:granted], nil
}
