package jobs_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/models"
)

func inLanes(lanes int, work func(context.Context, *plainRun, *item) error, options ...ix.Option) ix.Work[item] {
	return perRecord(work, append(options, carryOn, ix.Lanes(lanes))...)
}

// beginLane waits for a lane's job, and starts the worker on it in the background.
func (w *world) beginLane(id string, number int) turn {
	w.t.Helper()
	var args []string
	await.Until(w.t, "the lane has a job", func() bool {
		w.must(w.db.Raw(`SELECT args::text FROM rundesk.river_job WHERE id = (
			SELECT job_id FROM rundesk.run_lanes WHERE run_id = ? AND number = ? AND lease_until IS NULL)`, id, number).Scan(&args).Error)
		return len(args) > 0
	})
	var job runstore.Job
	w.must(json.Unmarshal([]byte(args[0]), &job))
	return w.deliver(job)
}

// loseFirstLane is lose for one lane.
func (w *world) loseFirstLane(id string) {
	w.t.Helper()
	await.Until(w.t, "the reaper takes the lane", func() bool {
		w.exec("UPDATE rundesk.run_lanes SET lease_until = clock_timestamp() WHERE run_id = ? AND number = 0 AND lease_until IS NOT NULL", id)
		return w.reap() > 0
	})
}

// twoLanes is a run of 40 items whose first lane is held at item 1, and whose second is held at item 30, having done 2 to 29.
type twoLanes struct {
	*world
	id                    string
	firstGate, secondGate *gate
	first, second         turn
}

func startTwoLanes(t *testing.T) twoLanes {
	t.Helper()
	l := twoLanes{firstGate: newGate(t), secondGate: newGate(t)}
	l.world = newWorld(t, 40, app{each: inLanes(2, func(ctx context.Context, r *plainRun, it *item) error {
		if it.ID == 1 {
			return l.firstGate.hitAndHoldAt(1)(ctx, r, it)
		}
		return l.secondGate.hitAndHoldAt(30)(ctx, r, it)
	}, ix.MaxChunk(1))})
	l.id = l.submit()
	l.first = l.begin(l.id)
	l.firstGate.await(1)
	// The first lane took eight, and is to be left with one.
	l.exec("UPDATE rundesk.run_lanes SET until = 1 WHERE number = 0; UPDATE rundesk.runs SET position = 1")
	l.second = l.beginLane(l.id, 1)
	l.secondGate.await(1)
	return l
}

var settledByTwoLanes = "0" + ones(28) + zeros(11)

func TestLanesShareARunAmongWorkersAndEndItOnce(t *testing.T) {
	t.Parallel()
	const lanes, items = 4, 3000
	g := newGate(t)
	a := app{tune: slots(2), each: inLanes(lanes, func(ctx context.Context, r *plainRun, it *item) error {
		if err := g.pass(ctx); err != nil {
			return err
		}
		if err := hit(r.DB, it); err != nil || it.ID%500 != 0 {
			return err
		}
		return ix.Failf("Not this one.")
	})}
	w := newWorld(t, items, a)
	id := w.submit()
	w.exec("UPDATE items SET locked = TRUE WHERE id = 7; DELETE FROM items WHERE id = 8")
	w.serve()
	w.deploy(a).serve()
	g.await(lanes)
	g.open()
	w.untilEnded(id)
	w.expect(id, models.Completed, counts{Total: items, Succeeded: items - 8, Failed: 6, Unauthorized: 1, Missing: 1})
	same(t, "items hit once", w.number("SELECT count(*) FROM items WHERE hits = 1"), items-8)
	same(t, "hits", w.number("SELECT sum(hits) FROM items"), items-8)
	w.expectTimeline(id, "queued by Ann", "started", "completed")
	same(t, "final events", w.number("SELECT count(*) FROM rundesk.audit_log WHERE run_id = ? AND outcome <> ''", id), 1)
}

func TestOneWorkerAloneFinishesARunInLanes(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	w := newWorld(t, 1500, app{each: inLanes(4, justHit)})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 1500, Succeeded: 1500})
	w.expectHits(ones(1500))
}

func TestALanesChunksDoNotWaitForTheRunsRow(t *testing.T) {
	t.Parallel()
	l := startTwoLanes(t)
	holder := l.db.Begin()
	defer holder.Rollback()
	l.must(holder.Exec("SELECT FROM rundesk.runs FOR NO KEY UPDATE").Error)
	l.firstGate.open()
	await.Until(t, "the first lane has committed", func() bool { return strings.HasPrefix(l.hits(), "1") })
}

func TestALostLaneIsTakenUpWhileTheOthersGoOn(t *testing.T) {
	t.Parallel()
	l := startTwoLanes(t)
	l.loseFirstLane(l.id)
	l.first.wait()
	l.expect(l.id, models.Running, counts{Total: 40, Succeeded: 28})
	l.firstGate.open()
	l.beginLane(l.id, 0).wait()
	same(t, "state", l.get(l.id).State, models.Running)
	l.secondGate.open()
	l.second.wait()
	same(t, "attempts", l.expect(l.id, models.Completed, counts{Total: 40, Succeeded: 40}).Attempts, 1)
	l.expectHits(ones(40))
	l.expectTimeline(l.id, "queued by Ann", "started", "worker_lost", "completed")
}

func TestALaneTakesOverWhatALostOneLeftIfNoWorkerComes(t *testing.T) {
	t.Parallel()
	l := startTwoLanes(t)
	l.loseFirstLane(l.id)
	l.first.wait()
	l.firstGate.open()
	l.secondGate.open()
	l.second.wait()
	l.expect(l.id, models.Completed, counts{Total: 40, Succeeded: 40})
	l.expectHits(ones(40))
}

// The worker's connection lives on, so only the fence can stop it.
func TestAChunkOfALaneThatHasPassedDoesNotCommit(t *testing.T) {
	t.Parallel()
	for name, void := range map[string]string{
		"the lane": "UPDATE rundesk.run_lanes SET lock_version = lock_version + 1",
		// As the release before would, which knows nothing of lanes.
		"the run": "UPDATE rundesk.runs SET lock_version = lock_version + 1, state = 'pending', lease_until = NULL",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := startTwoLanes(t)
			l.exec(void)
			l.firstGate.open()
			l.secondGate.open()
			l.first.wait()
			l.second.wait()
			l.expectHits(settledByTwoLanes)
		})
	}
}

func TestATargetThatKillsEveryWorkerFailsARunInLanes(t *testing.T) {
	t.Parallel()
	l := startTwoLanes(t)
	for range maxAttempts - 1 {
		l.loseFirstLane(l.id)
		l.beginLane(l.id, 0)
		l.firstGate.await(1)
	}
	l.loseFirstLane(l.id)
	l.second.wait()
	contains(t, "the error", l.expect(l.id, models.Failed, counts{Total: 40, Succeeded: 28}).Error, "given up after 3 attempts")
}

func TestACancelledRunInLanesIsRetriedForJustWhatItLeft(t *testing.T) {
	t.Parallel()
	l := startTwoLanes(t)
	l.must(l.runs.Cancel(t.Context(), l.id, runstore.Actor{Name: "Ann"}))
	l.first.wait()
	l.second.wait()
	l.expect(l.id, models.Cancelled, counts{Total: 40, Succeeded: 28})
	l.expectHits(settledByTwoLanes)
	for key, want := range map[string]int{"1": 0, "2": 1, "29": 1, "30": 0, "40": 0} {
		history, err := runstore.RecordHistory(l.db, []*gorm.DB{l.db.Where("TRUE")}, key, true, 10)
		l.must(err)
		same(t, "runs in the history of item "+key, len(history), want)
	}
	l.firstGate.open()
	l.secondGate.open()
	l.expect(l.perform(l.retry(l.id, models.RetryUnfinished)), models.Completed, counts{Total: 12, Succeeded: 12})
	l.expectHits(ones(40))
}

func TestARunInLanesIsPausedByItsLastLaneAndGoesOn(t *testing.T) {
	t.Parallel()
	l := startTwoLanes(t)
	ann := runstore.Actor{Name: "Ann"}
	l.must(l.runs.Pause(t.Context(), l.id, ann))
	l.firstGate.open()
	l.first.wait()
	same(t, "state with one lane at work", l.get(l.id).State, models.Running)
	l.secondGate.open()
	l.second.wait()
	l.expect(l.id, models.Paused, counts{Total: 40, Succeeded: 30})
	l.must(l.runs.Resume(t.Context(), l.id, ann))
	l.expect(l.perform(l.id), models.Completed, counts{Total: 40, Succeeded: 40})
	l.expectHits(ones(40))
}

func TestALaneWhoseJobWasDroppedGetsAnother(t *testing.T) {
	t.Parallel()
	l := startTwoLanes(t)
	l.first.shutDown()
	l.exec("DELETE FROM rundesk.river_job WHERE id = (SELECT job_id FROM rundesk.run_lanes WHERE number = 0)")
	l.reap()
	l.beginLane(l.id, 0)
	l.firstGate.await(1)
}

// The second lane writes the box before the first does, so going back by position would find it edited.
func TestARunInLanesIsUndoneInTheOrderOfItsCommits(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 20, app{each: inLanes(2, func(ctx context.Context, r *plainRun, it *item) error {
		if err := g.hitAndHoldAt(1)(ctx, r, it); err != nil {
			return err
		}
		return r.DB.Exec("UPDATE boxes SET tenant_id = ? WHERE id = 2", 100+it.ID).Error
	}, ix.MaxChunk(1), ix.Undoable(time.Hour), ix.Writes[box]())})
	w.must(w.Migrate(t.Context()))
	id := w.submit()
	first := w.begin(id)
	g.await(1)
	w.beginLane(id, 1).wait()
	g.open()
	first.wait()
	same(t, "changed", w.expect(id, models.Completed, counts{Total: 20, Succeeded: 20}).Changed, 20)
	written, _, err := runstore.JournalCounts(w.db, id)
	w.must(err)
	same(t, "items and boxes changed", []int64{written[0].Changed, written[1].Changed}, []int64{20, 1})

	w.expect(w.perform(w.retry(id, models.RetryUndo)), models.Completed, counts{Total: 20, Succeeded: 20})
	w.expectHits(zeros(20))
	same(t, "the box", w.number("SELECT tenant_id FROM boxes WHERE id = 2"), 1)
}

func TestLanesMakeWayForASmallRun(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 2000, app{tune: slots(2), each: inLanes(4, func(ctx context.Context, r *plainRun, it *item) error {
		if it.TenantID == 1 && it.ID <= 16 {
			_ = g.pass(ctx)
		}
		// Slow enough that the large run cannot have ended.
		return r.DB.Exec("SELECT pg_sleep(CASE WHEN ? = 1 THEN 0.1 ELSE 0 END)", it.TenantID).Error
	})})
	w.addItems(2, 3)
	large := w.submit()
	w.serve()
	g.await(2)
	g.open()
	w.untilEnded(w.submit(asBob))
	same(t, "the large run is active", w.get(large).Active(), true)
}

func TestLanesNeedTheFailurePolicyContinue(t *testing.T) {
	t.Parallel()
	_, err := rundesk.New(t.Context(), rundesk.Config{Portals: []ix.Portal{app{each: perRecord(justHit, ix.Lanes(2))}.portal()}})
	if err == nil || !strings.Contains(err.Error(), "needs OnFailure(Continue)") {
		t.Errorf("New gave %v", err)
	}
}

func TestARunIsTakenUpBeforeItsLeaseEndsOnceItsWorkersConnectionHasClosed(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	call := func(context.Context, *plainRun, *item, string) error { return nil }
	for name, c := range map[string]struct {
		work    ix.Work[item]
		renewal string
		taken   int
	}{
		"closed":                        {perRecord(justHit), "renewed_by = -renewed_by", 1},
		"closed, in lanes":              {inLanes(2, justHit), "renewed_by = -renewed_by", 1},
		"still open":                    {perRecord(justHit), "renewed_by = renewed_by", 0},
		"closed, with outside calls":    {external(call), "renewed_by = -renewed_by", 0},
		"renewed by the release before": {perRecord(justHit), "renewed_by = -renewed_by, renewed_at = now() - interval '1 hour'", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 3, app{each: c.work})
			id := w.submit()
			claim, err := w.runs.Claim(t.Context(), w.get(id), runstore.ClaimLimits{Lease: time.Hour, StallAfter: time.Hour, MaxTimeout: time.Hour})
			if claim == nil {
				t.Fatal(err)
			}
			w.exec("UPDATE rundesk.runs SET claimed_at = now() - interval '1 minute', renewed_at = now() - interval '3 seconds'")
			w.exec("UPDATE rundesk.run_lanes SET renewed_at = now() - interval '3 seconds'")
			w.exec("UPDATE rundesk.runs SET " + c.renewal + "; UPDATE rundesk.run_lanes SET " + c.renewal)
			await.Until(t, "the database has been up for a while", func() bool {
				return w.number("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_start < now() - interval '2 seconds'") > 0
			})
			same(t, "runs taken up", w.reap(), c.taken)
		})
	}
}

func TestTheLanesOfOneDeadProcessCostOneAttempt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 10, app{each: inLanes(3, justHit)})
	id := w.submit()
	claim, err := w.runs.Claim(t.Context(), w.get(id), runstore.ClaimLimits{Lease: time.Hour, StallAfter: time.Hour, MaxTimeout: time.Hour})
	w.must(err)
	w.must(claim.OpenLanes(t.Context(), 3))
	// Their connections have closed, and the lease of one has run out a moment before the others'.
	w.exec("UPDATE rundesk.run_lanes SET lease_until = now() + number * interval '1 hour', renewed_at = now() - interval '1 second', renewed_by = -1, moved_at = now()")
	same(t, "runs taken up", w.reap(), 1)
	same(t, "attempts", w.expect(id, models.Pending, counts{Total: 10}).Attempts, 1)
}

// cutConnection stands for a connection of the first lane's whose backend has outlived it, holding an item's lock.
func (l twoLanes) cutConnection(item int) {
	l.t.Helper()
	var keys []int64
	// The lane's own key, and the run's.
	l.must(l.db.Raw(`SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory'
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND mode = 'ShareLock' LIMIT 1`).Scan(&keys).Error)
	l.first.shutDown()
	cut := l.db.Begin()
	l.t.Cleanup(func() { cut.Rollback() })
	l.must(cut.Exec("SELECT pg_advisory_xact_lock(?::bigint # 1), pg_advisory_xact_lock_shared(?) FROM items WHERE id = ? FOR UPDATE", keys[0], keys[0], item).Error)
}

func TestALaneThatTakesOverARangeEndsTheBackendThatStillHoldsIt(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	l := startTwoLanes(t)
	l.cutConnection(1)
	l.firstGate.open()
	l.secondGate.open()
	l.second.wait()
	l.expect(l.id, models.Completed, counts{Total: 40, Succeeded: 40})
}

func TestCancellingARunInLanesEndsTheBackendsThatItsLanesLeft(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	l := startTwoLanes(t)
	l.cutConnection(1)
	l.must(l.runs.Cancel(t.Context(), l.id, runstore.Actor{Name: "Ann"}))
	l.second.wait()
	same(t, "free items", l.number("SELECT count(*) FROM (SELECT FROM items WHERE id = 1 FOR UPDATE SKIP LOCKED) AS free"), 1)
}
