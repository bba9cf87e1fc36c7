// Package migrations creates and upgrades the PostgreSQL schema "rundesk",
// which holds Rundesk's tables and River's.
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
	versionTable = "rundesk.schema_versions"
	// riverVersion is pinned, so that upgrading River alone never changes the schema.
	riverVersion = 8
)

// ErrBehind is returned by Check for a database that Up has yet to upgrade.
var ErrBehind = errors.New("the database has not been migrated for this version")

// ErrAhead is returned for a database that a later release has upgraded.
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
	provider, err := newProvider(db)
	if err != nil {
		return err
	}
	err = database.WithLock(ctx, db, database.MigrationLock, func() error {
		// River's migrations add an enum value and then use it, so they cannot share a transaction.
		// They come before goose takes its connection, so that two are enough, and skip what has been done.
		if err := migrateRiver(ctx, db); err != nil {
			return err
		}
		_, err := provider.Up(ctx)
		return err
	})
	if err != nil {
		return fmt.Errorf("migrate the schema rundesk: %w", err)
	}
	return nil
}

// Check returns nil if the schema is the one this release works with. It writes nothing.
func Check(ctx context.Context, db *sql.DB) error {
	provider, err := newProvider(db)
	if err != nil {
		return err
	}
	sources := provider.ListSources()
	want := sources[len(sources)-1].Version

	var exists bool
	if err := db.QueryRowContext(ctx, `SELECT to_regclass($1) IS NOT NULL`, versionTable).Scan(&exists); err != nil {
		return err
	}
	var have int64
	if exists {
		if err := db.QueryRowContext(ctx, `SELECT coalesce(max(version_id), 0) FROM `+versionTable).Scan(&have); err != nil {
			return err
		}
	}
	switch {
	case have < want:
		return ErrBehind
	case have > want:
		return ErrAhead
	}
	return nil
}

// newProvider returns goose, set up for the embedded SQL files and Rundesk's own table of versions.
func newProvider(db *sql.DB) (*goose.Provider, error) {
	return goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName(versionTable),
		goose.WithDisableGlobalRegistry(true),
		// Version 1 is River's tables, which Up makes itself.
		goose.WithGoMigrations(goose.NewGoMigration(1, nil, nil)),
	)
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
