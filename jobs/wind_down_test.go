package jobs_test

import (
	"context"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

func TestRunThatWaitsForAnothersLocksCanStillPause(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: perRecord(justHit, ix.MaxChunk(1), carryOn)})
	holder := w.Pools.Pages.Begin()
	defer holder.Rollback()
	w.must(holder.Exec("SELECT FROM items WHERE id = 2 FOR UPDATE").Error)
	id := w.submit()
	turn := w.begin(id)
	w.untilBlocked()
	w.must(w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Bob"}))
	turn.wait()
	w.expect(id, models.Paused, counts{Total: 3, Succeeded: 1})

	holder.Rollback()
	w.must(w.runs.Resume(t.Context(), id, runstore.Actor{Name: "Bob"}))
	w.expect(w.perform(id), models.Completed, counts{Total: 3, Succeeded: 3})
	w.expectHits("111")
}

func TestFailureAfterWritingIsRecordedBeforeTheRunGivesWay(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 3, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		if err := g.hitAndHoldAt(1)(ctx, r, it); err != nil {
			return err
		}
		return ix.Failf("No.")
	}, ix.MaxChunk(1), carryOn)})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Bob"}))
	w.untilRenewed(id)
	g.open()
	turn.wait()
	w.expect(id, models.Paused, counts{Total: 3, Failed: 1})
	w.expectHits("000")
}
