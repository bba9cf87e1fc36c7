package pgtest_test

import (
	"fmt"
	"os"
	"testing"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const countTables = "SELECT count(*) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"

func TestURLGivesParallelTestsTheirOwnMigratedDatabases(t *testing.T) {
	t.Parallel()
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			db := pgtest.Open(t, pgtest.URL(t))
			if scalar(t, db, countTables) == "0" {
				t.Error("the database has no tables, want Rundesk's")
			}
			execute(t, db, "CREATE TABLE only_once ()")
		})
	}
}

func TestEmptyURLHasNoTables(t *testing.T) {
	t.Parallel()
	if got := scalar(t, pgtest.Open(t, pgtest.EmptyURL(t)), countTables); got != "0" {
		t.Errorf("the database has %s tables, want none", got)
	}
}

func TestDatabaseIsDroppedDespiteOpenConnections(t *testing.T) {
	t.Parallel()
	var name string
	t.Run("leaves a connection open", func(inner *testing.T) {
		name = scalar(inner, pgtest.Open(t, pgtest.EmptyURL(inner)), "SELECT current_database()")
	})
	db := pgtest.Open(t, pgtest.EmptyURL(t))
	if scalar(t, db, "SELECT count(*) FROM pg_database WHERE datname = ?", name) != "0" {
		t.Errorf("%s outlived its test", name)
	}
}

func TestOwnServerKeepsItsURLAndCommittedData(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	server := pgtest.NewServer(t)
	url := server.URL()
	db := pgtest.Open(t, url)
	if got := scalar(t, db, "SHOW fsync"); got != "on" {
		t.Errorf("fsync = %s, want on", got)
	}
	// Crash recovery empties unlogged tables, which tells it from a clean restart.
	execute(t, db, "CREATE TABLE logged AS SELECT 1; CREATE UNLOGGED TABLE unlogged AS SELECT 1")
	const rowCounts = "SELECT (SELECT count(*) FROM logged) || ',' || (SELECT count(*) FROM unlogged)"

	server.Restart()
	db = pgtest.Open(t, url)
	if got := scalar(t, db, rowCounts); got != "1,1" {
		t.Errorf("logged and unlogged rows after Restart = %s, want 1,1", got)
	}

	server.Crash()
	if db.Exec("SELECT 1").Error == nil {
		t.Error("the server answers after Crash")
	}
	server.Start()
	if got := scalar(t, pgtest.Open(t, url), rowCounts); got != "1,0" {
		t.Errorf("logged and unlogged rows after Crash = %s, want 1,0", got)
	}
	if server.URL() != url {
		t.Errorf("URL changed from %s to %s", url, server.URL())
	}
}

func execute(t *testing.T, db *gorm.DB, statement string) {
	t.Helper()
	if err := db.Exec(statement).Error; err != nil {
		t.Fatal(err)
	}
}

func scalar(t *testing.T, db *gorm.DB, query string, args ...any) string {
	t.Helper()
	var value string
	if err := db.Raw(query, args...).Row().Scan(&value); err != nil {
		t.Fatal(err)
	}
	return value
}
