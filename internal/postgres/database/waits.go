package database

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// WaitTracker follows the statements that are sent under one context, to tell whether they wait for a connection or a
// lock.
type WaitTracker struct {
	// refused counts the callers for whom the server has no connection left.
	refused atomic.Int32
	// running maps a backend's process id to the time at which its statement began.
	running sync.Map
}

type waitsKey struct{}

// WithWaitTracker returns a context whose statements are tracked. If the server has no connection left, they wait for one
// until the context ends.
func WithWaitTracker(ctx context.Context) (context.Context, *WaitTracker) {
	waits := &WaitTracker{}
	return context.WithValue(ctx, waitsKey{}, waits), waits
}

func waitsOf(ctx context.Context) *WaitTracker {
	waits, _ := ctx.Value(waitsKey{}).(*WaitTracker)
	return waits
}

// AwaitsConnection reports whether a statement waits because the server has no connection left.
func (w *WaitTracker) AwaitsConnection() bool { return w.refused.Load() > 0 }

// Lock says what a statement waits to lock. Table is empty unless that is a table or a row, and Row unless it is a row.
type Lock struct {
	Table   string
	TableID uint32
	// Row is a ctid.
	Row string
}

// AwaitedLock returns a lock that one of the statements is waiting for, or nil. It asks through pool.
func (w *WaitTracker) AwaitedLock(ctx context.Context, pool Pool) (*Lock, error) {
	var slow []uint32
	w.running.Range(func(backend, began any) bool {
		if time.Since(began.(time.Time)) > sampleEvery {
			slow = append(slow, backend.(uint32))
		}
		return true
	})
	if len(slow) == 0 {
		return nil, nil
	}
	// Whoever waits for a row holds its place in the row's queue, and waits for the transaction that has the row.
	rows, err := pool.Pgx.Query(ctx, `
		WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE pid = ANY($1))
		SELECT coalesce(relname::text, ''), coalesce(relation, 0), CASE WHEN locktype = 'tuple' THEN format('(%s,%s)', page, tuple) ELSE '' END
		FROM locks LEFT JOIN pg_class ON pg_class.oid = relation
		WHERE pid IN (SELECT pid FROM locks WHERE NOT granted) AND (locktype = 'tuple' OR NOT granted)
		ORDER BY relation NULLS LAST LIMIT 1`, slow)
	if err != nil {
		return nil, err
	}
	locks, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[Lock])
	if err != nil || len(locks) == 0 {
		return nil, err
	}
	return locks[0], nil
}

// tracer is pgx's hook around every statement. It tells trackers which are running, and notices stale prepared statements.
type tracer struct{ pools *Pools }

func (tracer) TraceQueryStart(ctx context.Context, conn *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	if waits := waitsOf(ctx); waits != nil {
		waits.running.Store(backendPIDOf(conn), time.Now())
	}
	return ctx
}

func (t tracer) TraceQueryEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryEndData) {
	if waits := waitsOf(ctx); waits != nil {
		waits.running.Delete(backendPIDOf(conn))
	}
	// A table has changed. Every connection may have prepared statements on it, and each would fail once.
	if stalePlan(data.Err) {
		for _, pool := range t.pools.all() {
			pool.Pgx.Reset()
		}
	}
}
