package jobs_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

// ageJobs has the jobs that let others go first seem to have waited for a minute.
func (w *world) ageJobs() {
	w.t.Helper()
	w.exec("UPDATE rundesk.river_job SET scheduled_at = scheduled_at - interval '1 minute' WHERE state = 'available' AND priority > 1")
}

func TestARunThatHasYieldedIsNotStarvedByAnEndlessStreamOfNewOnes(t *testing.T) {
	t.Parallel()
	const many = 3000
	var hurry atomic.Bool
	letOneEnd := make(chan struct{})
	w := newWorld(t, many, app{tune: slots(1), each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		switch {
		case it.TenantID == 2:
			select {
			case <-letOneEnd:
			case <-ctx.Done():
			}
			return nil
		case hurry.Load():
			return nil
		}
		return r.DB.Exec("SELECT pg_sleep(0.1)").Error
	})})
	w.addItems(2, 1)
	w.serve()
	long := w.submit()
	w.until(long, "has begun", running)
	w.until(w.submit(asBob), "has the slot", running)

	hurry.Store(true)
	await.Until(t, "the long run has ended", func() bool {
		// A new run ends only while others wait, so the queue is never without one.
		for w.number("SELECT count(*) FROM rundesk.runs WHERE state = 'pending' AND id <> ?", long) < 3 {
			w.submit(asBob)
		}
		w.ageJobs()
		select {
		case letOneEnd <- struct{}{}:
		default:
		}
		return !w.get(long).Active()
	})
	w.expect(long, models.Completed, counts{Total: many, Succeeded: many})
	close(letOneEnd)
}

func TestOnlyOneOvertakenRunOfAQueueIsMovedUpAtATime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1001, app{each: perRecord(justHit)})
	oldest := w.submit()
	w.submit()
	const first = "SELECT count(*) FROM rundesk.river_job WHERE priority = 1"
	w.must(w.Worker.Reap(t.Context()))
	same(t, "moved up at once", w.number(first), 0)
	w.ageJobs()
	for range 2 {
		w.must(w.Worker.Reap(t.Context()))
	}
	same(t, "moved up after a wait", w.number(first), 1)
	same(t, "the oldest is moved up", w.number(first+" AND args->>'run_id' = ?", oldest), 1)
}
