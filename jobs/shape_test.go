package jobs_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/models"
)

func having(statements []string, part string) int {
	return len(slices.DeleteFunc(slices.Clone(statements), func(s string) bool { return !strings.Contains(s, part) }))
}

func TestAChunkTakesAFixedFewStatementsOfRundesksOwn(t *testing.T) {
	t.Parallel()
	for name, work := range map[string]ix.Work[item]{
		"PerRecord": perRecord(justHit), "PerBatch": perBatch(hitAll), "Edit": editing(addHit, undoable),
	} {
		w := newWorld(t, 1500, app{each: work})
		statements, id := pgtest.Watch(t, w.Pools.Work.DB), w.submit()
		sent := statements.During(func() { w.perform(id) })
		w.expectHits(ones(1500))
		const aChunk, aRun = 11, 25
		own, chunks := len(sent)-having(sent, "UPDATE items"), having(sent, "SET position")
		if chunks == 0 || own > chunks*aChunk+aRun || having(sent, "SAVEPOINT") > 0 {
			t.Errorf("%s: %d statements in %d chunks, with %d savepoints", name, own, chunks, having(sent, "SAVEPOINT"))
		}
	}
}

func TestDenseFailuresAreNotPaidForWithRollbacks(t *testing.T) {
	t.Parallel()
	var calls tally
	w := newWorld(t, 900, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
		calls.add(it.ID)
		// From the copy that it was handed, and to its neighbour, so that a stale copy would lose a hit.
		err := r.DB.Exec("UPDATE items SET hits = CASE id WHEN ? THEN ? ELSE hits + 1 END WHERE id IN (?, ?)", it.ID, it.Hits+1, it.ID, it.ID+1).Error
		switch {
		case it.ID > 600 || it.ID%3 > 0:
			return err
		case it.ID%2 == 0:
			return r.DB.Exec("SELECT 1 / 0").Error
		}
		return ix.Failf("No good.")
	}, carryOn)})
	statements, id := pgtest.Watch(t, w.Pools.Work.DB), w.submit()
	sent := statements.During(func() { w.perform(id) })
	w.expect(id, models.Completed, counts{Total: 900, Succeeded: 700, Failed: 200})
	w.expectHits(strings.Repeat("121", 200) + "1" + strings.Repeat("2", 299))
	same(t, "calls once the failures are known to be dense", calls.upTo(600)[30:], ones(570))

	kept := 0
	for _, statement := range sent {
		if kept += strings.Count(statement, "SAVEPOINT"); strings.Contains(statement, "pg_try_advisory_xact_lock") {
			kept = 0
		}
		if kept >= 64 {
			t.Fatal("a transaction has 64 savepoints")
		}
	}
	if last := sent[len(sent)-100:]; having(last, "SAVEPOINT") > 0 {
		t.Error("savepoints are still set long after the last failure")
	}
}
