package database

import (
	"context"
	"time"
)

const aloneLock = 0x72756e6465736b03

// Alone calls work while no other process is in Alone on the database.
func Alone(ctx context.Context, pool Pool, work func() error) error {
	pooled, err := pool.Pgx.Acquire(ctx)
	if err != nil {
		return err
	}
	// Closing the connection is what frees the lock.
	conn := pooled.Hijack()
	defer conn.Close(context.WithoutCancel(ctx))
	// Polled: a statement that waited would hold a snapshot, which CREATE INDEX CONCURRENTLY waits for in turn.
	for {
		var taken bool
		if err := conn.QueryRow(ctx, "SELECT pg_try_advisory_lock($1)", int64(aloneLock)).Scan(&taken); err != nil {
			return err
		}
		if taken {
			return work()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
