package jobs_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

type itemRow struct {
	Item  int64 `form:"item,required" aliases:"number"`
	Count int   `form:"count,max=9"`
}

func (r itemRow) Validate(context.Context, ix.Form) error {
	if r.Count == 7 {
		return ix.Invalid("count", "is unlucky")
	}
	return nil
}

type uploadRun = ix.Run[ix.Upload]

// hitRow fails on a locked item, but only after writing to it.
func hitRow(_ context.Context, r *uploadRun, row itemRow) error {
	var locked bool
	if err := r.DB.Raw("UPDATE items SET hits = hits + 1 WHERE id = ? RETURNING locked", row.Item).Scan(&locked).Error; err != nil || !locked {
		return err
	}
	return ix.Invalid("item", "is locked")
}

func (g *gate) hitRowAndHoldAt(id int64) func(context.Context, *uploadRun, itemRow) error {
	return func(ctx context.Context, r *uploadRun, row itemRow) error {
		if err := hitRow(ctx, r, row); err != nil || row.Item != id {
			return err
		}
		return g.pass(ctx)
	}
}

func perRow(work func(context.Context, *uploadRun, itemRow) error, options ...ix.Option) app {
	return app{whole: ix.Async(ix.PerRow("items.rows", work, options...))}
}

// sheetOf has item n in row 2n+1, so that neither a position nor an id can pass for a row's number.
func sheetOf(items int) string {
	text := "item,count\n"
	for n := range items {
		text += fmt.Sprintf("\n%d,1\n", n+1)
	}
	return text
}

func (w *world) upload(text string, changes ...func(*dispatch.Submission)) string {
	w.t.Helper()
	return w.submit(whole, func(s *dispatch.Submission) {
		grant, err := w.Dispatcher.Access.Authorize(w.t.Context(), w.db, s.Subject)
		w.must(err)
		id, err := w.Dispatcher.Stage(w.t.Context(), grant, grant.Action.SheetField(), "items.csv", "", strings.NewReader(text))
		w.must(err)
		typed("file", id)(s)
		for _, change := range changes {
			change(s)
		}
	})
}

func (w *world) retryRows(id string) string {
	w.t.Helper()
	form, _ := w.retryForm(id, models.RetryUnfinished)
	grant, err := w.Dispatcher.Access.Authorize(w.t.Context(), w.db, form.Subject)
	w.must(err)
	form.Input, err = w.Dispatcher.Defaults(w.t.Context(), grant, nil, form.Retry)
	w.must(err)
	receipt, err := w.Dispatcher.Submit(w.t.Context(), form)
	w.must(err)
	return receipt.Run.ID
}

func TestRowThatWritesThenFailsFollowsThePolicyAndARetryDoesTheRest(t *testing.T) {
	t.Parallel()
	for policy, want := range map[ix.FailurePolicy]struct {
		state  models.State
		counts counts
		hits   string
	}{
		ix.Continue:      {models.Completed, counts{Total: 5, Succeeded: 4, Failed: 1}, "11011"},
		ix.Halt:          {models.Failed, counts{Total: 5, Succeeded: 2, Failed: 1}, "11000"},
		ix.Transactional: {models.Failed, counts{Total: 5, Failed: 1}, "00000"},
	} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 5, perRow(hitRow, ix.OnFailure(policy)))
			w.exec("UPDATE items SET locked = id = 3")
			id := w.perform(w.upload(sheetOf(5)))
			w.expect(id, want.state, want.counts)
			w.expectHits(want.hits)
			w.expectFailures(id, "7 failed")

			w.exec("UPDATE items SET locked = false")
			left := 5 - want.counts.Succeeded
			w.expect(w.perform(w.retryRows(id)), models.Completed, counts{Total: left, Succeeded: left})
			w.expectHits(ones(5))
		})
	}
}

func TestRetryOfARetryTakesOnlyTheRowsThatStillFail(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 8, perRow(hitRow, carryOn))
	w.exec("UPDATE items SET locked = id IN (2, 5, 6, 8)")
	first := w.perform(w.upload(sheetOf(8)))
	w.exec("UPDATE items SET locked = id IN (5, 8)")
	second := w.perform(w.retryRows(first))
	w.expect(second, models.Completed, counts{Total: 4, Succeeded: 2, Failed: 2})
	w.expectFailures(second, "11 failed", "17 failed")
	w.exec("UPDATE items SET locked = false")
	w.expect(w.perform(w.retryRows(second)), models.Completed, counts{Total: 2, Succeeded: 2})
	w.expectHits(ones(8))
}

func TestRowErrorsCiteTheSpreadsheetsRowAndColumn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 6, perRow(hitRow, carryOn))
	w.exec("UPDATE items SET locked = id = 5")
	id := w.perform(w.upload("Stock list\n\nNote,Count,Number\n\"one\ntwo\",1,1\n,many,2\n\n,10,3\n,7,4\n,1,5\n,1,6\n,,\n"))
	var got []string
	for _, failure := range w.failures(id) {
		got = append(got, failure.Key+": "+failure.Reason)
	}
	same(t, "failures", got, []string{
		`5: Count (column B): "many" is not a number.`, "7: Count (column B) must be at most 9.",
		"8: Count (column B) is unlucky.", "9: Number (column C) is locked.",
	})
	w.expect(id, models.Completed, counts{Total: 6, Succeeded: 2, Failed: 4})
	w.expectHits("100001")
}

func TestImportResumesExactlyOnceAfterALostWorker(t *testing.T) {
	t.Parallel()
	for _, policy := range []ix.FailurePolicy{ix.Continue, ix.Transactional} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 30, perRow(g.hitRowAndHoldAt(17), ix.MaxChunk(4), ix.OnFailure(policy)))
			id := w.upload(sheetOf(30))
			turn := w.begin(id)
			g.await(1)
			same(t, "some rows are committed", w.get(id).Succeeded > 0, policy == ix.Continue)
			w.lose(id)
			turn.shutDown()
			w.deploy(perRow(hitRow, ix.OnFailure(policy))).perform(id)
			same(t, "attempts", w.expect(id, models.Completed, counts{Total: 30, Succeeded: 30}).Attempts, 1)
			w.expectHits(ones(30))
		})
	}
}

func TestImportPausesAndResumesByRow(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 6, perRow(g.hitRowAndHoldAt(3), ix.MaxChunk(1)))
	id := w.upload(sheetOf(6))
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Ann"}))
	g.open()
	turn.wait()
	w.expect(id, models.Paused, counts{Total: 6, Succeeded: 3})
	w.expectHits("111000")
	w.must(w.runs.Resume(t.Context(), id, runstore.Actor{Name: "Ann"}))
	w.expect(w.perform(id), models.Completed, counts{Total: 6, Succeeded: 6})
	w.expectHits(ones(6))
}

func TestCancelledImportKeepsItsCommittedRowsAndCanBeRetried(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 5, perRow(g.hitRowAndHoldAt(3), ix.MaxChunk(1), carryOn))
	id := w.upload(sheetOf(5))
	turn := w.begin(id)
	g.await(1)
	w.must(w.runs.Cancel(t.Context(), id, runstore.Actor{Name: "Ann"}))
	turn.wait()
	w.expect(id, models.Cancelled, counts{Total: 5, Succeeded: 2})
	w.expectHits("11000")
	g.open()
	w.expect(w.perform(w.retryRows(id)), models.Completed, counts{Total: 3, Succeeded: 3})
	w.expectHits(ones(5))
}

func rowsOf[Row, In any]() ix.Work[ix.NoTarget] {
	return ix.Async(ix.PerRow("items.rows", func(context.Context, *ix.Run[In], Row) error { return nil }))
}

func TestFaultyImportDeclarationsStopTheStart(t *testing.T) {
	t.Parallel()
	type optionalFile struct{ File *ix.File }
	type twoFiles struct {
		A ix.File `form:"a,required"`
		B ix.File `form:"b,required"`
	}
	type sharedAlias struct {
		Code string
		SKU  string `aliases:"code"`
	}
	for _, c := range []struct {
		work ix.Work[ix.NoTarget]
		want string
	}{
		{rowsOf[itemRow, ix.NoInput](), "exactly one File"},
		{rowsOf[itemRow, optionalFile](), "exactly one File"},
		{rowsOf[itemRow, twoFiles](), "exactly one File"},
		{rowsOf[struct{}, ix.Upload](), "at least one field"},
		{rowsOf[string, ix.Upload](), "struct"},
		{rowsOf[ix.Upload, ix.Upload](), "a cell cannot hold a file"},
		{rowsOf[sharedAlias, ix.Upload](), `"code" also names field`},
		{perRow(hitRow, ix.Idempotent()).whole, "Idempotent"},
	} {
		w := app{whole: c.work}.portal()
		_, err := rundesk.New(t.Context(), rundesk.Config{Portals: []ix.Portal{w}, DataDir: t.TempDir()})
		contains(t, "the error", fmt.Sprint(err), c.want)
	}
}
