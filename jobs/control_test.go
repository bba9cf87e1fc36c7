package jobs_test

import (
	"context"
	"sync"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

func TestRunningRunIsCancelledOnlyOnceItsWorkHasStopped(t *testing.T) {
	t.Parallel()
	told, leaving := newGate(t), newGate(t)
	w := newWorld(t, 5, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		err := told.hitAndHoldAt(3)(ctx, r, it)
		if err != nil {
			leaving.freeze()
		}
		return err
	}, ix.MaxChunk(1), carryOn)})
	id := w.submit()
	turn := w.begin(id)
	told.await(1)
	w.must(w.runs.Cancel(t.Context(), id, runstore.Actor{Name: "Bob"}))
	leaving.await(1)
	w.expect(id, models.Running, counts{Total: 5, Succeeded: 2})
	leaving.open()
	turn.wait()
	w.expect(id, models.Cancelled, counts{Total: 5, Succeeded: 2})
	w.expectHits("11000")
	w.expectTimeline(id, "queued by Ann", "started", "stop_asked by Bob", "cancelled by Bob")
}

func TestPendingCancelOutlastsTheWorker(t *testing.T) {
	t.Parallel()
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 3, app{each: perRecord(func(context.Context, *plainRun, *item) error { g.freeze(); return nil })})
			id := w.submit()
			turn := w.begin(id)
			g.await(1)
			w.must(w.runs.Cancel(t.Context(), id, runstore.Actor{Name: "Ann"}))
			interrupt(w, id, turn)
			w.expect(w.perform(id), models.Cancelled, counts{Total: 3})
		})
	}
}

func TestPauseHoldsAfterTheChunkAndResumeDoesTheRest(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 6, app{each: perRecord(g.hitAndHoldAt(3), ix.MaxChunk(1))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Bob"}))
	g.open()
	turn.wait()
	w.expect(w.perform(id), models.Paused, counts{Total: 6, Succeeded: 3})
	w.must(w.runs.Resume(t.Context(), id, runstore.Actor{Name: "Ann"}))
	same(t, "attempts", w.expect(w.perform(id), models.Completed, counts{Total: 6, Succeeded: 6}).Attempts, 0)
	w.expectHits(ones(6))
	w.expectTimeline(id, "queued by Ann", "started", "paused by Bob", "resumed by Ann", "continued", "completed")
}

func TestWorkThatCannotStopPartWayCannotBePaused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, app{each: perRecord(justHit, allOrNothing), whole: opaque(newGate(t).held)})
	for _, id := range []string{w.submit(), w.submit(whole)} {
		if err := w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Ann"}); !fault.Is(err, fault.Conflict) {
			t.Errorf("pausing %s work gave %v", w.get(id).Kind, err)
		}
	}
}

func TestRunThatStartsLaterWaitsThroughAPause(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, app{each: perRecord(justHit), tune: slots(1)})
	start := time.Now().UTC().Add(72 * time.Hour).Truncate(time.Minute)
	later := w.submit(func(s *dispatch.Submission) { s.StartAt = start.Format("2006-01-02T15:04") })
	w.must(w.runs.Pause(t.Context(), later, runstore.Actor{Name: "Ann"}))
	w.must(w.runs.Resume(t.Context(), later, runstore.Actor{Name: "Ann"}))
	now := w.submit()
	w.serve()
	w.untilEnded(now)
	same(t, "expiry", *w.expect(later, models.Pending, counts{Total: 2}).ExpiresAt, start.Add(24*time.Hour))

	w.exec("UPDATE rundesk.river_job SET scheduled_at = now() WHERE scheduled_at = ?", start)
	w.untilEnded(later)
	w.expectHits("22")
}

func TestRetryPressedTwiceMakesOneRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 4, app{each: perRecord(hitAndFailAt(2))})
	id := w.perform(w.submit())
	var receipts [2]dispatch.Receipt
	var errs [2]error
	first, _ := w.retryForm(id, models.RetryUnfinished)
	second, _ := w.retryForm(id, models.RetryUnfinished)
	var both sync.WaitGroup
	for i, form := range []dispatch.Submission{first, second} {
		both.Go(func() { receipts[i], errs[i] = w.Dispatcher.Submit(t.Context(), form) })
	}
	both.Wait()
	same(t, "errors", errs, [2]error{})
	same(t, "the second leads to the first", receipts[1].Run.ID, receipts[0].Run.ID)
	same(t, "asking later leads to it", w.retry(id, models.RetryUnfinished), receipts[0].Run.ID)
	same(t, "runs", w.number("SELECT count(*) FROM rundesk.runs"), 2)
}

func TestRetriesOfRetriesTakeTheSameTargetsEachTime(t *testing.T) {
	t.Parallel()
	for policy, c := range map[ix.FailurePolicy]struct {
		state    models.State
		counts   counts
		failures []string
	}{
		ix.Continue:      {models.Completed, counts{Total: 2, Failed: 2}, []string{"3 failed", "5 failed"}},
		ix.Halt:          {models.Failed, counts{Total: 4, Failed: 1}, []string{"3 failed"}},
		ix.Transactional: {models.Failed, counts{Total: 6, Failed: 1}, []string{"3 failed"}},
	} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 6, app{each: perRecord(hitAndFailAt(3, 5), ix.OnFailure(policy))})
			id := w.perform(w.submit())
			for range 3 {
				id = w.perform(w.retry(id, models.RetryUnfinished))
				w.expect(id, c.state, c.counts)
				w.expectFailures(id, c.failures...)
			}
			mended := w.deploy(app{each: perRecord(justHit, ix.OnFailure(policy))})
			mended.perform(mended.retry(id, models.RetryUnfinished))
			w.expectHits(ones(6))
		})
	}
}
