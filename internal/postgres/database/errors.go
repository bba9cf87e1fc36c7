package database

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Cancelled is the SQLSTATE of a statement that was cancelled, or ran into statement_timeout.
const Cancelled = "57014"

// LockNotAvailable is the SQLSTATE of a statement that ran into lock_timeout or NOWAIT.
const LockNotAvailable = "55P03"

// SQLState returns PostgreSQL's code for err, or "" if err is not PostgreSQL's.
func SQLState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// Unreachable reports whether err, from a database call, says that the server or the connection is gone.
func Unreachable(err error) bool {
	if cannotConnect(err) {
		return true
	}
	if code := SQLState(err); code != "" {
		// Connection exceptions, shutdowns, and a session ended for idling in a transaction.
		return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57P") || code == "25P03"
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	for _, gone := range []error{driver.ErrBadConn, sql.ErrConnDone, pgconn.ErrConnClosed, io.ErrUnexpectedEOF, ErrInterrupted} {
		if errors.Is(err, gone) {
			return true
		}
	}
	return false
}

func cannotConnect(err error) bool {
	_, ok := errors.AsType[*pgconn.ConnectError](err)
	return ok
}

// Contended reports whether err is a deadlock, a serialization failure or a stale prepared statement, so that the
// transaction may pass if tried again.
func Contended(err error) bool {
	const serialization, deadlock = "40001", "40P01"
	return SQLState(err) == serialization || SQLState(err) == deadlock || stalePlan(err)
}

// stalePlan reports whether a prepared statement was refused because the type of one of its columns has changed.
func stalePlan(err error) bool {
	const unsupported = "0A000"
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == unsupported && pgErr.Routine == "RevalidateCachedQuery"
}

// tooManyConnections reports whether a connection was refused because the server, the database or the role has none left.
func tooManyConnections(err error) bool { return SQLState(err) == "53300" }

// Transient reports whether a database call that returned err is worth another try.
func Transient(err error) bool { return Unreachable(err) || Contended(err) }

// FromPostgres reports whether err is known to be the database's, and not that of some other connection.
func FromPostgres(err error) bool {
	return cannotConnect(err) || SQLState(err) != "" || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}
