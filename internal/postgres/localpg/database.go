//go:build unix

package localpg

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser           = "rundesk"
	databaseName        = "rundesk"
	maintenanceDatabase = "postgres"
)

func (s socketDir) ping(ctx context.Context, database string) error {
	conn, err := pgx.Connect(ctx, s.url(database))
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

// isLastingRefusal tells a server that says no, or a PG* variable that pgx rejects, from a server that
// is still starting.
func isLastingRefusal(err error) bool {
	const cannotConnectNow = "57P03"
	if _, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		return true
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code != cannotConnectNow
}

func (s socketDir) ensureDatabase(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, s.url(maintenanceDatabase))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", databaseName).Scan(&exists)
	if err != nil || exists {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+databaseName)
	return err
}
