package jobs_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

func slots(n int) func(*engine.Options) { return func(o *engine.Options) { o.Workers = n } }

func queues(names ...string) func(*engine.Options) {
	return func(o *engine.Options) { o.Queues = names }
}

func running(run *models.Run) bool { return run.State == models.Running }

func TestLongRunsGiveUpTheirSlotsToAnotherTenantsSmallRun(t *testing.T) {
	t.Parallel()
	const many = 3000
	var hurry atomic.Bool
	w := newWorld(t, many, app{tune: slots(1), each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
		switch {
		case it.TenantID == 2:
			return hit(r.DB, it)
		case hurry.Load():
			return nil
		}
		return r.DB.Exec("SELECT pg_sleep(0.1)").Error // At this pace, the run outlasts the test's patience.
	})})
	w.addItems(2, 10)
	w.serve()
	long := w.submit()
	w.until(long, "has begun", func(run *models.Run) bool { return run.Succeeded > 0 })
	small := w.submit(asBob)
	w.untilEnded(small)
	w.expect(small, models.Completed, counts{Total: 10, Succeeded: 10})
	same(t, "the long run is active", w.get(long).Active(), true)

	hurry.Store(true)
	w.untilEnded(long)
	same(t, "attempts", w.expect(long, models.Completed, counts{Total: many, Succeeded: many}).Attempts, 0)
	w.expectTimeline(long, "queued by Ann", "started", "completed")
}

func TestWorkThatCannotStopNeverTakesTheLastSlot(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 3, app{tune: slots(2), each: perRecord(justHit), whole: opaque(g.held)})
	reports := []string{w.submit(whole), w.submit(whole), w.submit(whole)}
	w.serve()
	g.await(1)
	each := w.submit()
	w.untilEnded(each)
	same(t, "running reports", w.number("SELECT count(*) FROM rundesk.runs WHERE state = 'running'"), 1)
	g.open()
	for _, id := range reports {
		w.untilEnded(id)
		w.expectTimeline(id, "queued by Ann", "started", "completed")
	}
}

func TestRunWaitsForAWorkerOfItsQueue(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	g.open()
	a := app{each: perRecord(justHit, ix.Queue("bulk")), whole: opaque(g.held), tune: queues("default")}
	w := newWorld(t, 2, a)
	bulk, report := w.submit(), w.submit(whole)
	w.serve()
	w.untilEnded(report)
	w.expect(bulk, models.Pending, counts{Total: 2})

	a.tune = queues("bulk")
	w.deploy(a).serve()
	w.untilEnded(bulk)
	w.expectHits("11")
}

func TestUnknownRunTypeIsLeftForAWorkerThatKnowsItOrExpiresSayingSo(t *testing.T) {
	t.Parallel()
	current := newWorld(t, 2, app{each: perRecord(justHit)})
	taken, left := current.submit(), current.submit()
	current.deploy(app{each: ix.Async(ix.PerRecord("items.older", justHit))}).serve()
	for _, id := range []string{taken, left} {
		current.until(id, "says what it waits for", func(run *models.Run) bool { return run.WaitingFor != "" })
	}
	current.exec("UPDATE rundesk.runs SET expires_at = now() WHERE id = ?", left)
	await.Until(t, "the run expires", func() bool { current.reap(); return !current.get(left).Active() })
	contains(t, "error", current.expect(left, models.Expired, counts{Total: 2}).Error, "knows the run type “items.each”")

	current.serve()
	current.untilEnded(taken)
	same(t, "waiting for", current.expect(taken, models.Completed, counts{Total: 2, Succeeded: 2}).WaitingFor, "")
	current.expectTimeline(taken, "queued by Ann", "started", "completed")
	current.expectHits("11")
}

func TestOneConnectionAndOneSlotServeEveryKindOfWork(t *testing.T) {
	t.Parallel()
	tiny := func(o *engine.Options) {
		separator := "?"
		if strings.Contains(o.DatabaseURL, "?") {
			separator = "&"
		}
		o.DatabaseURL, o.Workers = o.DatabaseURL+separator+"pool_max_conns=1", 1
	}
	each := func(ctx context.Context, r *plainRun, it *item) error {
		if err := r.Heartbeat(ctx); err != nil {
			return err
		}
		return hit(r.DB, it)
	}
	call := func(ctx context.Context, r *plainRun, it *item, _ string) error { return each(ctx, r, it) }
	for name, work := range map[string]ix.Work[item]{
		"per record": perRecord(each), "transactional": perRecord(each, allOrNothing), "external": external(call, ix.Concurrency(16)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 20, app{tune: tiny, each: work, whole: opaque(g.held)})
			same(t, "connections for pages", w.Pools.Pages.Pgx.Config().MaxConns, 1)
			w.serve()
			report := w.submit(whole)
			w.until(report, "has the one slot", running)
			id := w.submit()
			w.must(w.runs.Cancel(t.Context(), report, runstore.Actor{Name: "Ann"}))
			w.untilEnded(id)
			w.expect(id, models.Completed, counts{Total: 20, Succeeded: 20})
			w.expectHits(ones(20))
		})
	}
}
