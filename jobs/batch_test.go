package jobs_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/models"
)

func perBatch(work func(context.Context, *plainRun, []*item) error, options ...ix.Option) ix.Work[item] {
	return ix.Async(ix.PerBatch("items.batch", work, options...))
}

func hitAll(_ context.Context, r *plainRun, items []*item) error {
	ids := make([]int64, len(items))
	for i, it := range items {
		ids[i] = it.ID
	}
	return r.DB.Exec("UPDATE items SET hits = hits + 1 WHERE id IN ?", ids).Error
}

func editing(work func(*item) error, options ...ix.Option) ix.Work[item] {
	return ix.Async(ix.Edit("items.edit", func(_ context.Context, _ *ix.EditRun[ix.NoInput], it *item) error { return work(it) }, options...))
}

func addHit(it *item) error { it.Hits++; return nil }

func TestBatchesAreLargeInKeyOrderAndHoldOnlyPermittedRecords(t *testing.T) {
	t.Parallel()
	var handed []int64
	largest := 0
	w := newWorld(t, 600, app{each: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
		for _, it := range items {
			handed = append(handed, it.ID)
		}
		largest = max(largest, len(items))
		return hitAll(ctx, r, items)
	}, carryOn, ix.MaxChunk(50))})
	id := w.submit()
	w.exec("UPDATE items SET locked = id = 100, tenant_id = CASE id WHEN 200 THEN 2 ELSE 1 END")
	w.expect(w.perform(id), models.Completed, counts{Total: 600, Succeeded: 598, Unauthorized: 1, Missing: 1})
	w.expectHits(ones(99) + "0" + ones(99) + "0" + ones(400))
	if len(handed) != 598 || !slices.IsSorted(handed) || largest < 2 || largest > 50 {
		t.Errorf("the work was handed %d records, sorted %t, in batches of up to %d", len(handed), slices.IsSorted(handed), largest)
	}
}

// The same records fail in several ways, and every kind must end as PerRecord does.
func TestBatchedKindsEndAsPerRecordWould(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	const items = 150
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 7))
		var failing []int64
		for range []int{1, 3, 12, 70}[seed] {
			failing = append(failing, 20+random.Int64N(items-19))
		}
		refuse := func(it *item) error {
			if slices.Contains(failing, it.ID) {
				return ix.Failf("No good.")
			}
			return nil
		}
		forbid := fmt.Sprintf("hits = 0 OR id <> ALL(string_to_array('%s', ' ')::bigint[])", trimBrackets(fmt.Sprint(failing)))
		check := "ALTER TABLE items ADD CHECK (" + forbid + ")"
		deferred := `CREATE FUNCTION forbid() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
				IF NOT (SELECT ` + forbid + ` FROM items WHERE id = NEW.id) THEN RAISE check_violation; END IF; RETURN NULL; END $$;
			CREATE CONSTRAINT TRIGGER forbid AFTER UPDATE ON items INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION forbid()`
		for _, policy := range []ix.FailurePolicy{ix.Halt, ix.Continue, ix.Transactional} {
			t.Run(fmt.Sprint(policy, " ", seed), func(t *testing.T) {
				t.Parallel()
				option := ix.OnFailure(policy)
				w := newWorld(t, items, app{each: perRecord(hitAndFailAt(failing...), option)})
				model := w.get(w.perform(w.submit()))
				hits := w.hits()
				for name, way := range map[string]struct {
					work ix.Work[item]
					rule string
				}{
					"a batch that returns an error": {work: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
						err := hitAll(ctx, r, items)
						for _, it := range items {
							if refusal := refuse(it); refusal != nil {
								return refusal
							}
						}
						return err
					}, option)},
					"a batch against a check":         {perBatch(hitAll, option), check},
					"a batch against a deferred rule": {perBatch(hitAll, option), deferred},
					"a batch that names its failures": {work: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
						return hitAll(ctx, r, slices.DeleteFunc(items, func(it *item) bool { return failIf(r, it, refuse(it)) }))
					}, option)},
					"a batch that names them, and writes to them": {work: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
						for _, it := range items {
							failIf(r, it, refuse(it))
						}
						return hitAll(ctx, r, items)
					}, option)},
					"a batch that names them after writing": {work: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
						err := hitAll(ctx, r, items)
						for _, it := range items {
							failIf(r, it, refuse(it))
						}
						return err
					}, option)},
					"SQL that names its failures":     {work: inSQL(failThenHit("id IN ?", failing), option).each},
					"SQL against a check":             {inSQL(hitHeld, option).each, check},
					"SQL against a deferred rule":     {inSQL(hitHeld, option).each, deferred},
					"an edit that returns an error":   {work: editing(func(it *item) error { it.Hits++; return refuse(it) }, option)},
					"an edit against a check":         {editing(addHit, option), check},
					"an edit against a deferred rule": {editing(addHit, option), deferred},
				} {
					w.exec("ALTER TABLE items DROP CONSTRAINT IF EXISTS items_check; DROP FUNCTION IF EXISTS forbid CASCADE")
					if w.exec("UPDATE items SET hits = 0"); way.rule != "" {
						w.exec(way.rule)
					}
					other := w.deploy(app{each: way.work, whenSQL: notLocked})
					run := other.get(other.perform(other.submit()))
					same(t, name+": state", run.State, model.State)
					same(t, name+": counts", run.Counts, model.Counts)
					same(t, name+": failures", w.failedKeys(run.ID), w.failedKeys(model.ID))
					same(t, name+": effects", w.hits(), hits)
					w.must(other.Close())
				}
			})
		}
	}
}

func trimBrackets(list string) string { return list[1 : len(list)-1] }

func TestBatchThatFailsOnlyForItsSizeStillCompletes(t *testing.T) {
	t.Parallel()
	for _, policy := range []ix.FailurePolicy{ix.Halt, ix.Transactional} {
		w := newWorld(t, 200, app{each: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
			if err := hitAll(ctx, r, items); err != nil || len(items) <= 3 {
				return err
			}
			panic("too many")
		}, ix.OnFailure(policy))})
		w.expect(w.perform(w.submit()), models.Completed, counts{Total: 200, Succeeded: 200})
		w.expectHits(ones(200))
	}
}

func TestOneFailureInALargeRunIsFoundByHalving(t *testing.T) {
	t.Parallel()
	var failedCalls atomic.Int64
	w := newWorld(t, 3000, app{each: perBatch(func(ctx context.Context, r *plainRun, items []*item) error {
		if slices.ContainsFunc(items, func(it *item) bool { return it.ID == 2345 }) {
			failedCalls.Add(1)
			return ix.Failf("No good.")
		}
		return hitAll(ctx, r, items)
	}, carryOn)})
	id := w.perform(w.submit())
	w.expect(id, models.Completed, counts{Total: 3000, Succeeded: 2999, Failed: 1})
	w.expectFailures(id, "2345 failed")
	same(t, "reason", w.failures(id)[0].Reason, "No good.")
	// 1,000 halves to 8 in seven steps.
	if calls := failedCalls.Load(); calls > 9 {
		t.Errorf("the failing record was in %d calls", calls)
	}
}

func TestBatchesGrowThoughEveryCallIsSlow(t *testing.T) {
	t.Parallel()
	const items = 200
	var calls atomic.Int64
	w := newWorld(t, items, app{each: ix.Async(ix.PerBatch("items.batch", func(_ context.Context, r *plainRun, _ []*item) error {
		calls.Add(1)
		return r.DB.Exec("SELECT pg_sleep(0.25)").Error
	}))})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: items, Succeeded: items})
	if calls.Load() > items/4 {
		t.Errorf("%d items took %d calls", items, calls.Load())
	}
}
