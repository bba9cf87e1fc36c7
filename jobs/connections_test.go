package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/models"
)

func TestARunWaitsForAFreeConnectionAndSaysWhy(t *testing.T) {
	t.Parallel()
	w, role := newWorld(t, 5, app{}), "limited_"+uuid.NewString()[:8]
	w.exec("CREATE ROLE " + role + " LOGIN PASSWORD 'test' IN ROLE pg_read_all_data, pg_write_all_data")
	w = w.deploy(app{each: perRecord(justHit), tune: func(o *engine.Options) {
		address, err := url.Parse(o.DatabaseURL)
		w.must(err)
		address.User = url.UserPassword(role, "test")
		o.DatabaseURL = address.String()
	}})
	id := w.submit()
	w.must(w.Pools.Control.SQL.PingContext(t.Context()))
	w.exec("ALTER ROLE " + role + " CONNECTION LIMIT 0")
	turn := w.begin(id)
	w.untilWaiting(id, "the database has none left")
	w.exec("ALTER ROLE " + role + " CONNECTION LIMIT -1")
	turn.wait()
	same(t, "attempts", w.expect(id, models.Completed, counts{Total: 5, Succeeded: 5}).Attempts, 0)
	same(t, "a try was spent", strings.Contains(w.log.String(), "trying again"), false)
}

func TestThePoolsKeepToTheBudget(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ budget, workers, want int }{{0, 4, 24}, {0, 50, 116}, {0, 1, 19}, {10, 4, 10}, {10, 1000, 10}, {11, 1, 11}, {100, 4, 100}} {
		pools, err := database.Open(t.Context(), database.Source{URL: "postgres://localhost/none", Slots: c.workers, Budget: c.budget})
		if err != nil {
			t.Fatal(err)
		}
		held := 1 // River's listener.
		for _, pool := range []database.Pool{pools.Pages, pools.Inline, pools.Work, pools.Side, pools.Control} {
			held += int(pool.Pgx.Config().MaxConns)
		}
		pools.Close()
		same(t, "connections", held, c.want)
	}
}

func TestRunsAreReapedWhileAMigrationRunsAndAnotherSaysThatItWaits(t *testing.T) {
	t.Parallel()
	g, migrating := newGate(t), newGate(t)
	w := newWorld(t, 0, app{whole: opaque(g.held), tune: func(o *engine.Options) {
		o.Migrate = func(ctx context.Context, db *gorm.DB) error {
			if err := db.Exec("CREATE INDEX CONCURRENTLY ON items (hits)").Error; err != nil {
				return err
			}
			return migrating.pass(ctx)
		}
	}})
	var migrations sync.WaitGroup
	for range 2 {
		migrations.Go(func() { same(t, "the migration's error", w.Migrate(t.Context()), nil) })
	}
	migrating.await(1)
	await.Until(t, "the wait is logged", func() bool {
		return strings.Contains(w.log.String(), "waiting for another process to finish migrating")
	})
	// The first release takes this key, for the session, to migrate.
	same(t, "locks under the released key", w.number("SELECT pg_try_advisory_xact_lock(?)::int", int64(0x72756e6465736b03)), 0)
	id := w.submit(whole)
	w.begin(id)
	g.await(1)
	w.lose(id)
	migrating.open()
	migrations.Wait()
}

func TestASerializableDefaultChangesNothingButTheWorksOwnTransactions(t *testing.T) {
	t.Parallel()
	address, strict := urlWith(t, "default_transaction_isolation=serializable")
	g, isolation := newGate(t), make(chan string, 1)
	w := newWorldAt(t, address, 0, app{tune: strict, whole: opaque(func(ctx context.Context, r *plainRun) (ix.Result, error) {
		var level string
		err := r.DB.Transaction(func(tx *gorm.DB) error { return tx.Raw("SHOW transaction_isolation").Scan(&level).Error })
		isolation <- level
		return ix.Result{}, errors.Join(err, g.pass(ctx))
	})})
	id := w.submit(whole)
	turn := w.begin(id)
	same(t, "the work's isolation", await.Receive(t, "the work", isolation), "serializable")
	// Each renewal meets a newer version of the run's row, as it does behind a checkpoint.
	for range 5 {
		release := w.hold("UPDATE rundesk.runs SET log_lines = log_lines")
		w.untilBlocked()
		release()
	}
	g.open()
	turn.wait()
	w.expect(id, models.Completed, counts{})
	same(t, "a renewal failed", strings.Contains(w.log.String(), "could not renew"), false)
}

func TestEverythingWorksBehindPgBouncerAndLeavesNothingInItsSessions(t *testing.T) {
	t.Parallel()
	direct := pgtest.EmptyURL(t)
	admin := pgtest.Open(t, direct)
	var name string
	admin.Raw("SELECT current_database()").Scan(&name)
	for _, setting := range []string{"lock_timeout = '300ms'", "extra_float_digits = 0"} {
		same(t, "setting a default", admin.Exec("ALTER DATABASE "+name+" SET "+setting).Error, nil)
	}
	const sessions = 4
	pooled := pgtest.Bouncer(t, direct, sessions)
	behind := app{each: editing(addHit, undoable), tune: func(o *engine.Options) {
		o.DatabaseURL = pooled
		o.Migrate = func(_ context.Context, db *gorm.DB) error { return db.Exec(schema).Error }
	}}
	w := (&world{t: t, url: direct, db: admin, log: &logBuffer{}}).deploy(behind)
	w.must(w.Migrate(t.Context()))
	w.addItems(1, 500)
	w.serve()

	release, id := w.hold("SELECT FROM items WHERE id = 70 FOR UPDATE"), w.submit()
	w.untilWaiting(id, "Waiting for Item 70,")
	w.untilRenewed(id)
	release()
	w.untilEnded(id)
	w.expectHits(ones(500))
	w.untilEnded(w.retry(id, models.RetryUndo))
	w.expectHits(zeros(500))
	same(t, "warnings", strings.Contains(w.log.String(), "WARN"), false)

	// Open transactions take every session of the pool.
	other := pgtest.Open(t, pooled+"&default_query_exec_mode=exec")
	for range sessions {
		tx := other.Begin()
		defer tx.Rollback()
		var left string
		w.must(tx.Raw(`SELECT concat((SELECT string_agg(name, ' ') FROM pg_settings WHERE source = 'session' AND name <> 'client_encoding'),
			(SELECT min(name) FROM pg_prepared_statements), (SELECT min(channel) FROM pg_listening_channels() AS channel),
			(SELECT min(locktype) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`).Scan(&left).Error)
		same(t, "left in a session", left, "")
	}
}

func TestFreezingAllMatchingLeavesThePagesPoolAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: perRecord(justHit)})
	pages, inline := pgtest.Watch(t, w.Pools.Pages.DB), pgtest.Watch(t, w.Pools.Inline.DB)
	var onPages []string
	onInline := inline.During(func() { onPages = pages.During(func() { w.submit() }) })
	const freezing = "INSERT INTO rundesk.selection_packs"
	same(t, "freezes on each pool", []int{having(onPages, freezing), having(onInline, freezing)}, []int{0, 1})
}

func TestARoleNamedLikeTheSchemaIsToldWhatToSetBehindPgBouncer(t *testing.T) {
	t.Parallel()
	direct := pgtest.EmptyURL(t)
	admin := pgtest.Open(t, direct)
	var name string
	admin.Raw("SELECT current_database()").Scan(&name)
	same(t, "setting the default", admin.Exec("ALTER ROLE rundesk IN DATABASE "+name+` SET search_path = "$user", public`).Error, nil)
	w := (&world{t: t, url: pgtest.Bouncer(t, direct, 1), log: &logBuffer{}}).deploy(app{})
	contains(t, "the refusal", fmt.Sprint(w.Migrate(t.Context())), "ALTER ROLE rundesk SET search_path = public")
}

func TestATransactionBeginsPastConnectionsThatDiedInThePool(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0, app{tune: func(o *engine.Options) { o.DatabaseURL += "&application_name=doomed" }})
	for _, begin := range []func() error{
		func() error { return w.Pools.Inline.Transaction(func(*gorm.DB) error { return nil }) },
		func() error {
			tx, err := database.Begin(t.Context(), w.Pools.Inline.DB)
			if err == nil {
				tx.Close()
			}
			return err
		},
	} {
		w.must(begin())
		w.exec("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'doomed'")
		w.must(begin())
	}
}
