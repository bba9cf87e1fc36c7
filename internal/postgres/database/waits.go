package database

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// Waits follows the statements that are sent under one context, to say what holds them up.
type Waits struct {
	// refused counts the callers for whom the server has no connection left.
	refused atomic.Int32
	// running holds when each backend's statement began.
	running sync.Map
}

type waitsKey struct{}

// WithWaits returns a context whose statements are followed. They wait for a free connection until it ends.
func WithWaits(ctx context.Context) (context.Context, *Waits) {
	waits := &Waits{}
	return context.WithValue(ctx, waitsKey{}, waits), waits
}

func waitsOf(ctx context.Context) *Waits {
	waits, _ := ctx.Value(waitsKey{}).(*Waits)
	return waits
}

// ForConnection reports whether a statement waits because the server has no connection left.
func (w *Waits) ForConnection() bool { return w.refused.Load() > 0 }

// Lock is one that a statement waits for. Table is empty if it is not on a table or a row, and Row if not on a row.
type Lock struct {
	Table   string
	TableID uint32
	// Row is a ctid.
	Row string
}

// ForLock returns a lock that a statement has to wait for, or nil.
func (w *Waits) ForLock(ctx context.Context, pool Pool) (*Lock, error) {
	var slow []uint32
	w.running.Range(func(backend, began any) bool {
		if time.Since(began.(time.Time)) > lookEvery {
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

// tracer sees every statement of the pools.
type tracer struct{ pools *Pools }

func (tracer) TraceQueryStart(ctx context.Context, conn *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	if waits := waitsOf(ctx); waits != nil {
		waits.running.Store(backendOf(conn), time.Now())
	}
	return ctx
}

func (t tracer) TraceQueryEnd(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryEndData) {
	if waits := waitsOf(ctx); waits != nil {
		waits.running.Delete(backendOf(conn))
	}
	// A table has changed. Every connection may have prepared statements on it, and each would fail once.
	if stalePlan(data.Err) {
		for _, pool := range t.pools.all() {
			pool.Pgx.Reset()
		}
	}
}
