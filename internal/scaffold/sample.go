package scaffold

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A sample is kept small, since the database may be in use.
const (
	sampleRows    = 10_000
	sampleTimeout = "1s"
)

// The SQLSTATEs of a statement that has run out of time.
const (
	queryCanceled    = "57014"
	lockNotAvailable = "55P03"
)

// sampleTables reads the first rows of each table, to learn what the catalog does not say: whether it can be read at
// all, and which columns hold NaN or infinity. It returns those that can be read.
func sampleTables(ctx context.Context, tx pgx.Tx, tables []*table, found *report) ([]*table, error) {
	var readable []*table
	for _, t := range tables {
		err := sample(ctx, tx, t)
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			readable = append(readable, t)
		case !refused || tx.Conn().IsClosed():
			return nil, fmt.Errorf("read %q: %w", t, err)
		case refusal.Code == queryCanceled, refusal.Code == lockNotAvailable:
			found.add(toCheck, t.String(), "reading its first rows took too long, so its list may be slow")
			readable = append(readable, t)
		default:
			found.add(skippedTables, t.String(), "reading it failed: "+refusal.Message)
		}
	}
	return readable, nil
}

// sample sets NotFinite on a table's columns.
func sample(ctx context.Context, tx pgx.Tx, t *table) error {
	tests, results := []string{"count(*)"}, []any{nil}
	for _, c := range t.Columns {
		if test := notFiniteSQL(c); test != "" {
			tests = append(tests, "coalesce(bool_or("+test+"), false)")
			results = append(results, &c.NotFinite)
		}
	}
	savepoint, err := tx.Begin(ctx)
	if err != nil {
		return err
	}
	// Rolling back gives up the table's lock too. If that fails, so does the next statement.
	defer func() { _ = savepoint.Rollback(ctx) }()
	if _, err := savepoint.Exec(ctx, "SET LOCAL statement_timeout = '"+sampleTimeout+"'"); err != nil {
		return err
	}
	query := fmt.Sprintf("SELECT %s FROM (SELECT * FROM %s LIMIT %d) AS sample",
		strings.Join(tests, ", "), pgx.Identifier{t.Schema, t.Name}.Sanitize(), sampleRows)
	return savepoint.QueryRow(ctx, query).Scan(results...)
}

// notFiniteSQL returns the condition that a column has a value that its Go type cannot hold, or "" if there can be none.
func notFiniteSQL(c *column) string {
	name := pgx.Identifier{c.Name}.Sanitize()
	switch c.Base {
	case "numeric":
		return name + "::text IN ('NaN', 'Infinity', '-Infinity')"
	case "date", "timestamp", "timestamptz":
		return "NOT isfinite(" + name + ")"
	}
	return ""
}
