package jobs_test

import (
	"context"
	"testing"
	"time"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/preview"
	"github.com/rundesk/rundesk/models"
)

var undoable = ix.Undoable(time.Hour)

func (w *world) undo(id string) string {
	w.t.Helper()
	return w.retry(id, models.RetryUndo)
}

func (w *world) undoRefusal(actor catalog.Actor, id string) string {
	w.t.Helper()
	if err := w.Service.AsActor(w.t.Context(), service.FromTest, actor).Runs().CheckControl(id); err != nil {
		return err.Error()
	}
	grant, retry, err := w.Dispatcher.AuthorizeRetry(w.t.Context(), actor, id, models.RetryUndo)
	if err == nil {
		_, _, err = w.Dispatcher.OpenRetry(w.t.Context(), grant, retry)
	}
	if err == nil {
		w.t.Fatal("the undo was not refused")
	}
	return err.Error()
}

var annActor = catalog.Actor{ID: "1", TenantID: "1"}

func TestUndoLeavesAndReportsWhatWasEditedSince(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 40, app{each: editing(addHit, undoable)})
	id := w.perform(w.submit())
	same(t, "changed", w.expect(id, models.Completed, counts{Total: 40, Succeeded: 40}).Changed, 40)
	w.exec("UPDATE items SET hits = 7 WHERE id = 3")
	w.exec("UPDATE items SET box_id = 2 WHERE id = 4")
	w.exec("UPDATE items SET locked = true WHERE id = 5")
	w.exec("UPDATE items SET tenant_id = 2 WHERE id = 6")
	w.exec("UPDATE items SET deleted_at = now() WHERE id = 7")

	undo := w.perform(w.undo(id))
	same(t, "changed", w.expect(undo, models.Completed, counts{Total: 40, Succeeded: 36, Failed: 1, Unauthorized: 1, Missing: 2}).Changed, 36)
	w.expectHits("0070111" + zeros(33))
	w.expectFailures(undo, "7 missing", "6 missing", "5 unauthorized", "3 failed")
	contains(t, "reason", w.failures(undo)[3].Reason, "edited since")
	same(t, "another column's edit", w.number("SELECT box_id FROM items WHERE id = 4"), 2)

	w.exec("UPDATE items SET locked = false")
	again := w.perform(w.retry(undo, models.RetryUnfinished))
	w.expect(again, models.Completed, counts{Total: 4, Succeeded: 1, Failed: 1, Missing: 2})
	w.expectHits("0070011" + zeros(33))
}

func TestRunIsUndoneOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 5, app{each: editing(addHit, undoable)})
	id := w.perform(w.submit())
	late, _ := w.retryForm(id, models.RetryUndo)
	first := w.perform(w.undo(id))
	w.perform(w.submit())
	w.exec("UPDATE rundesk.runs SET undo_for_ms = 1 WHERE id = ?", id)

	receipt, err := w.Dispatcher.Submit(t.Context(), late)
	w.must(err)
	same(t, "the second request's run", receipt.Run.ID, first)
	w.expectHits(ones(5))
	contains(t, "refusal", w.undoRefusal(annActor, first), "An undo cannot be undone")
}

func TestUndoIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: editing(addHit, undoable)})
	id := w.submit()
	contains(t, "while it is active", w.undoRefusal(annActor, id), "has not ended")
	w.perform(id)
	contains(t, "for someone else", w.undoRefusal(catalog.Actor{ID: "2", TenantID: "1"}, id), "Only the person who asked for this")

	plain := w.deploy(app{each: editing(addHit)})
	contains(t, "once the action is not undoable", plain.undoRefusal(annActor, id), "can no longer be undone")
	contains(t, "for a run that recorded nothing", w.undoRefusal(annActor, plain.perform(plain.submit())), "not one that can be undone")
	idle := w.deploy(app{each: editing(func(*item) error { return nil }, undoable)})
	contains(t, "for a run that changed nothing", w.undoRefusal(annActor, idle.perform(idle.submit())), "changed nothing")

	w.exec("DELETE FROM rundesk.memberships WHERE user_id = 1")
	contains(t, "without the role", w.undoRefusal(annActor, id), "Ann")
	w.exec("INSERT INTO rundesk.memberships VALUES (1, 1, 'staff')")

	form, _ := w.retryForm(id, models.RetryUndo)
	w.exec("UPDATE rundesk.runs SET finished_at = finished_at - interval '61 minutes' WHERE id = ?", id)
	contains(t, "too late", w.undoRefusal(annActor, id), "has passed")
	form.Retry.Of = w.get(id)
	if _, err := w.Dispatcher.Submit(t.Context(), form); err == nil {
		t.Error("a form that was opened in time started an undo too late")
	}
}

func TestHaltedRunIsUndoneAsFarAsItGot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 30, app{each: editing(addHit, undoable)})
	w.exec("ALTER TABLE items ADD CONSTRAINT spared CHECK (id <> 25 OR hits = 0)")
	id := w.perform(w.submit())
	contains(t, "detail", w.expect(id, models.Failed, counts{Total: 30, Succeeded: 24, Failed: 1}).ErrorDetail, "rule “spared”")
	w.exec("UPDATE items SET hits = 1 WHERE id > 25")
	w.expect(w.perform(w.undo(id)), models.Completed, counts{Total: 24, Succeeded: 24})
	w.expectHits(zeros(25) + ones(5))
	_, _, err := w.Dispatcher.AuthorizeRetry(t.Context(), annActor, id, models.RetryUnfinished)
	contains(t, "a retry afterwards", errorText(err), "has been undone")
}

func TestCancelledRunIsUndoneAsFarAsItGot(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 9, app{each: ix.Async(ix.Edit("items.edit", func(ctx context.Context, _ *ix.EditRun[ix.NoInput], it *item) error {
		if it.Hits++; it.ID == 4 {
			return g.pass(ctx)
		}
		return nil
	}, undoable, ix.MaxChunk(1)))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.Cancel(t.Context(), id, runstore.Actor{ID: "1", Name: "Ann", Origin: "test"}))
	turn.wait()
	w.expect(id, models.Cancelled, counts{Total: 9, Succeeded: 3})
	w.expectHits("111000000")
	w.expect(w.perform(w.undo(id)), models.Completed, counts{Total: 3, Succeeded: 3})
	w.expectHits(zeros(9))
}

func TestUndoBringsBackWhatTheRunPutOutOfReach(t *testing.T) {
	t.Parallel()
	for _, policy := range []ix.FailurePolicy{ix.Halt, ix.Transactional} {
		w := newWorld(t, 2100, app{each: editing(func(it *item) error {
			switch it.ID % 4 {
			case 0:
				it.Locked = true
			case 1:
				it.TenantID = 2
			case 2:
				it.DeletedAt = gorm.DeletedAt{Time: time.Now(), Valid: true}
			}
			return nil
		}, undoable, ix.OnFailure(policy))})
		id := w.perform(w.submit())
		same(t, "changed", w.expect(id, models.Completed, counts{Total: 2100, Succeeded: 2100}).Changed, 1575)
		w.expect(w.perform(w.undo(id)), models.Completed, counts{Total: 1575, Succeeded: 1575})
		same(t, "not restored", w.number("SELECT count(*) FROM items WHERE locked OR tenant_id = 2 OR deleted_at IS NOT NULL"), 0)
	}
}

func TestEditCannotChangeTheKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 4, app{each: editing(func(it *item) error {
		if it.Hits++; it.ID == 2 {
			it.ID = 3
		}
		return nil
	}, carryOn)})
	id := w.perform(w.submit())
	w.expectFailures(id, "2 failed")
	same(t, "reason", w.failures(id)[0].Reason, "An edit cannot change a record's key.")
	w.expectHits("1011")
}

func TestUndoKnowsWhatATriggerMadeOfTheNewValue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 9, app{each: editing(addHit, undoable, carryOn)})
	w.exec(`CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF TG_WHEN = 'AFTER' THEN UPDATE items SET hits = 5 WHERE id = NEW.id; END IF; RETURN NULL; END $$;
		CREATE TRIGGER raise AFTER UPDATE ON items FOR EACH ROW WHEN (NEW.hits = 1) EXECUTE FUNCTION meddle();
		CREATE TRIGGER skip BEFORE UPDATE ON items FOR EACH ROW WHEN (NEW.id = 8) EXECUTE FUNCTION meddle()`)
	id := w.perform(w.submit())
	w.expectFailures(id, "8 failed")
	w.expectHits("555555505")
	w.expect(w.perform(w.undo(id)), models.Completed, counts{Total: 8, Succeeded: 8})
	w.expectHits(zeros(9))
}

func TestUndoGoesBackwardsSoThatUniqueValuesAreFreeAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 60, app{each: editing(func(it *item) error { it.BoxID--; return nil }, undoable)})
	w.exec("UPDATE items SET box_id = id; CREATE UNIQUE INDEX ON items (box_id)")
	id := w.perform(w.submit())
	w.expect(w.perform(w.undo(id)), models.Completed, counts{Total: 60, Succeeded: 60})
	same(t, "not restored", w.number("SELECT count(*) FROM items WHERE box_id <> id"), 0)
}

func TestRecordThatHasMovedOnToOthersShowsNothingToAnUndo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, app{each: editing(func(it *item) error { it.TenantID = 2; return nil }, undoable)})
	id := w.perform(w.submit())
	w.exec("UPDATE items SET tenant_id = 3 WHERE id = 2")
	form, _ := w.retryForm(id, models.RetryUndo)
	grant, made, err := w.Dispatcher.Preview(t.Context(), form)
	w.must(err)
	changes, err := runstore.Changes(w.db, id, 0, 2)
	w.must(err)
	recorded, err := preview.Recorded(w.db, grant.View, changes)
	w.must(err)
	same(t, "outcomes", []string{made.Lines[0].Outcome(), made.Lines[1].Outcome(), recorded[0].Outcome(), recorded[1].Outcome()},
		[]string{"missing", "changed", "changed", "hidden"})
	same(t, "the record that moved on", made.Lines[0].Before, nil)
}
