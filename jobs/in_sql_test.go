package jobs_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/models"
)

type sqlWork = func(context.Context, *plainRun, *gorm.DB) error

func notLocked(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("NOT locked") }

func inSQL(work sqlWork, options ...ix.Option) app {
	return app{each: ix.Async(ix.InSQL[item]("items.sql", work, options...)), whenSQL: notLocked}
}

func hitHeld(_ context.Context, _ *plainRun, items *gorm.DB) error {
	return items.Update("hits", gorm.Expr("hits + 1")).Error
}

func TestWorkInSQLAsksTheScopeAndTheRuleAtTheMomentOfWork(t *testing.T) {
	t.Parallel()
	const items = 12_000
	var largest int64
	w := newWorld(t, items, inSQL(func(ctx context.Context, r *plainRun, held *gorm.DB) error {
		var count int64
		if err := held.Count(&count).Error; err != nil {
			return err
		}
		largest = max(largest, count)
		return hitHeld(ctx, r, held)
	}, carryOn))
	id := w.submit()
	w.exec("UPDATE items SET locked = TRUE WHERE id = 100; UPDATE items SET tenant_id = 2 WHERE id = 200; UPDATE items SET deleted_at = now() WHERE id = 11000")
	w.addItems(1, 1)
	w.expect(w.perform(id), models.Completed, counts{Total: items, Succeeded: items - 3, Unauthorized: 1, Missing: 2})
	w.expectFailures(id, "100 unauthorized", "200 missing", "11000 missing")
	same(t, "reason", w.failures(id)[0].Reason, "The item is locked.")
	w.expectHits(ones(99) + "0" + ones(99) + "0" + ones(10_799) + "0" + ones(1000) + "0")
	if largest < 2 || largest > 5000 {
		t.Errorf("the largest chunk had %d records", largest)
	}

	w.exec("UPDATE items SET locked = FALSE")
	w.expect(w.perform(w.retry(id, models.RetryUnfinished)), models.Completed, counts{Total: 1, Succeeded: 1})
	same(t, "hits after the retry", w.number("SELECT hits FROM items WHERE id = 100"), 1)
}

func TestThePrecheckOfWorkInSQLLoadsNoPermittedRecord(t *testing.T) {
	t.Parallel()
	for _, policy := range []ix.FailurePolicy{ix.Halt, ix.Transactional} {
		w := newWorld(t, 7000, inSQL(hitHeld, ix.OnFailure(policy)))
		id := w.submit()
		w.exec("UPDATE items SET locked = TRUE WHERE id = 5000; UPDATE items SET tenant_id = 2 WHERE id = 7000")
		w.expect(w.perform(id), models.Failed, counts{Total: 7000, Unauthorized: 1, Missing: 1})
		w.expectHits(zeros(7000))

		w.exec("UPDATE items SET locked = FALSE, tenant_id = 1")
		statements, id := pgtest.Watch(t, w.Pools.Work.DB), w.submit()
		sent := statements.During(func() { w.perform(id) })
		w.expect(id, models.Completed, counts{Total: 7000, Succeeded: 7000})
		w.expectHits(ones(7000))
		same(t, "statements that read a record", having(sent, `"items"."hits"`), 0)
	}
}

func TestWorkInSQLSeesWhatCommittedWhileItWaitedForALock(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 50, inSQL(hitHeld, carryOn))
	id, tx := w.submit(), w.db.Begin()
	defer tx.Rollback()
	w.must(tx.Exec("UPDATE items SET locked = TRUE WHERE id = 30").Error)
	turn := w.begin(id)
	w.untilBlocked()
	w.must(tx.Commit().Error)
	turn.wait()
	w.expect(id, models.Completed, counts{Total: 50, Succeeded: 49, Unauthorized: 1})
	w.expectHits(ones(29) + "0" + ones(20))
}

func TestWorkInSQLPausesAndGoesOn(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 300, inSQL(func(ctx context.Context, r *plainRun, items *gorm.DB) error {
		if err := hitHeld(ctx, r, items); err != nil {
			return err
		}
		return g.pass(ctx)
	}))
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Ann"}))
	g.open()
	turn.wait()
	w.expect(id, models.Paused, counts{Total: 300, Succeeded: 1})
	w.expectHits("1" + zeros(299))
	w.must(w.runs.Resume(t.Context(), id, runstore.Actor{Name: "Ann"}))
	w.expect(w.perform(id), models.Completed, counts{Total: 300, Succeeded: 300})
	w.expectHits(ones(300))
}

// failIf fails an item by name if there is a reason, and reports whether there is.
func failIf(r *plainRun, it *item, reason error) bool {
	if reason != nil {
		ix.FailRecord(r, it, reason)
	}
	return reason != nil
}

// failThenHit is work that names the items that meet a condition, and hits the rest.
func failThenHit(condition string, args ...any) sqlWork {
	return func(ctx context.Context, r *plainRun, items *gorm.DB) error {
		var failing []*item
		if err := items.Where(condition, args...).Find(&failing).Error; err != nil {
			return err
		}
		for _, it := range failing {
			ix.FailRecord(r, it, ix.Failf("No good."))
		}
		return hitHeld(ctx, r, items)
	}
}

func TestAFailureByNameCostsNoSecondCall(t *testing.T) {
	t.Parallel()
	var calls tally
	batch := app{each: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
		return hitAll(ctx, r, slices.DeleteFunc(items, func(it *item) bool {
			calls.add(it.ID)
			return it.ID%2 == 0 && failIf(r, it, ix.Failf("No good."))
		}))
	}, carryOn)}
	sql := inSQL(func(ctx context.Context, r *plainRun, items *gorm.DB) error {
		var ids []int64
		if err := items.Pluck("id", &ids).Error; err != nil {
			return err
		}
		for _, id := range ids {
			calls.add(id)
		}
		return failThenHit("id % 2 = 0")(ctx, r, items)
	}, carryOn)
	for _, a := range []app{batch, sql} {
		calls.calls = nil
		w := newWorld(t, 600, a)
		id := w.perform(w.submit())
		w.expect(id, models.Completed, counts{Total: 600, Succeeded: 300, Failed: 300})
		w.expectHits(strings.Repeat("10", 300))
		same(t, "reason", w.failures(id)[299].Reason, "No good.")
		same(t, "calls", calls.upTo(600), ones(600))
	}
}

func TestWhatWasWrittenElsewhereBeforeAFailureByNameIsNotKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 40, app{each: perBatch(func(_ context.Context, r *plainRun, items []*item) error {
		for _, it := range items {
			if err := r.DB.Create(&box{ID: 100 + it.ID}).Error; err != nil {
				return err
			}
			if it.ID%10 == 0 {
				ix.FailRecord(r, it, ix.Failf("No good."))
			}
		}
		return nil
	}, carryOn)})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 40, Succeeded: 36, Failed: 4})
	same(t, "boxes", w.number("SELECT count(*) FROM boxes WHERE id > 100"), 36)
	same(t, "boxes of failed items", w.number("SELECT count(*) FROM boxes WHERE id % 10 = 0"), 0)
}

func TestAMisuseOfFailRecordFailsTheCallAndIsLogged(t *testing.T) {
	t.Parallel()
	misuse := func(fail func(*plainRun, *item)) app {
		return app{each: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
			fail(r, items[0])
			return hitAll(ctx, r, items)
		})}
	}
	no := ix.Failf("No good.")
	for logged, a := range map[string]app{
		"it needs a reason":                        misuse(func(r *plainRun, it *item) { ix.FailRecord(r, it, nil) }),
		"not among those that the work was":        misuse(func(r *plainRun, _ *item) { ix.FailRecord(r, &item{ID: 99}, no) }),
		"it takes a record of type jobs_test.item": misuse(func(r *plainRun, it *item) { ix.FailRecord(r, &box{ID: it.ID}, no) }),
		"other work returns its error": {each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
			ix.FailRecord(r, it, no)
			return hit(r.DB, it)
		})},
	} {
		w := newWorld(t, 3, a)
		w.expect(w.perform(w.submit()), models.Failed, counts{Total: 3, Failed: 1})
		w.expectHits("000")
		contains(t, "the log", w.log.String(), logged)
	}
}

func TestAFailureByNameKeepsNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 20, app{each: ix.Async(ix.PerBatch("items.batch", func(ctx context.Context, r *ix.Run[unlocking], items []*item) error {
		for _, it := range items {
			ix.FailRecord(r, it, blab(ctx, r, 1+it.ID%2))
		}
		return nil
	}, carryOn))})
	id := w.perform(w.submit(typed("key", secret)))
	w.expect(id, models.Completed, counts{Total: 20, Failed: 20})
	contains(t, "the reason", w.failures(id)[1].Reason, "was refused")
	w.expectNoSecret()
}

func TestWorkInSQLWithFailuresByNameIsDoneOnceInLanes(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	w := newWorld(t, 5000, inSQL(failThenHit("id % 100 = 0"), carryOn, ix.Lanes(3), ix.MaxChunk(300), undoable))
	w.must(w.Migrate(t.Context()))
	id := w.submit()
	w.exec("UPDATE items SET locked = TRUE WHERE id = 4901")
	w.serve()
	w.untilEnded(id)
	run := w.expect(id, models.Completed, counts{Total: 5000, Succeeded: 4949, Failed: 50, Unauthorized: 1})
	w.expectHits(strings.Repeat(ones(99)+"0", 49) + "0" + ones(98) + "0")
	same(t, "changed", run.Changed, 4949)
	w.untilEnded(w.retry(id, models.RetryUndo))
	w.expectHits(zeros(5000))
}
