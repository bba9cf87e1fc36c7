package jobs_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/google/uuid"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// hold runs a statement as the application would, and keeps its locks until release is called.
func (w *world) hold(statement string) (release func()) {
	w.t.Helper()
	tx := w.db.Begin()
	w.must(tx.Exec(statement).Error)
	release = sync.OnceFunc(func() { tx.Commit() })
	w.t.Cleanup(release)
	return release
}

func (w *world) untilWaiting(id, reason string) (wait runstore.Wait) {
	w.t.Helper()
	w.until(id, "says "+reason, func(run *models.Run) bool {
		wait = runstore.WaitOf(run)
		return strings.Contains(wait.Reason, reason) || !run.Active()
	})
	contains(w.t, "what the run waits for", wait.Reason, reason)
	return wait
}

// lockedItems counts those that the application could not write to now.
func (w *world) lockedItems() int64 {
	return w.number("SELECT (SELECT count(*) FROM items) - count(*) FROM (SELECT FROM items FOR NO KEY UPDATE SKIP LOCKED) AS free")
}

// urlWith is a new database that has these defaults. They are for Rundesk's sessions alone, as a role's would be.
func urlWith(t *testing.T, settings ...string) (plain string, tune func(*engine.Options)) {
	plain = pgtest.URL(t)
	return plain, func(o *engine.Options) {
		o.DatabaseURL += "&options=-c%20" + strings.ReplaceAll(strings.Join(settings, "%20-c%20"), "=", "%3D")
	}
}

func TestARunWaitsForAHeldRecordAloneAndSaysSo(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for name, a := range map[string]app{
		"PerRecord": {each: perRecord(justHit)}, "PerBatch": {each: perBatch(hitAll)}, "Edit": {each: editing(addHit, undoable)}, "InSQL": inSQL(hitHeld),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 2000, a)
			release, id := w.hold("SELECT FROM items WHERE id = 700 FOR UPDATE"), w.submit()
			turn := w.begin(id)
			wait := w.untilWaiting(id, "Waiting for Item 700, which another transaction has locked.")
			same(t, "locked items", w.lockedItems(), 1)
			w.expectHits(ones(699) + zeros(1301))
			w.untilRenewed(id)
			same(t, "since when", runstore.WaitOf(w.get(id)).Since, wait.Since)
			release()
			turn.wait()
			same(t, "waiting for", w.expect(id, models.Completed, counts{Total: 2000, Succeeded: 2000}).WaitingFor, "")
			w.expectHits(ones(2000))
		})
	}
}

// countInBox makes each write to item 700 also write to box 1, and swallows what it can of any error.
const countInBox = `ALTER TABLE boxes ADD hits integer NOT NULL DEFAULT 0;
	CREATE FUNCTION count_in_box() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		UPDATE boxes SET hits = hits + 1 WHERE id = 1; RETURN NULL;
	EXCEPTION WHEN OTHERS OR query_canceled THEN RETURN NULL; END $$;
	CREATE TRIGGER counted AFTER UPDATE OF hits ON items FOR EACH ROW WHEN (NEW.id = 700) EXECUTE FUNCTION count_in_box()`

func TestWorkThatWaitsForAnotherTableGivesWay(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	for name, a := range map[string]app{
		"PerRecord": {each: perRecord(justHit)}, "PerBatch": {each: perBatch(hitAll)}, "Edit": {each: editing(addHit)}, "PerRow": perRow(hitRow),
		"InSQL": inSQL(hitHeld),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 1000, a)
			w.exec(countInBox)
			release := w.hold("SELECT FROM boxes WHERE id = 1 FOR UPDATE")
			var id string
			if name == "PerRow" {
				id = w.upload(sheetOf(1000))
			} else {
				id = w.submit()
			}
			turn := w.begin(id)
			w.until(id, "has done all before the one that waits", func(run *models.Run) bool { return run.Position == 699 })
			w.untilWaiting(id, "is waiting for a record in the table “boxes”")
			// Even the one that it is working on is given up for the application.
			w.exec("UPDATE items SET locked = locked")
			release()
			turn.wait()
			w.expect(id, models.Completed, counts{Total: 1000, Succeeded: 1000})
			w.expectHits(ones(1000))
			same(t, "the trigger's writes", w.number("SELECT hits FROM boxes WHERE id = 1"), 1)
		})
	}
}

func TestAChunkThatTurnsSlowLetsTheApplicationPast(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 1000, app{each: perRecord(g.hitAndHoldAt(3))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	w.exec("UPDATE items SET locked = locked WHERE id <> 3")
	g.open()
	turn.wait()
	w.expect(id, models.Completed, counts{Total: 1000, Succeeded: 1000})
	w.expectHits(ones(1000))
}

func TestWaitingOutlastsTheRolesTimeoutsAndTheStallLimit(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	hitFifth := func(_ context.Context, r *plainRun) (ix.Result, error) { return ix.Result{}, hit(r.DB, &item{ID: 5}) }
	const record, box = "SELECT FROM items WHERE id = 5 FOR UPDATE", "SELECT FROM boxes FOR UPDATE"
	touchBox := func(ctx context.Context, r *plainRun, it *item) error {
		if err := r.DB.Exec("UPDATE boxes SET id = id WHERE ? = 5", it.ID).Error; err != nil {
			return err
		}
		return justHit(ctx, r, it)
	}
	for name, c := range map[string]struct {
		app
		held, hits string
	}{
		"a target":                   {app{each: perRecord(justHit, carryOn)}, record, ones(9)},
		"a target, in one":           {app{each: perRecord(justHit, allOrNothing)}, record, ones(9)},
		"the work":                   {app{each: perRecord(touchBox, carryOn)}, box, ones(9)},
		"the work, in one":           {app{each: perRecord(touchBox, allOrNothing)}, box, ones(9)},
		"the whole table":            {app{each: editing(addHit, carryOn)}, "LOCK items IN EXCLUSIVE MODE", ones(9)},
		"an import":                  {perRow(hitRow, carryOn), record, ones(9)},
		"work without a transaction": {app{whole: opaque(hitFifth)}, record, "000010000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, limited := urlWith(t, "lock_timeout=300", "statement_timeout=1000", "idle_in_transaction_session_timeout=1000")
			c.tune = limited
			w := newWorldAt(t, url, 9, c.app)
			var id string
			switch name {
			case "an import":
				id = w.upload(sheetOf(9))
			case "work without a transaction":
				id = w.submit(whole)
			default:
				id = w.submit()
			}
			release, turn := w.hold(c.held), w.begin(id)
			since := w.untilWaiting(id, "another transaction").Since
			w.until(id, "has waited past every limit", func(run *models.Run) bool {
				return !run.Active() || run.MovedAt.Sub(since) > 3*time.Second
			})
			release()
			turn.wait()
			run := w.get(id)
			if run.State != models.Completed || run.Problems() > 0 || run.Attempts > 0 || strings.Contains(w.log.String(), "trying again") {
				t.Errorf("the run is %s with %+v after %d attempts", run.State, run.Counts, run.Attempts)
			}
			w.expectHits(c.hits)
		})
	}
}

func TestAnAllOrNothingRunNamesTheRecordThatItWaitsFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 50, app{each: perRecord(justHit, allOrNothing)})
	w.hold("SELECT FROM items WHERE id = 17 FOR UPDATE")
	id := w.submit()
	w.begin(id)
	w.untilWaiting(id, "Waiting for Item 17,")
}

func TestTheRunsTimeLimitEndsAWait(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: perRecord(justHit, ix.Timeout(2*time.Second))})
	w.hold("SELECT FROM items WHERE id = 1 FOR UPDATE")
	contains(t, "the reason", w.expect(w.perform(w.submit()), models.Failed, counts{Total: 3}).Error, "time limit")
}

func TestWorkThatIsItselfTooSlowFailsWithThatReason(t *testing.T) {
	t.Parallel()
	url, limited := urlWith(t, "statement_timeout=1000")
	w := newWorldAt(t, url, 3, app{tune: limited, each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		if it.ID == 2 {
			return r.DB.Exec("SELECT pg_sleep(60)").Error
		}
		return justHit(ctx, r, it)
	}, carryOn)})
	id := w.perform(w.submit())
	w.expect(id, models.Completed, counts{Total: 3, Succeeded: 2, Failed: 1})
	contains(t, "the reason", w.failures(id)[0].Reason, "statement_timeout")
}

func TestInlineCallsThatWaitLeaveConnectionsForOthers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, app{each: ix.Execute(func(_ context.Context, r *plainRun, it *item) (ix.Result, error) {
		// The first record's work waits, where no limit on the wait for targets would end it.
		return ix.Result{}, r.DB.Exec("UPDATE boxes SET id = id WHERE id = ?", it.ID).Error
	})})
	call := func(key string) error {
		grant, err := w.Dispatcher.Access.Authorize(t.Context(), w.db, annsEach)
		if err != nil {
			return err
		}
		selection, err := w.Dispatcher.Freeze(t.Context(), grant, dispatch.Choice{Ticked: []string{key}})
		if err == nil {
			_, err = w.Dispatcher.Submit(t.Context(), dispatch.Submission{Origin: "test", Token: selection.ID, Subject: annsEach})
		}
		return err
	}
	const calls = 12
	release, ended := w.hold("SELECT FROM boxes WHERE id = 1 FOR UPDATE"), make(chan error, calls)
	for range calls {
		go func() { ended <- call("1") }()
	}
	await.Until(t, "every call has begun", func() bool { return w.number("SELECT count(*) FROM rundesk.selections") == calls })
	w.untilBlocked()
	w.must(call("2"))
	same(t, "calls that have given up", len(ended), 0)
	release()
	for range calls {
		w.must(await.Receive(t, "a call", ended))
	}
}

func TestNestedTransactionsKeepFewSavepointsInAnAllOrNothingRun(t *testing.T) {
	t.Parallel()
	for name, rollsBackAt := range map[string]int64{"none is rolled back": 0, "a late one is rolled back": 295} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 300, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
				if it.ID == rollsBackAt {
					_ = r.DB.Transaction(func(tx *gorm.DB) error { _ = hit(tx, it); return tx.Exec("SELECT 1 / 0").Error })
				}
				return r.DB.Transaction(func(tx *gorm.DB) error { return hit(tx, it) })
			}, allOrNothing, ix.MaxChunk(10))})
			w.expect(w.perform(w.submit()), models.Completed, counts{Total: 300, Succeeded: 300})
			w.expectHits(ones(300))
			if written := w.number("SELECT count(DISTINCT xmin::text) FROM items"); written > 64 {
				t.Errorf("%d subtransactions have written", written)
			}
		})
	}
}

// hitThenCountInBox holds its item while it waits for box 1.
func hitThenCountInBox(ctx context.Context, r *plainRun, it *item) error {
	return errors.Join(justHit(ctx, r, it), r.DB.Exec("UPDATE boxes SET id = id WHERE id = 1 AND ? = 2", it.ID).Error)
}

// keepWriting repeats a statement, as the application's traffic, until the test ends.
func (w *world) keepWriting(clients int, statement string) {
	var traffic sync.WaitGroup
	for range clients {
		traffic.Go(func() {
			for w.t.Context().Err() == nil {
				w.db.WithContext(w.t.Context()).Exec(statement)
			}
		})
	}
	w.t.Cleanup(traffic.Wait)
}

func TestATargetGetsThroughABusyRowsQueueThoughOthersWantItsRecord(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: perRecord(hitThenCountInBox)})
	w.keepWriting(4, "UPDATE boxes SET id = id WHERE id = 1; SELECT pg_sleep(0.1)")
	w.keepWriting(1, "SELECT pg_sleep(0.02); UPDATE items SET locked = locked WHERE id = 2")
	w.untilBlocked()
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 3, Succeeded: 3})
	w.expectHits(ones(3))
}

func TestAnEarlierWaitDoesNotExcuseASlowStatement(t *testing.T) {
	t.Parallel()
	url, limited := urlWith(t, "statement_timeout=2000")
	w := newWorldAt(t, url, 1, app{tune: limited, each: perRecord(func(_ context.Context, r *plainRun, _ *item) error {
		return errors.Join(r.DB.Exec("UPDATE boxes SET id = id").Error, r.DB.Exec("SELECT pg_sleep(60)").Error)
	}, carryOn)})
	w.keepWriting(2, "UPDATE boxes SET id = id; SELECT pg_sleep(0.3)")
	w.untilBlocked()
	id := w.perform(w.submit())
	contains(t, "the reason", w.failures(id)[0].Reason, "too slow")
}

func TestAChunkGivesWayWhereItsLookoutIsHampered(t *testing.T) {
	t.Parallel()
	const sessions = 4
	for name, connect := range map[string]func(*world) string{
		// The role in force cannot see what the sessions of the one that logs in are doing.
		"by SET ROLE": func(w *world) string {
			owner := "owner_" + uuid.NewString()[:8]
			w.exec("CREATE ROLE " + owner + " IN ROLE pg_read_all_data, pg_write_all_data")
			return w.url + "&role=" + owner
		},
		"by a pooler that the application has filled": func(w *world) string { return pgtest.Bouncer(w.t, w.url, sessions) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 3, app{})
			address := connect(w)
			w = w.deploy(app{each: perRecord(hitThenCountInBox), tune: func(o *engine.Options) { o.DatabaseURL = address }})
			release, id := w.hold("SELECT FROM boxes FOR UPDATE"), w.submit()
			turn := w.begin(id)
			w.untilWaiting(id, "The work on Item 2")
			application, written := pgtest.Open(t, address+"&default_query_exec_mode=exec"), make(chan error, 2*sessions)
			for range cap(written) {
				go func() { written <- application.Exec("UPDATE items SET locked = locked WHERE id = 2").Error }()
			}
			for range cap(written) {
				w.must(await.Receive(t, "the application's write", written))
			}
			release()
			turn.wait()
			w.expect(id, models.Completed, counts{Total: 3, Succeeded: 3})
			w.expectHits(ones(3))
		})
	}
}
