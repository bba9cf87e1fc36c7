package jobs_test

import (
	"context"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/models"
)

func (w *world) untilPaused(id string) *models.Run {
	w.t.Helper()
	w.until(id, "is paused", func(run *models.Run) bool { return run.State == models.Paused || !run.Active() })
	return w.get(id)
}

// before has work wait until the gate opens, so that a test can see all its lanes at work.
func (g *gate) before(work func(context.Context, *plainRun, *item) error) func(context.Context, *plainRun, *item) error {
	return func(ctx context.Context, r *plainRun, it *item) error {
		if err := g.pass(ctx); err != nil {
			return err
		}
		return work(ctx, r, it)
	}
}

func TestLanesDoExactlyTheTrialAndPauseOnce(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	a := app{tune: slots(2), each: inLanes(4, g.before(justHit))}
	w := newWorld(t, 1200, a)
	id := w.submit(tryFirst("333"))
	w.serve()
	w.deploy(a).serve()
	g.await(4)
	g.open()
	same(t, "waits to go on", runstore.AwaitsGoOn(w.untilPaused(id)), true)
	w.expectHits(ones(333) + zeros(867))
	w.must(w.runs.GoOn(t.Context(), id, ann))
	w.untilEnded(id)
	w.expectHits(ones(1200))
	w.expectTimeline(id, "queued by Ann", "started", "paused", "resumed by Ann", "continued", "completed")
}

func TestATrialWaitsForTheRangeOfALostLane(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 40, app{each: inLanes(2, g.hitAndHoldAt(1), ix.MaxChunk(1))})
	id := w.submit(tryFirst("25"))
	first := w.begin(id)
	g.await(1)
	w.beginLane(id, 1).wait()
	same(t, "state once the second lane has reached the end of the trial", w.get(id).State, models.Running)
	w.loseFirstLane(id)
	first.wait()
	g.open()
	w.expect(w.perform(id), models.Paused, counts{Total: 40, Succeeded: 25})
	w.expectHits(ones(25) + zeros(15))
}

func TestLanesShareOneRateAndWaitingIsNoStall(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	a := app{tune: slots(3), each: inLanes(4, justHit, ix.StallAfter(3*time.Second))}
	w := newWorld(t, 1200, a)
	id := w.submit()
	w.must(w.runs.LimitRate(t.Context(), id, 1, ann))
	w.serve()
	w.deploy(a).serve()
	await.Until(t, "all lanes are at work", func() bool { return w.number("SELECT count(lease_until) FROM rundesk.run_lanes") == 4 })
	w.untilDone(id, 7)
	w.expectWithinRate(id, 1)
	w.must(w.runs.LimitRate(t.Context(), id, 0, ann))
	w.untilEnded(id)
	same(t, "attempts", w.expect(id, models.Completed, counts{Total: 1200, Succeeded: 1200}).Attempts, 0)
	w.expectHits(ones(1200))
}

func TestFailuresPauseEveryLaneOnce(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	g := newGate(t)
	a := app{tune: slots(2), each: inLanes(4, g.before(func(_ context.Context, r *plainRun, it *item) error {
		if it.Hits < 0 {
			return ix.Failf("No good.")
		}
		return hit(r.DB, it)
	}), ix.MaxChunk(5), ix.PauseOnFailures(10, 20))}
	w := newWorld(t, 1200, a)
	w.exec("UPDATE items SET hits = -1")
	id := w.submit()
	w.serve()
	w.deploy(a).serve()
	g.await(4)
	g.open()
	paused := w.untilPaused(id)
	contains(t, "the reason", paused.PauseReason, "at least 10 of 20")
	// No lane does more than the chunk that reaches the limit, or the one that it is in by then.
	if paused.Failed < 10 || paused.Failed > 200 {
		t.Errorf("%d have failed", paused.Failed)
	}
	w.exec("UPDATE items SET hits = 0 WHERE id % 7 > 0")
	w.must(w.runs.Resume(t.Context(), id, ann))
	w.untilEnded(id)
	w.expectTimeline(id, "queued by Ann", "started", "paused", "resumed by Ann", "continued", "completed")
	same(t, "audited pauses", w.number("SELECT count(*) FROM rundesk.audit_log WHERE event = 'run.pause_asked'"), 1)
}

func TestEveryLaneHoldsBack(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	var h health
	h.set(func() error { return ix.Failf("Not now.") })
	w := newWorld(t, 1200, app{tune: h.tune, each: inLanes(3, justHit, ix.Timeout(time.Minute), ix.StallAfter(3*time.Second))})
	id := w.submit()
	w.serve()
	w.untilHeld(id, "Not now.")
	w.until(id, "has held back for longer than a stall", func(run *models.Run) bool { return run.HeldMs > 6000 })
	run := w.expect(id, models.Running, counts{Total: 1200})
	if elapsed := w.number("SELECT (extract(epoch FROM clock_timestamp() - started_at) * 1000)::bigint FROM rundesk.runs"); run.HeldMs > elapsed {
		t.Errorf("it has held back for %d ms of %d", run.HeldMs, elapsed)
	}
	h.set(func() error { return nil })
	w.untilEnded(id)
	same(t, "attempts", w.expect(id, models.Completed, counts{Total: 1200, Succeeded: 1200}).Attempts, 0)
}

func TestARunInLanesThatHasDoneEverythingIsCompletedWhateverWasAsked(t *testing.T) {
	t.Parallel()
	for name, ask := range map[string]string{
		"a pause":           "UPDATE rundesk.runs SET pause_by = 'Ann'",
		"a cancel":          "UPDATE rundesk.runs SET cancel_by = 'Ann'",
		"too many failures": "",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 3, app{each: inLanes(2, func(_ context.Context, r *plainRun, it *item) error {
				switch {
				case it.ID < 3:
					return hit(r.DB, it)
				case ask == "":
					return ix.Failf("No good.")
				}
				// In the last chunk's own transaction, so that no renewal can see it sooner.
				return r.DB.Exec(ask).Error
			}, ix.MaxChunk(1), ix.PauseOnFailures(1, 1))})
			want := counts{Total: 3, Succeeded: 3}
			if ask == "" {
				want = counts{Total: 3, Succeeded: 2, Failed: 1}
			}
			w.expect(w.perform(w.submit()), models.Completed, want)
			same(t, "audited pauses", w.number("SELECT count(*) FROM rundesk.audit_log WHERE event = 'run.pause_asked'"), 0)
		})
	}
}
