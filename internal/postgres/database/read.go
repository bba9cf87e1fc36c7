package database

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"
)

// BeginRead is Begin for an application's code that may only read. The server itself stops a statement after limit, or
// after the role's statement_timeout if that is shorter, whatever context the code has given it.
func BeginRead(ctx context.Context, db *gorm.DB, limit time.Duration) (*Tx, error) {
	t, err := Begin(ctx, db)
	if err != nil {
		return nil, err
	}
	// After the SELECT, PostgreSQL refuses to make the transaction writable again. JIT is off for the reason in pageSettings.
	err = t.DB.Exec(fmt.Sprintf(`SET TRANSACTION READ ONLY; SET LOCAL jit = off; SET LOCAL statement_timeout TO DEFAULT;
		SELECT set_config('statement_timeout',
			least(nullif(extract(epoch FROM current_setting('statement_timeout')::interval) * 1000, 0), %d)::bigint::text, true)`,
		max(limit.Milliseconds(), 1))).Error
	if err != nil {
		t.Close()
		return nil, err
	}
	t.timeoutOn = true
	return t, nil
}

// Size returns the most connections that the pool under one of Rundesk's handles holds.
func Size(db *gorm.DB) int { return int(infoOf(db).pool.pgx.Config().MaxConns) }
