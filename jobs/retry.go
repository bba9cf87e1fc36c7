package jobs

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/rundesk/rundesk/internal/database"
)

// maxTries bounds how often a transaction is tried in a row. The waits add up to about 12 seconds.
const maxTries = 14

// transact runs body in a transaction on the work pool, again after a deadlock
// or a lost connection. body commits. It must begin by reading how far the run
// has got, because a commit whose reply was lost may have happened.
func (e *execution) transact(ctx context.Context, body func(tx *database.Tx) error) error {
	return e.retrying(ctx, func() error {
		tx, err := database.Begin(ctx, e.worker.config.Pools.Work.DB)
		if err != nil {
			return err
		}
		defer tx.Close()
		return body(tx)
	})
}

func (e *execution) retrying(ctx context.Context, attempt func() error) error {
	for try := 1; ; try++ {
		err := attempt()
		if try == maxTries || ctx.Err() != nil || !database.Transient(err) {
			return err
		}
		e.log.Info("trying again after a database error", "error", e.input.HideIn(err))
		if err := sleep(ctx, backoff(try)); err != nil {
			return err
		}
	}
}

// backoff has jitter, so that the two sides of a deadlock do not meet again.
func backoff(try int) time.Duration {
	wait := min(5*time.Millisecond<<min(try, 10), 2*time.Second)
	return wait*3/4 + rand.N(wait/2)
}

func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-timer.C:
		return nil
	}
}
