package jobs_test

import (
	"context"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

func hitAndFailAt(failing ...int64) func(context.Context, *plainRun, *item) error {
	return func(_ context.Context, r *plainRun, it *item) error {
		err := hit(r.DB, it)
		for _, id := range failing {
			if it.ID == id {
				return ix.Failf("No good.")
			}
		}
		return err
	}
}

func TestHaltKeepsEarlierWorkAndAttemptsNothingAfterTheFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 12, app{each: perRecord(hitAndFailAt(9, 11))})
	id := w.perform(w.submit())
	run := w.expect(id, models.Failed, counts{Total: 12, Succeeded: 8, Failed: 1})
	same(t, "detail", run.ErrorDetail, "Item 9: No good.")
	w.expectHits("111111110000")
	w.expectTimeline(id, "queued by Ann", "started", "failed")
}

func TestContinueRecordsFailuresAndGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 12, app{each: perRecord(hitAndFailAt(1, 4, 5, 6, 9, 12), carryOn)})
	id := w.perform(w.submit())
	run := w.expect(id, models.Completed, counts{Total: 12, Succeeded: 6, Failed: 6})
	same(t, "outcome", run.Outcome(), models.CompletedWithErrors)
	w.expectHits("011000110110")
	w.expectFailures(id, "1 failed", "4 failed", "5 failed", "6 failed", "9 failed", "12 failed")
}

func TestTransactionalFailureAppliesNothingAndNamesItsTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 12, app{each: perRecord(hitAndFailAt(9), allOrNothing)})
	run := w.expect(w.perform(w.submit()), models.Failed, counts{Total: 12, Failed: 1})
	same(t, "detail", run.ErrorDetail, "Item 9: No good.")
	same(t, "prepared", run.Prepared, 0)
	w.expectHits(zeros(12))
}

func TestTransactionalRunShowsPreparedWorkAndKeepsItsLease(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 6, app{each: perRecord(g.hitAndHoldAt(5), allOrNothing, ix.MaxChunk(1))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	w.untilRenewed(id)
	same(t, "prepared", w.expect(id, models.Running, counts{Total: 6}).Prepared, 4)
	w.expectHits(zeros(6))

	g.open()
	turn.wait()
	same(t, "prepared", w.expect(id, models.Completed, counts{Total: 6, Succeeded: 6}).Prepared, 0)
	w.expectHits(ones(6))
}

func TestCancelledTransactionalRunAppliesNothing(t *testing.T) {
	t.Parallel()
	for name, finishes := range map[string]bool{"while it works": false, "just before it commits": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 6, app{each: perRecord(g.hitAndHoldAt(6), allOrNothing)})
			id := w.submit()
			turn := w.begin(id)
			g.await(1)
			w.must(w.runs.Cancel(t.Context(), id, runstore.Actor{Name: "Ann"}))
			if finishes {
				g.open()
			}
			turn.wait()
			w.expect(id, models.Cancelled, counts{Total: 6})
			w.expectHits(zeros(6))
		})
	}
}

func TestTargetThatIsBadAtTheStartFailsTheRunBeforeAnyWork(t *testing.T) {
	t.Parallel()
	var calls tally
	each := func(_ context.Context, r *plainRun, it *item) error { calls.add(1); return hit(r.DB, it) }
	call := func(ctx context.Context, r *plainRun, it *item, _ string) error { return each(ctx, r, it) }
	for name, work := range map[string]ix.Work[item]{
		"halt": perRecord(each), "transactional": perRecord(each, allOrNothing), "outside calls": external(call),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1100, app{each: work})
			id := w.submit()
			w.exec("UPDATE items SET locked = true WHERE id = 7; DELETE FROM items WHERE id = 1100")
			w.expect(w.perform(id), models.Failed, counts{Total: 1100, Missing: 1, Unauthorized: 1})
			w.expectFailures(id, "7 unauthorized", "1100 missing")
			same(t, "calls", calls.upTo(1), "0")
		})
	}
}

// Checking a million targets takes longer than a turn. It must neither keep
// the slot meanwhile, nor begin again at every turn and so never end.
func TestCheckBeforeWorkStopsWhenAskedAndGoesOnFromThere(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var asked tally
	submitted := false
	w := newWorld(t, 2500, app{each: perRecord(justHit), tune: func(o *engine.Options) {
		o.Portals[0].Resources[0].Actions[0].When = func(_ catalog.Actor, record any) error {
			if id := record.(*item).ID; submitted && asked.add(id) == 1 && id == 500 {
				g.freeze()
			}
			return nil
		}
	}})
	id := w.submit()
	submitted = true
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Ann"}))
	g.open()
	turn.wait()
	w.expect(id, models.Paused, counts{Total: 2500})
	same(t, "targets asked about before the pause", asked.upTo(2500) == ones(1000)+zeros(1500), true)

	w.exec("DELETE FROM items WHERE id = 2500")
	w.must(w.runs.Resume(t.Context(), id, runstore.Actor{Name: "Ann"}))
	w.expect(w.perform(id), models.Failed, counts{Total: 2500, Missing: 1})
	same(t, "each target was asked about once", asked.upTo(2499) == ones(2499), true)
}

func TestPreparedWorkIsNotProgressForTheAttemptLimit(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 4, app{each: perRecord(g.hitAndHoldAt(4), allOrNothing, ix.MaxChunk(1))})
	id := w.submit()
	for range maxAttempts {
		w.begin(id)
		g.await(1)
		w.lose(id)
	}
	contains(t, "error", w.expect(id, models.Failed, counts{Total: 4}).Error, "3 attempts")
	w.expectHits(zeros(4))
}
