package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/migrations"
	"github.com/rundesk/rundesk/models"
)

// expectWithinRate checks that a run has done no more than a rate allows. No machine is too slow to pass.
func (w *world) expectWithinRate(id string, perSecond float64) {
	w.t.Helper()
	var run struct{ Succeeded, Seconds float64 }
	w.must(w.db.Raw("SELECT succeeded, extract(epoch FROM clock_timestamp() - started_at) AS seconds FROM rundesk.runs WHERE id = ?", id).Scan(&run).Error)
	// A turn is taken at its start, and may make up for 50 ms.
	if most := perSecond*(run.Seconds+0.05) + max(1, perSecond/10); run.Succeeded > most {
		w.t.Errorf("%v done in %.2f s, at a limit of %v a second", run.Succeeded, run.Seconds, perSecond)
	}
}

func (w *world) untilDone(id string, targets int64) {
	w.t.Helper()
	w.until(id, "has got further", func(run *models.Run) bool { return run.Succeeded >= targets || !run.Active() })
}

func TestARateLimitHoldsUntilItIsLifted(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for name, a := range pausable() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 600, a)
			id := w.submit()
			w.must(w.runs.LimitRate(t.Context(), id, 20, ann))
			turn := w.begin(id)
			w.untilDone(id, 30)
			w.expectWithinRate(id, 20)
			w.must(w.runs.LimitRate(t.Context(), id, 0, ann))
			turn.wait()
			w.expectHits(ones(600))
			w.expectTimeline(id, "queued by Ann", "limited by Ann", "started", "limit_lifted by Ann", "completed")
		})
	}
}

func TestARateLimitReachesARunningRunAndOutlastsItsWorkers(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 500, app{each: perRecord(g.hitAndHoldAt(1))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.LimitRate(t.Context(), id, 1, ann))
	g.open()
	for done := int64(2); done <= 4; done++ {
		w.untilDone(id, done)
		turn.shutDown()
		turn = w.begin(id)
	}
	// The first was done before there was a limit.
	w.exec("UPDATE rundesk.runs SET started_at = started_at - interval '1 second'")
	w.expectWithinRate(id, 1)
}

func TestAnUndoKeepsToARateLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 30, app{each: perRecord(justHit, undoable)})
	w.must(w.Migrate(t.Context()))
	undo := w.retry(w.perform(w.submit()), models.RetryUndo)
	w.must(w.runs.LimitRate(t.Context(), undo, 20, ann))
	w.expectWithinRate(w.perform(undo), 20)
	w.expectHits(zeros(30))
}

func TestWorkThatCannotStopPartWayHasNoRateLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, app{each: perRecord(justHit, allOrNothing), whole: opaque(newGate(t).held)})
	for _, id := range []string{w.submit(), w.submit(whole)} {
		w.refuses(w.runs.LimitRate(t.Context(), id, 5, ann), "cannot be slowed down")
	}
}

func (w *world) untilHeld(id, reason string) {
	w.t.Helper()
	w.until(id, "holds back with "+reason, func(run *models.Run) bool { return strings.Contains(run.WaitingFor, reason) || !run.Active() })
	w.expect(id, models.Running, w.get(id).Counts)
}

// health is a health function whose answer a test sets.
type health struct{ answer atomic.Pointer[func() error] }

func (h *health) set(answer func() error) { h.answer.Store(&answer) }
func (h *health) tune(o *engine.Options) {
	o.Health = func(context.Context) error { return (*h.answer.Load())() }
}

func TestHoldingBackTakesNoLocksAndIsNeitherAStallNorRunningTime(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	const limit = 3 * time.Second
	for name, a := range pausable(ix.Timeout(limit), ix.StallAfter(limit)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var h health
			h.set(func() error { return ix.Failf("The warehouse is counting stock.") })
			a.tune = h.tune
			w := newWorld(t, 3, a)
			id := w.submit()
			turn := w.begin(id)
			w.untilHeld(id, "as the application asks: The warehouse is counting stock.")
			w.until(id, "has held back for longer than its limits", func(run *models.Run) bool {
				return run.HeldMs > limit.Milliseconds()+500 || !run.Active()
			})
			same(t, "runs taken for stalled", w.reap(), 0)
			same(t, "locks", w.number(`SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database
				WHERE datname = current_database() AND (locktype = 'advisory' OR relation = 'items'::regclass)`), 0)
			w.expect(id, models.Running, counts{Total: 3})

			// The next worker has all of the time limit too.
			turn.shutDown()
			h.set(func() error { return nil })
			w.expect(w.perform(id), models.Completed, counts{Total: 3, Succeeded: 3})
		})
	}
}

func TestWaitingForARateLimitIsNeitherAStallNorRunningTime(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	w := newWorld(t, 6, app{each: perRecord(justHit, ix.Timeout(3*time.Second))})
	id := w.submit()
	w.must(w.runs.LimitRate(t.Context(), id, 1, ann))
	if run := w.expect(w.perform(id), models.Completed, counts{Total: 6, Succeeded: 6}); run.SpentMs <= run.TimeoutMs {
		t.Errorf("it took %d ms, within its time limit", run.SpentMs)
	}
}

func TestABrokenHealthFunctionHoldsRunsBackAndShowsNothingOfItsError(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	hung := newGate(t)
	for name, c := range map[string]struct {
		answer func() error
		reason string
	}{
		"error": {func() error { return errors.New("dial 10.0.0.7: refused") }, "health check fails."},
		"panic": {func() error { panic("dial 10.0.0.7") }, "health check fails."},
		"hang":  {func() error { hung.freeze(); return nil }, "has not answered."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var h health
			h.set(c.answer)
			w := newWorld(t, 3, app{each: perRecord(justHit), tune: h.tune})
			id := w.submit()
			turn := w.begin(id)
			w.untilHeld(id, c.reason)
			same(t, "the error is shown", strings.Contains(w.get(id).WaitingFor, "10.0.0.7"), false)
			same(t, "the error is logged", strings.Contains(w.log.String(), "10.0.0.7"), name != "hang")
			w.must(w.runs.Pause(t.Context(), id, ann))
			turn.wait()
			w.expect(id, models.Paused, counts{Total: 3})
		})
	}
}

func TestARunHoldsBackWhileAStandbyLags(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	primary := pgtest.NewServer(t)
	db := pgtest.Open(t, primary.URL())
	sqlDB, err := db.DB()
	if err == nil {
		err = migrations.Up(t.Context(), sqlDB)
	}
	if err != nil {
		t.Fatal(err)
	}
	watchLag := func(o *engine.Options) { o.MaxReplicationLag = time.Second }
	w := newWorldAt(t, primary.URL(), 3000, app{each: perRecord(justHit), tune: watchLag})
	standby := pgtest.Open(t, primary.Standby().URL())
	id := w.submit()
	w.must(w.runs.LimitRate(t.Context(), id, 20, ann))
	turn := w.begin(id)
	w.untilDone(id, 1)

	w.must(standby.Exec("SELECT pg_wal_replay_pause()").Error)
	w.untilHeld(id, "a replica of the database is more than 1")
	held := w.get(id)
	w.must(w.runs.LimitRate(t.Context(), id, 0, ann))
	w.until(id, "has held back for a while", func(run *models.Run) bool { return run.HeldMs > held.HeldMs+2000 || !run.Active() })
	w.expect(id, models.Running, held.Counts)

	w.must(standby.Exec("SELECT pg_wal_replay_resume()").Error)
	turn.wait()
	w.expect(id, models.Completed, counts{Total: 3000, Succeeded: 3000})
	w.expectHits(ones(3000))

	w.exec("CREATE ROLE clerk LOGIN; GRANT ALL ON SCHEMA rundesk TO clerk; GRANT ALL ON ALL TABLES IN SCHEMA rundesk, public TO clerk")
	clerk := *w
	clerk.url = strings.Replace(w.url, "rundesk@", "clerk@", 1)
	toldToGrant := func(a app) bool {
		findings, err := clerk.deploy(a).Check(t.Context())
		w.must(err)
		return strings.Contains(fmt.Sprint(findings), "GRANT pg_read_all_stats TO clerk")
	}
	same(t, "told without the setting", toldToGrant(app{}), false)
	same(t, "told with it", toldToGrant(app{tune: watchLag}), true)
	w.exec("GRANT pg_read_all_stats TO clerk")
	same(t, "told after the grant", toldToGrant(app{tune: watchLag}), false)
}

func TestCallsInFlightAreRecordedWhileARunHoldsBack(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	var h health
	h.set(func() error { return nil })
	first, second := newGate(t), newGate(t)
	w := newWorld(t, 9, app{tune: h.tune, each: external(func(ctx context.Context, _ *plainRun, it *item, _ string) error {
		if it.ID == 1 {
			return first.pass(ctx)
		}
		return second.pass(ctx)
	}, ix.Concurrency(2))})
	id := w.submit()
	turn := w.begin(id)
	first.await(1)
	second.await(1)
	h.set(func() error { return ix.Failf("Not now.") })
	w.untilHeld(id, "Not now.")
	first.open()
	w.untilDone(id, 1)
	run := w.expect(id, models.Running, counts{Total: 9, Succeeded: 1})
	same(t, "calls begun", run.Position, 2)
	contains(t, "the wait", run.WaitingFor, "Not now.")
	second.open()
	h.set(func() error { return nil })
	turn.wait()
	w.expect(id, models.Completed, counts{Total: 9, Succeeded: 9})
}
