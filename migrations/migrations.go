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
	"github.com/pressly/goose/v3/lock"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed *.sql
var files embed.FS

const (
	versionTable = "rundesk.schema_versions"
	// riverVersion is pinned, so that upgrading River alone never changes the schema.
	riverVersion = 8
	// Advisory locks of our own: the host may be running goose under its default one.
	schemaLock  = 0x72756e6465736b01
	migrateLock = 0x72756e6465736b02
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
		END $$`, schemaLock))
	if err != nil {
		return fmt.Errorf("create the schema rundesk: %w", err)
	}
	provider, err := newProvider(db)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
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

func newProvider(db *sql.DB) (*goose.Provider, error) {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(migrateLock), lock.WithLockTimeout(1, 600))
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(goose.DialectPostgres, db, files,
		goose.WithTableName(versionTable),
		goose.WithSessionLocker(locker),
		goose.WithDisableGlobalRegistry(true),
		// River's migrations add an enum value and then use it, so they cannot share a transaction.
		goose.WithGoMigrations(goose.NewGoMigration(1, &goose.GoFunc{RunDB: migrateRiver}, nil)),
	)
}

func migrateRiver(ctx context.Context, db *sql.DB) error {
	migrator, err := rivermigrate.New(riverdatabasesql.New(db),
		&rivermigrate.Config{Schema: "rundesk", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: riverVersion})
	return err
}
