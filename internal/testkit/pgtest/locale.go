package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

// CLocaleURL is like EmptyURL, but the database has the locale C and an encoding such as UTF8.
func CLocaleURL(t testing.TB, encoding string) string {
	t.Helper()
	address := EmptyURL(t)
	config, err := pgx.ParseConfig(address)
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	// Under the same name, so that it is dropped as the other would have been.
	for _, statement := range []string{
		"DROP DATABASE " + config.Database,
		"CREATE DATABASE " + config.Database + " TEMPLATE template0 LOCALE 'C' ENCODING '" + encoding + "'",
		"ALTER DATABASE " + config.Database + " SET client_encoding = 'UTF8'",
	} {
		if _, err := shared.admin.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("pgtest: %s: %v", statement, err)
		}
	}
	return address
}
