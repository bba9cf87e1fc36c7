package jobs_test

import (
	"context"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// Long enough that a call which returns at once does not miss it.
const callTimeout = 500 * time.Millisecond

// deafOnce is outside work whose first call for item 1 ignores its timeout until the gate opens.
func (g *gate) deafOnce(calls *tally, options ...ix.Option) ix.Work[item] {
	return external(func(_ context.Context, _ *plainRun, it *item, _ string) error {
		if calls.add(it.ID) == 1 && it.ID == 1 {
			g.freeze()
		}
		return nil
	}, append(options, carryOn, ix.CallTimeout(callTimeout))...)
}

// untilRounds returns once a run has had several more chances to start a call, or has ended.
func (w *world) untilRounds(id string) {
	w.t.Helper()
	w.until(id, "has started", func(run *models.Run) bool { return run.State != models.Pending })
	for range 3 {
		before := w.get(id).MovedAt
		w.until(id, "has had a round", func(run *models.Run) bool { return !run.Active() || run.MovedAt.After(*before) })
	}
}

func TestTimedOutCallKeepsItsSlotUntilItReturns(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var calls tally
	w := newWorld(t, 3, app{each: g.deafOnce(&calls)})
	first := w.submit()
	turn := w.begin(first)
	w.until(first, "has given up on a call", func(run *models.Run) bool { return run.Uncertain == 1 })
	w.untilRounds(first)
	same(t, "calls", calls.upTo(3), "100")

	w.must(w.runs.Pause(t.Context(), first, runstore.Actor{}))
	turn.wait()
	w.expect(first, models.Paused, counts{Total: 3, Uncertain: 1})
	w.must(w.runs.Resume(t.Context(), first, runstore.Actor{}))
	turn = w.begin(first)
	w.untilRounds(first)
	w.must(w.runs.Cancel(t.Context(), first, runstore.Actor{}))
	turn.wait()
	w.expect(first, models.Cancelled, counts{Total: 3, Uncertain: 1})

	second := w.submit()
	turn = w.begin(second)
	w.untilRounds(second)
	same(t, "calls once another run has begun", calls.upTo(3), "100")
	g.open()
	turn.wait()
	w.expect(second, models.Completed, counts{Total: 3, Succeeded: 3})
}

func TestTimedOutCallLeavesOnlyTheOtherSlots(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var calls tally
	w := newWorld(t, 1, app{each: g.deafOnce(&calls, ix.Concurrency(2))})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 1, Uncertain: 1})

	w.addItems(1, 3)
	w.exec(`ALTER TABLE rundesk.runs ADD CONSTRAINT one_call_at_a_time CHECK (jsonb_typeof(calls) <> 'array' OR jsonb_array_length(calls) <= 1)`)
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 4, Succeeded: 4})
}
