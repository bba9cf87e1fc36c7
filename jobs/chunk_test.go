package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

func TestTargetThatGoesWrongLosesItsWritesAndItsNeighboursKeepTheirs(t *testing.T) {
	t.Parallel()
	type misdeed = func(context.Context, *gorm.DB) error
	returns := func(err error) misdeed { return func(context.Context, *gorm.DB) error { return err } }
	ignoring := func(sql string) misdeed {
		return func(_ context.Context, db *gorm.DB) error { db.Exec(sql); return nil }
	}
	misdeeds := map[string]misdeed{
		"fails":                               returns(errors.New("broken")),
		"panics":                              func(context.Context, *gorm.DB) error { panic("broken") },
		"returns context.Canceled":            returns(context.Canceled),
		"returns a lock error of its own":     returns(fmt.Errorf("stale object: %w", runstore.ErrLost)),
		"returns another database's conflict": returns(&pgconn.PgError{Code: "40001"}),
		"returns another connection's error":  returns(io.ErrUnexpectedEOF),
		"returns text that cannot be stored":  returns(errors.New("a\x00\xff")),
		"returns an SQL error":                func(_ context.Context, db *gorm.DB) error { return db.Exec("SELECT 1/0").Error },
		"swallows an SQL error":               ignoring("SELECT 1/0"),
		"calls Commit":                        func(_ context.Context, db *gorm.DB) error { return db.Commit().Error },
		"calls Commit and ignores the error":  func(_ context.Context, db *gorm.DB) error { db.Commit(); return nil },
		"calls Rollback and returns nil":      func(_ context.Context, db *gorm.DB) error { db.Rollback(); return nil },
		"sends COMMIT":                        ignoring("COMMIT"),
		"sends a script that commits":         ignoring("BEGIN; SELECT 1; COMMIT; BEGIN"),
		"sends ROLLBACK":                      ignoring("ROLLBACK"),
		"leaves rows open": func(_ context.Context, db *gorm.DB) error {
			_, err := db.Raw("SELECT generate_series(1, 100000)").Rows() //nolint:rowserrcheck,sqlclosecheck // The misdeed.
			return err
		},
		"times out a statement of its own": func(ctx context.Context, db *gorm.DB) error {
			ctx, cancel := context.WithTimeout(ctx, shortWait)
			defer cancel()
			return db.WithContext(ctx).Exec("SELECT pg_sleep(600)").Error
		},
	}
	// One database serves every case, so they take turns.
	var current misdeed
	shared := newWorld(t, 9, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		if err := hit(r.DB, it); err != nil || it.ID != 4 {
			return err
		}
		return current(ctx, r.DB)
	}, carryOn)})
	for name, wrong := range misdeeds {
		t.Run(name, func(t *testing.T) {
			w := *shared
			w.t, current = t, wrong
			w.exec("UPDATE items SET hits = 0")
			id := w.perform(w.submit())
			w.expectHits("111011111")
			w.expectFailures(id, "4 failed")
			same(t, "attempts", w.expect(id, models.Completed, counts{Total: 9, Succeeded: 8, Failed: 1}).Attempts, 0)
			failure := w.failures(id)[0]
			same(t, "reason", failure.Reason, fault.Unexpected.String())
			contains(t, "log", w.log.String(), "reference="+failure.Reference+" error=")
		})
	}
}

func TestErrorLeftOnTheHandleDoesNotFailTheNextTarget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 9, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
		if it.ID == 3 {
			return r.DB.AddError(errors.New("broken"))
		}
		return hit(r.DB, it)
	}, carryOn)})
	w.expectFailures(w.perform(w.submit()), "3 failed")
	w.expectHits("110111111")
}

func TestNeighboursAreNotCalledAgain(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		chunk  int
		writes bool
	}{"with MaxChunk(1)": {1, true}, "after a failure that sent no statement": {1000, false}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var calls tally
			w := newWorld(t, 12, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
				if calls.add(it.ID); !c.writes && it.ID%4 == 0 {
					return ix.Failf("No good.")
				}
				return hitAndFailAt(4, 8, 12)(ctx, r, it)
			}, carryOn, ix.MaxChunk(c.chunk))})
			w.expect(w.perform(w.submit()), models.Completed, counts{Total: 12, Succeeded: 9, Failed: 3})
			same(t, "calls", calls.upTo(12), ones(12))
			w.expectHits("111011101110")
		})
	}
}

func TestDeferredConstraintBlamesTheTargetThatBrokeIt(t *testing.T) {
	t.Parallel()
	for policy, want := range map[ix.FailurePolicy]string{ix.Halt: "111000000", ix.Continue: "111011111", ix.Transactional: zeros(9)} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, 9, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
				// Every target breaks the constraint for a moment, and one leaves it so.
				err := r.DB.Exec("UPDATE items SET box_id = 99, hits = hits + 1 WHERE id = ?", it.ID).Error
				if err != nil || it.ID == 4 {
					return err
				}
				return r.DB.Model(it).Update("box_id", 2).Error
			}, ix.OnFailure(policy))})
			w.exec("ALTER TABLE items ADD FOREIGN KEY (box_id) REFERENCES boxes DEFERRABLE INITIALLY DEFERRED")
			w.expectFailures(w.perform(w.submit()), "4 failed")
			w.expectHits(want)
		})
	}
}

func TestNestedTransactionsDoNotPileUpInALongTransactionalRun(t *testing.T) {
	t.Parallel()
	const items = 300
	var locks int64
	w := newWorld(t, items, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
		undone := r.DB.Transaction(func(tx *gorm.DB) error { return errors.Join(hit(tx, it), tx.Exec("SELECT 1/0").Error) })
		if undone == nil {
			return errors.New("the division did not fail")
		}
		if err := r.DB.Transaction(func(tx *gorm.DB) error { return hit(tx, it) }); err != nil || it.ID < items {
			return err
		}
		// Each open savepoint that has written holds a lock, in shared memory.
		return r.DB.Raw("SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'transactionid'").Scan(&locks).Error
	}, allOrNothing)})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: items, Succeeded: items})
	w.expectHits(ones(items))
	if locks > 3 {
		t.Errorf("the last target ran under %d transaction locks", locks)
	}
}

func TestDeadlockIsRetriedAndIsNotTheTargetsFailure(t *testing.T) {
	t.Parallel()
	for name, report := range map[string]func(error) error{
		"returned": func(err error) error { return err },
		"reworded": func(error) error { return ix.Failf("The box could not be saved.") },
		"ignored":  func(error) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			var calls tally
			w := newWorld(t, 5, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
				if err := g.hitAndHoldAt(3)(ctx, r, it); err != nil || it.ID != 3 {
					return err
				}
				calls.add(1)
				if err := r.DB.Exec("SET LOCAL deadlock_timeout = '10ms'; UPDATE boxes SET id = id").Error; err != nil {
					return report(err)
				}
				return nil
			})})
			id := w.submit()
			turn := w.begin(id)
			g.await(1)
			rival := w.db.Begin()
			w.must(rival.Exec("SET LOCAL deadlock_timeout = '10min'; UPDATE boxes SET id = id").Error)
			rivalDone := make(chan error, 1)
			go func() {
				rivalDone <- errors.Join(rival.Exec("UPDATE items SET locked = false WHERE id = 3").Error, rival.Commit().Error)
			}()
			w.untilBlocked()
			g.open()
			turn.wait()
			w.must(<-rivalDone)
			w.expect(id, models.Completed, counts{Total: 5, Succeeded: 5})
			w.expectHits(ones(5))
			same(t, "calls of the deadlock's victim", calls.upTo(1), "2")
		})
	}
}

func TestLostConnectionIsRetriedAndIsNotTheTargetsFailure(t *testing.T) {
	t.Parallel()
	for _, policy := range []ix.FailurePolicy{ix.Halt, ix.Transactional} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			var calls tally
			w := newWorld(t, 6, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
				if calls.add(it.ID) == 1 && it.ID == 4 {
					r.DB.Exec("SELECT pg_terminate_backend(pg_backend_pid())")
					return ix.Failf("The item could not be saved.")
				}
				return hit(r.DB, it)
			}, ix.OnFailure(policy))})
			w.expect(w.perform(w.submit()), models.Completed, counts{Total: 6, Succeeded: 6})
			w.expectHits(ones(6))
		})
	}
}

func TestColumnAddedMidRunFailsNoTarget(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 20, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		if err := r.DB.Take(&item{}, it.ID).Error; err != nil { // A cached SELECT *.
			return err
		}
		return g.hitAndHoldAt(3)(ctx, r, it)
	}, ix.MaxChunk(2))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	altered := make(chan error, 1)
	go func() { altered <- w.db.Exec("ALTER TABLE items ADD colour text").Error }()
	w.untilBlocked()
	g.open()
	turn.wait()
	w.must(<-altered)
	w.expect(id, models.Completed, counts{Total: 20, Succeeded: 20})
	w.expectHits(ones(20))
}

func TestTwoRunsOverTheSameRecordsEachApplyOnce(t *testing.T) {
	t.Parallel()
	for _, policy := range []ix.FailurePolicy{ix.Continue, ix.Transactional} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 200, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
				// From the value that was read, so that a stale read loses an update.
				return errors.Join(g.pass(ctx), r.DB.Model(it).Update("hits", it.Hits+1).Error)
			}, ix.OnFailure(policy))})
			first, second := w.submit(), w.submit()
			turns := []turn{w.begin(first), w.begin(second)}
			w.untilBlocked()
			g.open()
			for i, id := range []string{first, second} {
				turns[i].wait()
				w.expect(id, models.Completed, counts{Total: 200, Succeeded: 200})
			}
			same(t, "items not changed twice", w.number("SELECT count(*) FROM items WHERE hits <> 2"), 0)
		})
	}
}
