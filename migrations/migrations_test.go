package migrations_test

import (
	"database/sql"
	"errors"
	"os"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/migrations"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func open(t *testing.T, url string) *sql.DB {
	t.Helper()
	db, err := pgtest.Open(t, url).DB()
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestSeveralMigratorsAtOnceKeepToTheirOwnSchema(t *testing.T) {
	url := pgtest.EmptyURL(t)
	db := open(t, url)
	if err := migrations.Check(t.Context(), db); !errors.Is(err, migrations.ErrBehind) {
		t.Fatalf("an empty database gave %v", err)
	}
	var group errgroup.Group
	for range 3 {
		own := open(t, url)
		group.Go(func() error { return migrations.Up(t.Context(), own) })
	}
	if err := errors.Join(group.Wait(), migrations.Check(t.Context(), db)); err != nil {
		t.Fatal(err)
	}
	var strays int
	err := db.QueryRowContext(t.Context(), "SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace").Scan(&strays)
	if err != nil || strays != 0 {
		t.Errorf("%d objects in the schema public (%v)", strays, err)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	db := open(t, pgtest.URL(t))
	if _, err := db.ExecContext(t.Context(), "INSERT INTO rundesk.schema_versions (version_id, is_applied) VALUES (9999, true)"); err != nil {
		t.Fatal(err)
	}
	if err := migrations.Up(t.Context(), db); !errors.Is(err, migrations.ErrAhead) {
		t.Errorf("got %v", err)
	}
}

func TestTheReleaseBeforeAMigrationCanStillStart(t *testing.T) {
	db := open(t, pgtest.URL(t))
	// The first release's own check, which it passes only with 2.
	var version int
	err := db.QueryRowContext(t.Context(), "SELECT max(version_id) FROM rundesk.schema_versions").Scan(&version)
	if err != nil || version != 2 {
		t.Errorf("the first release would find version %d (%v)", version, err)
	}

	// What the next release's migration does, if it shuts out only the first.
	_, err = db.ExecContext(t.Context(), `INSERT INTO rundesk.migrations (version_id, is_applied) VALUES (9999, true);
		INSERT INTO rundesk.schema_versions (version_id, is_applied) VALUES (3, true)`)
	if err := errors.Join(err, migrations.Check(t.Context(), db), migrations.Up(t.Context(), db)); err != nil {
		t.Error(err)
	}
}
