// Package migrations creates and upgrades the PostgreSQL schema "rundesk",
// which holds Rundesk's tables and River's.
//
// A migration leaves the release before it working, so that release must still be able to start: in the middle of a
// deploy, or to roll one back. The first release starts only while the highest version in rundesk.schema_versions is
// its own, which is 2. So later migrations are recorded in rundesk.migrations, and the older table now says what a
// program must know to start. A migration that shuts out the programs before version N inserts N there.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"log/slog"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

//go:embed *.sql
var files embed.FS

const (
	requiredTable = "rundesk.schema_versions"
	appliedTable  = "rundesk.migrations"
	// firstRelease is the last migration that is recorded in requiredTable.
	firstRelease = 2
	// riverVersion is pinned, so that upgrading River alone never changes the schema.
	riverVersion = 8
)

// ErrBehind is returned by Check for a database that Up has yet to upgrade.
var ErrBehind = errors.New("the database has not been migrated for this version")

// ErrAhead is returned for a database that a later release has upgraded past what this one can work with.
var ErrAhead = errors.New("the database was migrated by a newer version of this program: run that version")

// Up applies the missing migrations. Several processes may call it at once.
// db must allow at least two open connections.
func Up(ctx context.Context, db *sql.DB) error {
	if err := Check(ctx, db); !errors.Is(err, ErrBehind) {
		return err
	}
	_, err := db.ExecContext(ctx, fmt.Sprintf(
		`DO $$ BEGIN
			PERFORM pg_advisory_xact_lock(%d);
			IF to_regnamespace('rundesk') IS NULL THEN CREATE SCHEMA IF NOT EXISTS rundesk; END IF;
		END $$`, database.SchemaLock))
	if err != nil {
		return fmt.Errorf("create the schema rundesk: %w", err)
	}
	first, later, err := newProviders(db)
	if err != nil {
		return err
	}
	err = database.WithLock(ctx, db, database.MigrationLock, func() error {
		// River's migrations add an enum value and then use it, so they cannot share a transaction.
		// They come before goose takes its connection, so that two are enough, and skip what has been done.
		if err := migrateRiver(ctx, db); err != nil {
			return err
		}
		if _, err := first.Up(ctx); err != nil {
			return err
		}
		_, err := later.Up(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("migrate the schema rundesk: %w", err)
	}
	return nil
}

// Check returns nil if this release works with the schema. It writes nothing.
func Check(ctx context.Context, db *sql.DB) error {
	_, later, err := newProviders(db)
	if err != nil {
		return err
	}
	sources := later.ListSources()
	known := sources[len(sources)-1].Version

	required, err := highestVersion(ctx, db, requiredTable)
	if err != nil {
		return err
	}
	if required > known {
		return ErrAhead
	}
	applied, err := highestVersion(ctx, db, appliedTable)
	if err != nil {
		return err
	}
	if applied < known {
		return ErrBehind
	}
	return nil
}

// highestVersion reads one of goose's tables, and gives 0 if there is none yet.
func highestVersion(ctx context.Context, db *sql.DB, table string) (version int64, err error) {
	var exists bool
	err = db.QueryRowContext(ctx, `SELECT to_regclass($1) IS NOT NULL`, table).Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	err = db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM `+table).Scan(&version)
	return version, err
}

// newProviders returns goose, set up for the first release's migrations and for the later ones.
func newProviders(db *sql.DB) (first, later *goose.Provider, err error) {
	later, err = goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName(appliedTable),
		goose.WithDisableGlobalRegistry(true),
		goose.WithExcludeVersions([]int64{firstRelease}),
	)
	if err != nil {
		return nil, nil, err
	}
	var laterVersions []int64
	for _, source := range later.ListSources() {
		laterVersions = append(laterVersions, source.Version)
	}
	first, err = goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName(requiredTable),
		goose.WithDisableGlobalRegistry(true),
		goose.WithExcludeVersions(laterVersions),
		// Version 1 is River's tables, which Up makes itself.
		goose.WithGoMigrations(goose.NewGoMigration(1, nil, nil)),
	)
	return first, later, err
}

// migrateRiver brings River's tables to riverVersion.
func migrateRiver(ctx context.Context, db *sql.DB) error {
	migrator, err := rivermigrate.New(riverdatabasesql.New(db),
		&rivermigrate.Config{Schema: "rundesk", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: riverVersion})
	return err
}
