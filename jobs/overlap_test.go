package jobs_test

import (
	"context"
	"strings"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

func TestWriteToALaterTargetOfTheSameChunkIsNotLost(t *testing.T) {
	t.Parallel()
	for _, policy := range []ix.FailurePolicy{ix.Continue, ix.Transactional} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			// Each adds one to itself, from the copy that it was handed, and one to the next.
			w := newWorld(t, 30, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
				if err := r.DB.Exec("UPDATE items SET hits = ? WHERE id = ?", it.Hits+1, it.ID).Error; err != nil {
					return err
				}
				return hit(r.DB, &item{ID: it.ID + 1})
			}, ix.OnFailure(policy))})
			w.expect(w.perform(w.submit()), models.Completed, counts{Total: 30, Succeeded: 30})
			w.expectHits("1" + strings.Repeat("2", 29))
		})
	}
}

func TestWorkThatKeepsToItsOwnRecordIsCalledOnce(t *testing.T) {
	t.Parallel()
	var calls tally
	w := newWorld(t, 30, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		if calls.add(it.ID); it.ID%3 == 0 {
			return nil
		}
		return justHit(ctx, r, it)
	})})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 30, Succeeded: 30})
	same(t, "calls", calls.upTo(30), ones(30))
}
