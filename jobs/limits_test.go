package jobs_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/models"
)

func (w *world) untilTurnedAway(id string) {
	w.t.Helper()
	await.Until(w.t, "the run is turned away at the gate", func() bool {
		return w.number("SELECT count(*) FROM rundesk.call_gates WHERE next_run = ? AND next_until IS NOT NULL", id) == 1
	})
}

func TestConcurrencyHoldsOverRunsInDifferentProcesses(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var flying, excess atomic.Int64
	a := app{each: external(func(ctx context.Context, r *plainRun, it *item, _ string) error {
		defer flying.Add(-1)
		if flying.Add(1) > 3 {
			excess.Add(1)
		}
		return g.hitAndHoldAt(it.ID)(ctx, r, it)
	}, ix.Concurrency(3))}
	w := newWorld(t, 30, a)
	w.addItems(2, 30)
	ids := []string{w.submit(), w.submit(asBob)}
	turns := []turn{w.begin(ids[0])}
	g.await(3)
	turns = append(turns, w.deploy(a).begin(ids[1]))
	w.untilTurnedAway(ids[1])
	g.open()
	for i, id := range ids {
		turns[i].wait()
		w.expect(id, models.Completed, counts{Total: 30, Succeeded: 30})
	}
	same(t, "calls past the limit", excess.Load(), 0)
	w.expectHits(ones(60))
}

func TestRateLimitHoldsOverRunsAndTheyTakeTurns(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	called := make(chan int64, 100)
	w := newWorld(t, 5, app{each: external(func(_ context.Context, _ *plainRun, it *item, _ string) error {
		called <- it.TenantID
		return nil
	}, ix.Concurrency(8), ix.RateLimit(1, time.Hour))})
	w.addItems(2, 5)
	runOf := map[int64]string{1: w.submit(), 2: w.submit(asBob)}
	w.begin(runOf[1])
	same(t, "first caller", await.Receive(t, "a call", called), 1)
	w.begin(runOf[2])
	// The waiting run's turn is kept for it as the hour comes round.
	for _, tenant := range []int64{2, 1, 2} {
		await.Until(t, "an hour is made to pass", func() bool {
			return w.db.Exec(`UPDATE rundesk.call_gates SET next_at = now(), next_until = now() + interval '1 hour'
				WHERE next_run = ? AND next_until IS NOT NULL`, runOf[tenant]).RowsAffected == 1
		})
		same(t, "next caller", await.Receive(t, "a call", called), tenant)
		w.until(runOf[tenant], "has recorded its call", func(run *models.Run) bool { return len(run.Calls) == 0 })
	}
	same(t, "calls in all", w.number("SELECT sum(position) FROM rundesk.runs"), 4)
}

func TestLargeRunDoesNotStarveASmallOneOfCalls(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 2000, app{each: external(func(ctx context.Context, _ *plainRun, _ *item, _ string) error { return g.pass(ctx) })})
	w.addItems(2, 5)
	large, small := w.submit(), w.submit(asBob)
	w.begin(large)
	g.await(1)
	turn := w.begin(small)
	w.untilTurnedAway(small)
	g.open()
	turn.wait()
	w.expect(small, models.Completed, counts{Total: 5, Succeeded: 5})
	same(t, "the large run is active", w.get(large).Active(), true)
}
