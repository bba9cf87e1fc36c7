package jobs_test

import (
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

const day = 24 * time.Hour

func (w *world) age(days int, ids ...string) {
	w.t.Helper()
	w.exec("UPDATE rundesk.runs SET finished_at = now() - ? * interval '1 day' WHERE id IN ?", days, ids)
}

func (w *world) expireAndExpect(keep time.Duration, left ...string) {
	w.t.Helper()
	w.must(w.runs.ExpireRuns(w.t.Context(), keep))
	w.must(w.runs.SweepSelections(w.t.Context()))
	var ids []string
	w.must(w.db.Raw("SELECT id FROM rundesk.runs ORDER BY created_at").Scan(&ids).Error)
	same(w.t, "runs left", append([]string{}, ids...), append([]string{}, left...))
	same(w.t, "selections left", w.number("SELECT count(DISTINCT selection_id) FROM rundesk.selection_packs"), int64(len(left)))
}

func TestOldRunsGoWithAllThatTheyHold(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 6000, app{each: editing(func(*item) error { return ix.Failf("No good.") }, carryOn)})
	old, recent := w.perform(w.submit()), w.perform(w.submit())
	waiting := w.submit()
	w.age(31, old)
	w.age(29, recent)
	w.exec("UPDATE rundesk.runs SET created_at = created_at - interval '1 year'")
	audited := w.number("SELECT count(*) FROM rundesk.audit_log")

	w.expireAndExpect(30*day, recent, waiting)
	same(t, "failures left", w.number("SELECT count(*) FROM rundesk.run_failures"), 6000)
	same(t, "audit entries", w.number("SELECT count(*) FROM rundesk.audit_log"), audited)
}

func TestRunStaysWhileItCanBeUndoneAndItsUndoStaysWithIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: editing(addHit, ix.Undoable(10*day))})
	id := w.perform(w.submit())
	w.age(9, id)
	w.expireAndExpect(day, id)

	undo := w.undo(id)
	w.age(11, id)
	w.expireAndExpect(day, id, undo)
	w.expect(w.perform(undo), models.Completed, counts{Total: 3, Succeeded: 3})
	w.expireAndExpect(day, id, undo)

	w.age(9, id, undo)
	w.expireAndExpect(day, id, undo)
	w.age(11, id)
	w.expireAndExpect(day)
	same(t, "changes left", w.number("SELECT count(*) FROM rundesk.run_changes"), 0)
}

func TestWorkerExpiresRunsAndTheAuditLogEachInItsOwnTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, app{each: perRecord(justHit)})
	first, second := w.perform(w.submit()), w.perform(w.submit())
	w.age(91, first, second)
	w.exec(`ALTER TABLE rundesk.audit_log DISABLE TRIGGER append_only`)
	w.exec("UPDATE rundesk.audit_log SET at = now() - CASE run_id WHEN ? THEN interval '8 years' ELSE interval '6 years' END", first)
	w.exec(`ALTER TABLE rundesk.audit_log ENABLE TRIGGER append_only`)
	w.serve()
	await.Until(t, "the first run's entries are gone", func() bool {
		return w.number("SELECT count(*) FROM rundesk.audit_log WHERE run_id = ?", first) == 0
	})
	same(t, "runs", w.number("SELECT count(*) FROM rundesk.runs"), 0)
	same(t, "the second run's entries", w.number("SELECT count(*) FROM rundesk.audit_log"), 2)
	contains(t, "any other DELETE", errorText(w.db.Exec("DELETE FROM rundesk.audit_log").Error), "append-only")
}
