package jobs_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

var ann = runstore.Actor{ID: "1", Name: "Ann"}

func tryFirst(typed string) func(*dispatch.Submission) {
	return func(s *dispatch.Submission) { s.TryFirst = typed }
}

func hitOutside(_ context.Context, r *plainRun, it *item, _ string) error { return hit(r.DB, it) }

// pausable has an application for each kind of work on records that can pause. Each hits every item once.
func pausable(options ...ix.Option) map[string]app {
	return map[string]app{
		"PerRecord": {each: perRecord(justHit, options...)}, "PerBatch": {each: perBatch(hitAll, options...)},
		"Edit": {each: editing(addHit, options...)}, "InSQL": inSQL(hitHeld, options...),
		"External": {each: external(hitOutside, append(options, ix.Concurrency(5))...)},
	}
}

func (w *world) refuses(err error, part string) {
	w.t.Helper()
	if fault.Merge(err) == nil {
		w.t.Fatalf("got %v, want a refusal with %q", err, part)
	}
	contains(w.t, "the refusal", err.Error(), part)
}

func TestATrialDoesExactlyItsRecordsAndWaitsToBeToldToGoOn(t *testing.T) {
	t.Parallel()
	for name, a := range pausable() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 90, a)
			id := w.submit(tryFirst("37"))
			w.refuses(w.runs.GoOn(t.Context(), id, ann), "not finished its trial")
			w.expect(w.perform(id), models.Paused, counts{Total: 90, Succeeded: 37})
			w.expectHits(ones(37) + zeros(53))
			w.refuses(w.runs.Resume(t.Context(), id, ann), "has finished its trial")
			for range 2 {
				w.must(w.runs.GoOn(t.Context(), id, ann))
			}
			w.expect(w.perform(id), models.Completed, counts{Total: 90, Succeeded: 90})
			w.expectHits(ones(90))
			w.expectTimeline(id, "queued by Ann", "started", "paused", "resumed by Ann", "continued", "completed")
		})
	}
}

func TestATrialCountsFailuresAndOneOfEverythingIsNone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 8, app{each: perRecord(hitAndFailAt(2, 5), carryOn)})
	w.expect(w.perform(w.submit(tryFirst("5"))), models.Paused, counts{Total: 8, Succeeded: 3, Failed: 2})
	w.expect(w.perform(w.submit(tryFirst("8"))), models.Completed, counts{Total: 8, Succeeded: 6, Failed: 2})
}

func TestATrialOutlastsItsWorkerAndAnotherPause(t *testing.T) {
	t.Parallel()
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 9, app{each: perRecord(g.hitAndHoldAt(3), ix.MaxChunk(2))})
			id := w.submit(tryFirst("6"))
			turn := w.begin(id)
			g.await(1)
			interrupt(w, id, turn)
			g.open()
			w.must(w.runs.Pause(t.Context(), id, ann))
			w.must(w.runs.Resume(t.Context(), id, ann))
			w.expect(w.perform(id), models.Paused, counts{Total: 9, Succeeded: 6})
			w.expectHits("111111000")
		})
	}
}

func TestTheReleaseBeforeCannotTakeARunPastItsControls(t *testing.T) {
	t.Parallel()
	const oldClaim = `UPDATE rundesk.runs SET state = 'running', lock_version = lock_version + 1,
		claimed_at = now(), moved_at = now(), lease_until = now() + interval '1 hour' WHERE id = ?`
	w := newWorld(t, 4, app{each: perRecord(justHit)})
	tried, limited, plain := w.submit(tryFirst("2")), w.submit(), w.submit()
	w.must(w.runs.LimitRate(t.Context(), limited, 5, ann))
	refused := func(id string) {
		t.Helper()
		if err := w.db.Exec(oldClaim, id).Error; err == nil || !strings.Contains(err.Error(), "left for a newer worker") {
			t.Errorf("its claim gave %v", err)
		}
	}
	refused(tried)
	refused(limited)
	w.exec(oldClaim, plain)
	w.refuses(w.runs.LimitRate(t.Context(), plain, 5, ann), "earlier release")

	// Its Resume knows of no trial.
	w.exec("UPDATE rundesk.runs SET state = 'pending', lock_version = lock_version + 1 WHERE id = ?", w.perform(tried))
	refused(tried)
	w.expect(w.perform(tried), models.Paused, counts{Total: 4, Succeeded: 2})
	w.must(w.runs.GoOn(t.Context(), tried, ann))
	w.exec(oldClaim, tried)
}

func TestTooManyFailuresPauseARunOnceForTheSameFailures(t *testing.T) {
	t.Parallel()
	// 2, 8 and 14 are too far apart. 30, 32 and 39 are not. Nor would 32, 39 and 40 be, but for the pause.
	failing := []int64{2, 8, 14, 30, 32, 39, 40, 51, 52, 53}
	options := []ix.Option{carryOn, ix.PauseOnFailures(3, 10)}
	for name, work := range map[string]ix.Work[item]{
		"PerRecord": perRecord(hitAndFailAt(failing...), append(options, ix.MaxChunk(1))...),
		"External": external(func(_ context.Context, _ *plainRun, it *item, _ string) error {
			if slices.Contains(failing, it.ID) {
				return ix.Failf("No good.")
			}
			return nil
		}, options...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 60, app{each: work})
			id := w.perform(w.submit())
			run := w.expect(id, models.Paused, counts{Total: 60, Succeeded: 33, Failed: 6})
			contains(t, "the reason", run.PauseReason, "at least 3 of 10 items in a row failed")
			w.must(w.runs.Resume(t.Context(), id, ann))
			w.expect(w.perform(id), models.Paused, counts{Total: 60, Succeeded: 43, Failed: 10})
			w.must(w.runs.Resume(t.Context(), id, ann))
			run = w.expect(w.perform(id), models.Completed, counts{Total: 60, Succeeded: 50, Failed: 10})
			same(t, "the reason at the end", run.PauseReason, "")
			same(t, "audited pauses", w.number("SELECT count(*) FROM rundesk.audit_log WHERE event = 'run.pause_asked' AND actor_id = '' AND detail LIKE '%by itself%'"), 2)
		})
	}
}

func TestMissingRecordsAndTheLastChunkPauseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 10, app{each: perRecord(hitAndFailAt(9, 10), carryOn, ix.PauseOnFailures(2, 5), ix.MaxChunk(1))})
	id := w.submit()
	w.exec("DELETE FROM items WHERE id IN (2, 3, 4)")
	w.expect(w.perform(id), models.Completed, counts{Total: 10, Succeeded: 5, Failed: 2, Missing: 3})
	same(t, "audited pauses", w.number("SELECT count(*) FROM rundesk.audit_log WHERE event = 'run.pause_asked'"), 0)
}

func TestAnUndoHasATrialAndPausesOnFailures(t *testing.T) {
	t.Parallel()
	options := []ix.Option{undoable, carryOn, ix.MaxChunk(1), ix.PauseOnFailures(2, 2)}
	for name, work := range map[string]ix.Work[item]{"Edit": editing(addHit, options...), "journaled": perRecord(justHit, options...)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 9, app{each: work})
			w.must(w.Migrate(t.Context()))
			undo := w.undoWith(w.perform(w.submit()), tryFirst("3"))
			w.exec("UPDATE items SET hits = 7 WHERE id IN (4, 5)")
			w.expect(w.perform(undo), models.Paused, counts{Total: 9, Succeeded: 3})
			w.must(w.runs.GoOn(t.Context(), undo, ann))
			run := w.expect(w.perform(undo), models.Paused, counts{Total: 9, Succeeded: 4, Failed: 2})
			contains(t, "the reason", run.PauseReason, "could not be put back")
			w.expectHits("111770000")
			w.must(w.runs.Resume(t.Context(), undo, ann))
			w.perform(undo)
			w.expectHits("000770000")
		})
	}
}

func (w *world) undoWith(id string, change func(*dispatch.Submission)) string {
	w.t.Helper()
	form, _ := w.retryForm(id, models.RetryUndo)
	change(&form)
	receipt, err := w.Dispatcher.Submit(w.t.Context(), form)
	w.must(err)
	return receipt.Run.ID
}

func TestTheTrialOfAnUndoStopsBeforeRecordsThatCannotBeParted(t *testing.T) {
	t.Parallel()
	// The row that each batch adds belongs to none of its items, and so binds them: 1, and then 2 to 5.
	w := newWorld(t, 5, app{each: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
		return errors.Join(hitAll(ctx, r, items), r.DB.Create(&box{ID: 100 + items[0].ID, TenantID: 1}).Error)
	}, undoable, ix.Writes[box]())})
	w.must(w.Migrate(t.Context()))
	id := w.perform(w.submit())
	// A slow machine makes smaller batches.
	last := w.number("SELECT 106 - max(id) FROM boxes")
	if last < 2 {
		t.Skip("the last batch had one item")
	}
	undo := w.undoWith(id, tryFirst(strconv.FormatInt(last-1, 10)))
	same(t, "waits to go on", runstore.AwaitsGoOn(w.expect(w.perform(undo), models.Paused, counts{Total: 5})), true)
	w.must(w.runs.GoOn(t.Context(), undo, ann))
	w.expect(w.perform(undo), models.Completed, counts{Total: 5, Succeeded: 5})
	w.expectHits(zeros(5))
}

func TestAnImportHasATrialAndARateLimit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 30, perRow(hitRow))
	id := w.perform(w.upload(sheetOf(30), tryFirst("7")))
	w.expectHits(ones(7) + zeros(23))
	w.must(w.runs.GoOn(t.Context(), id, ann))
	w.expect(w.perform(id), models.Completed, counts{Total: 30, Succeeded: 30})

	id = w.upload(sheetOf(30))
	w.must(w.runs.LimitRate(t.Context(), id, 20, ann))
	w.expectWithinRate(w.perform(id), 20)
	w.expectHits(strings.Repeat("2", 30))
}
