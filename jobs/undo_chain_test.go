package jobs_test

import (
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

// runAndRetry hits the odd items in a run, and the even ones in its retry.
func runAndRetry(t *testing.T, items int) (w *world, run, retry string) {
	t.Helper()
	w = newWorld(t, items, app{each: editing(addHit, ix.Undoable(10*day), carryOn)})
	w.exec("ALTER TABLE items ADD CONSTRAINT odd CHECK (id % 2 = 1 OR hits = 0)")
	run = w.perform(w.submit())
	w.exec("ALTER TABLE items DROP CONSTRAINT odd")
	retry = w.perform(w.retry(run, models.RetryUnfinished))
	w.expectHits(ones(items))
	return w, run, retry
}

func TestARetryGoesBackBeforeItsRunSoThatUniqueValuesAreFreeAgain(t *testing.T) {
	t.Parallel()
	// Each takes the box of the next, which is free only once that one has moved: the run moves 3, and its retries 2 and 1.
	w := newWorld(t, 3, app{each: editing(func(it *item) error { it.BoxID++; return nil }, undoable, carryOn, ix.MaxChunk(1))})
	w.exec("UPDATE items SET box_id = id; CREATE UNIQUE INDEX ON items (box_id)")
	run := w.perform(w.submit())
	w.perform(w.retry(w.perform(w.retry(run, models.RetryUnfinished)), models.RetryUnfinished))
	same(t, "moved", w.number("SELECT count(*) FROM items WHERE box_id = id + 1"), 3)
	w.expect(w.perform(w.undo(run)), models.Completed, counts{Total: 3, Succeeded: 3})
	same(t, "not restored", w.number("SELECT count(*) FROM items WHERE box_id <> id"), 0)
}

func TestEachRunOfAChainHasItsOwnTimeToUndo(t *testing.T) {
	t.Parallel()
	w, run, retry := runAndRetry(t, 4)
	w.age(11, run)
	w.age(9, retry)
	w.expireAndExpect(day, run, retry)

	grant, chosen, err := w.Dispatcher.AuthorizeRetry(t.Context(), annActor, retry, models.RetryUndo)
	w.must(err)
	contains(t, "note", chosen.Notes()[1].String(), "has passed for the earlier changes, to 2 items")
	w.must(chosen.Choose(grant, []string{"1", "2"}))
	_, _, err = w.Dispatcher.OpenRetry(t.Context(), grant, chosen)
	contains(t, "refusal", errorText(err), `"1", for which the time to undo has passed`)

	undo := w.perform(w.undo(run))
	w.expectHits("1010")
	contains(t, "afterwards", w.undoRefusal(annActor, retry), "Nothing is left")
	w.age(11, retry, undo)
	w.expireAndExpect(day)
}

func TestWhoeverOnlyRetriedARunCannotUndoIt(t *testing.T) {
	t.Parallel()
	w, _, retry := runAndRetry(t, 2)
	w.exec("UPDATE rundesk.runs SET initiator_id = '2' WHERE id = ?", retry)
	contains(t, "refusal", w.undoRefusal(catalog.Actor{ID: "2", TenantID: "1"}, retry), "retry of someone else's")
}

func TestAnUndoSkipsWhatTheReleaseBeforePutBackOfOneRun(t *testing.T) {
	t.Parallel()
	w, run, retry := runAndRetry(t, 4)
	grant, chosen, err := w.Dispatcher.AuthorizeRetry(t.Context(), annActor, run, models.RetryUndo)
	w.must(err)
	w.must(chosen.Choose(grant, []string{"2", "4"}))
	form, _ := w.retryForm(run, models.RetryUndo)
	form.Token, _, err = w.Dispatcher.OpenRetry(t.Context(), grant, chosen)
	w.must(err)
	receipt, err := w.Dispatcher.Submit(t.Context(), form)
	w.must(err)
	// That release linked the undo of a retry to the retry.
	w.exec("UPDATE rundesk.runs SET retry_of = ?, undo_of = ? WHERE id = ?", retry, retry, receipt.Run.ID)
	w.perform(receipt.Run.ID)
	w.expectHits("1010")
	w.expect(w.perform(w.undo(run)), models.Completed, counts{Total: 2, Succeeded: 2})
	w.expectHits("0000")
}

// followUpAsReleased stores a follow-up of a run as the release before does, without LockChain, and rolls it back.
func (w *world) followUpAsReleased(id string, scope models.RetryScope) string {
	tx := w.db.Begin()
	defer tx.Rollback()
	return errorText(tx.Exec(`INSERT INTO rundesk.runs SELECT (jsonb_populate_record(run, jsonb_build_object(
		'id', gen_random_uuid(), 'token', gen_random_uuid(), 'kind', 'edit', 'retry_of', id, 'retry_scope', ?::text))).*
		FROM rundesk.runs AS run WHERE id = ?`, scope, id).Error)
}

func TestTheDatabaseRefusesWhatTheReleaseBeforeWouldGetWrong(t *testing.T) {
	t.Parallel()
	w, run, retry := runAndRetry(t, 2)
	for _, scope := range []models.RetryScope{models.RetryUnfinished, models.RetryUndo} {
		w.exec("UPDATE rundesk.runs SET kind = 'edit'")
		same(t, "of a kind that it knows", w.followUpAsReleased(retry, scope), errorText(nil))
		w.exec("UPDATE rundesk.runs SET kind = 'per_record+later' WHERE id = ?", run)
		contains(t, "after one that it does not", w.followUpAsReleased(retry, scope), "does not know")
	}
	w.exec("UPDATE rundesk.runs SET kind = 'edit'")
	undo := w.perform(w.undo(run))
	contains(t, "a retry of what is undone", w.followUpAsReleased(retry, models.RetryUnfinished), "undone together")
	contains(t, "a second undo", w.followUpAsReleased(retry, models.RetryUndo), "undone together")
	same(t, "the undo's kind", w.get(undo).Kind, "undo+retries")
	contains(t, "a retry of that", w.followUpAsReleased(undo, models.RetryUnfinished), "does not know")

	callApproved := func(kind models.Kind) string {
		return errorText(w.db.Exec(`INSERT INTO rundesk.runs SELECT (jsonb_populate_record(run, jsonb_build_object(
			'id', gen_random_uuid(), 'token', gen_random_uuid(), 'approval_id', gen_random_uuid(),
			'kind', ?::text, 'mode', 'inline', 'queued_at', NULL, 'job_id', NULL))).* FROM rundesk.runs AS run WHERE id = ?`, kind, run).Error)
	}
	same(t, "an approved inline call", callApproved(models.Inline), errorText(nil))
	contains(t, "one that was to be journaled", callApproved(kinds.Journaled(models.Inline)), "does not know")
}
