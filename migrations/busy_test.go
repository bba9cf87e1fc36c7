package migrations_test

import (
	"os"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/migrations"
)

// An all-or-nothing run of the release before may hold its transaction for hours.
func TestUpgradingWaitsForALongTransactionWithoutHoldingUpOthers(t *testing.T) {
	url := pgtest.EmptyURL(t)
	db, ctx := open(t, url), t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile("../internal/release/testdata/schema-2.sql")
	must(err)
	_, err = db.ExecContext(ctx, string(released))
	must(err)

	long, err := db.BeginTx(ctx, nil)
	must(err)
	defer func() { _ = long.Rollback() }()
	_, err = long.ExecContext(ctx, "LOCK rundesk.audit_log IN ROW EXCLUSIVE MODE")
	must(err)
	migrator := open(t, url)
	upgraded := make(chan error, 1)
	go func() { upgraded <- migrations.Up(ctx, migrator) }()
	await.Until(t, "the migration has tried for the lock", func() (tried bool) {
		must(db.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event IN ('relation', 'PgSleep'))`).Scan(&tried))
		return tried
	})
	// Were the migration to keep its locks while it waits, this would wait until the long transaction ends.
	_, err = db.ExecContext(ctx, "SET LOCAL lock_timeout = '10s'; UPDATE rundesk.runs SET moved_at = now()")
	must(err)
	must(long.Commit())
	must(await.Receive(t, "the migration to end", upgraded))
}
