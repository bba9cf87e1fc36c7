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

// isPermanentError reports whether a failure to connect will not pass with time: the server says no, or pgx rejects a PG*
// variable. A server that is still starting is not one.
func isPermanentError(err error) bool {
	const cannotConnectNow = "57P03"
	if _, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		return true
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code != cannotConnectNow
}

// ensureDatabase creates the application's database if it is missing.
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
	// ICU sorts names as people do, where the cluster's locale would put "de Vries" after "Zoë".
	_, err = conn.Exec(ctx, "CREATE DATABASE "+databaseName+" TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
	if lacksICU(err) {
		_, err = conn.Exec(ctx, "CREATE DATABASE "+databaseName)
	}
	return err
}

// lacksICU reports whether a database was refused by PostgreSQL 14, which has no such option, or by a build without ICU.
func lacksICU(err error) bool {
	const syntaxError, featureNotSupported = "42601", "0A000"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (refusal.Code == syntaxError || refusal.Code == featureNotSupported)
}
