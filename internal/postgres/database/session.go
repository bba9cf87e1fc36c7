package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// setting is a PostgreSQL setting that Rundesk's statements depend on, whatever the role or the database has. value is an
// SQL expression.
type setting struct{ name, value string }

var (
	// exactTextSettings make a value's text read back as the same value. Setting ISO keeps the order of day and month in input.
	exactTextSettings = []setting{{"extra_float_digits", "'3'"}, {"DateStyle", "'ISO'"}}

	// pageSettings turn JIT off. PostgreSQL overrates what a search through a link costs, and would spend longer compiling it than running it.
	pageSettings = slices.Concat(exactTextSettings, []setting{{"jit", "'off'"}})

	// workSettings leave time limits to Rundesk, which can tell waiting from working.
	// Tx.Call gives an application's statements their statement_timeout back.
	workSettings = slices.Concat(exactTextSettings, []setting{
		{"lock_timeout", "'0'"}, {"statement_timeout", "'0'"}, {"transaction_timeout", "'0'"}, {"idle_in_transaction_session_timeout", "'0'"},
		// An outside call must not follow a record of it that a crash can lose.
		{"synchronous_commit", "replace(current_setting('synchronous_commit'), 'off', 'on')"},
	})

	// internalSettings are for the pools on which only Rundesk's own statements run.
	internalSettings = slices.Concat(workSettings, []setting{{"default_transaction_isolation", "'read committed'"}, {"idle_session_timeout", "'0'"}})
)

// setStatement returns a statement that applies settings, to the transaction if local and otherwise to the session, and
// selects the backend's process id. It skips those that this version of PostgreSQL does not have.
func setStatement(settings []setting, local bool) string {
	selected := []string{"pg_backend_pid()"}
	for _, p := range settings {
		selected = append(selected, fmt.Sprintf(
			"CASE WHEN current_setting('%[1]s', TRUE) IS NOT NULL THEN set_config('%[1]s', %[2]s, %[3]t) END", p.name, p.value, local))
	}
	return "SELECT pid FROM (SELECT " + strings.Join(selected, ", ") + ") AS pinned(pid)"
}

// serverInfo is what the first connection finds out about the server, or the pooler in front of it.
type serverInfo struct {
	known, pooled atomic.Bool
	// ownSchemaFirst is set for a role named like Rundesk's schema, which the default search path puts first.
	// The application's tables would be created in it, and its "users" would be Rundesk's.
	ownSchemaFirst atomic.Bool
}

// Pooled reports whether connections go through a pooler, such as PgBouncer. It may give each
// transaction another session, so nothing can be kept in one. It is false until a connection has been made.
func (p *Pools) Pooled() bool { return p.server.pooled.Load() }

// beforeConnect is pgx's hook. It inspects the server the first time, and turns named prepared statements off behind a
// pooler.
func (s *serverInfo) beforeConnect(ctx context.Context, config *pgx.ConnConfig) error {
	if !s.known.Load() {
		if err := s.detect(ctx, config); err != nil {
			return err
		}
		s.known.Store(true)
	}
	if s.pooled.Load() && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
}

var errPooledSchema = errors.New("the role is named like Rundesk's schema, and a pooler in transaction mode keeps Rundesk from taking that " +
	"out of its search_path; run ALTER ROLE rundesk SET search_path = public, and have the pooler reconnect")

// detect fills s in, through a connection of its own. A pooler gives itself away by making up the process id that it
// greets a client with.
func (s *serverInfo) detect(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var backend uint32
	var searchPath string
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid(), current_setting('search_path')", pgx.QueryExecModeExec).Scan(&backend, &searchPath)
	if err != nil {
		return err
	}
	s.pooled.Store(backend != conn.PgConn().PID())
	s.ownSchemaFirst.Store(config.User == ownSchema && strings.Contains(searchPath, `"$user", `))
	if s.pooled.Load() && s.ownSchemaFirst.Load() {
		return checkSessionMode(ctx, config, backend)
	}
	return nil
}

// checkSessionMode fails if the pooler is in transaction mode: if it gives a second client the backend of one that is
// still connected.
func checkSessionMode(ctx context.Context, config *pgx.ConnConfig, backend uint32) error {
	second, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer second.Close(ctx)
	var shared bool
	err = second.QueryRow(ctx, "SELECT pg_backend_pid() = $1", pgx.QueryExecModeExec, int64(backend)).Scan(&shared)
	if shared {
		return errPooledSchema
	}
	return err
}

const ownSchema = "rundesk"

// afterConnect is pgx's hook. It gives a new connection the time zone and, unless it goes through a pooler, the pool's
// settings.
func (p *sqlPool) afterConnect(ctx context.Context, conn *pgx.Conn) error {
	conn.TypeMap().RegisterType(&pgtype.Type{Name: "timestamp", OID: pgtype.TimestampOID, Codec: &pgtype.TimestampCodec{ScanLocation: p.pools.Zone}})
	var settings []setting
	if !p.pools.Pooled() {
		conn.PgConn().CustomData()[backendKey] = conn.PgConn().PID()
		settings = p.settings
	}
	if p.pools.server.ownSchemaFirst.Load() {
		settings = append(slices.Clip(settings), setting{"search_path", `replace(current_setting('search_path'), '"$user", ', '')`})
	}
	if len(settings) == 0 {
		return nil
	}
	_, err := conn.Exec(ctx, setStatement(settings, false))
	return err
}

// backendKey is where a connection keeps the id of its backend, while that is known.
const backendKey = "rundesk:backend"

// forgetBackend is called as a connection is taken from its pool. Behind a pooler, its next transaction may run on another
// backend.
func (s *serverInfo) forgetBackend(_ context.Context, conn *pgx.Conn) (usable bool, err error) {
	if s.pooled.Load() {
		delete(conn.PgConn().CustomData(), backendKey)
	}
	return true, nil
}

// backendPIDOf returns the process id of a connection's backend, or 0 if it is not known.
func backendPIDOf(conn *pgx.Conn) uint32 {
	backend, _ := conn.PgConn().CustomData()[backendKey].(uint32)
	return backend
}
