package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"
)

// LockKey is one of Rundesk's fixed advisory locks: "rundesk" in ASCII, and a number.
// Other releases run beside this one, so a key never changes its meaning.
type LockKey int64

// The fixed keys. The others are made from a run's id or hashed from a name.
const (
	// SchemaLock covers the creation of Rundesk's schema, and MigrationLock its migrations.
	SchemaLock LockKey = 0x72756e6465736b01 + iota
	MigrationLock
	// AppMigrationLock covers Config.Migrate. The reaper of the first release takes it too.
	AppMigrationLock
	// ReaperLock lets one process sweep at a time.
	ReaperLock
)

type logKey struct{}

// WithLog returns a context under which WithLock logs to log, and not to the default logger.
func WithLog(ctx context.Context, log *slog.Logger) context.Context {
	return context.WithValue(ctx, logKey{}, log)
}

// WithLock waits for the advisory lock key, and holds it and one of db's connections while work runs, so that only one
// process migrates at a time. The lock is a transaction's, so a pooler cannot leave it behind in a session.
func WithLock(ctx context.Context, db *sql.DB, key LockKey, work func() error) error {
	log, _ := ctx.Value(logKey{}).(*slog.Logger)
	const logEvery = 10 * time.Second
	logAt := time.Now().Add(time.Second)
	// Polled: a statement that waited would hold a snapshot, which CREATE INDEX CONCURRENTLY waits for in turn.
	for {
		if taken, err := tryWithLock(ctx, db, key, work); taken || err != nil {
			return err
		}
		if time.Now().After(logAt) {
			logAt = time.Now().Add(logEvery)
			cmp.Or(log, slog.Default()).Warn("waiting for another process to finish migrating", "lock", int64(key), "backend", holderOf(ctx, db, key))
		}
		if err := Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}

// tryWithLock calls work under the lock if that is free now, and reports whether it was.
func tryWithLock(ctx context.Context, db *sql.DB, key LockKey, work func() error) (taken bool, err error) {
	// The lock must last until work has returned, even if ctx ends.
	held, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	stopWatching := context.AfterFunc(ctx, release)
	tx, err := db.BeginTx(held, readCommitted)
	stopWatching()
	if err != nil {
		return false, cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = tx.Rollback() }() // It has written nothing, and a lost connection frees the lock too.
	err = tx.QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock($1)", int64(key)).Scan(&taken)
	if err != nil || !taken {
		return false, err
	}
	// Turns off the timeouts that would end this idle transaction.
	// With no arguments it is sent as plain text, which also drops the last statement's snapshot.
	if _, err := tx.ExecContext(ctx, setStatement(workSettings, true)); err != nil {
		return false, fmt.Errorf("keep the migration lock: %w", err)
	}
	return true, work()
}

// holderOf returns the backend that holds key, or 0 if that is not known.
func holderOf(ctx context.Context, db *sql.DB, key LockKey) (backend int) {
	_ = db.QueryRowContext(ctx, `
		SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = $1
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, int64(key)).Scan(&backend)
	return backend
}
