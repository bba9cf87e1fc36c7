package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// maxTries bounds how often a transaction is tried in a row. The waits add up to about 12 seconds.
const maxTries = 14

// maxBackOff is the longest that a run waits after giving way.
const maxBackOff = 500 * time.Millisecond

// transact runs body in a transaction on the work pool, again after a deadlock or a lost connection,
// and after it has given way as giveWay said. body commits. It must begin by reading how far the
// run has got, because a commit whose reply was lost may have happened.
func (e *execution) transact(ctx context.Context, giveWay func(database.LockSample) bool, body func(tx *database.Tx) error) error {
	attempt := func() error {
		tx, err := database.Begin(ctx, e.worker.config.Pools.Work.DB)
		if err != nil {
			return err
		}
		defer tx.Close()
		tx.GiveWayWhen(giveWay)
		return tx.GaveWayOr(body(tx))
	}
	// Giving way costs no try. The run's time limit bounds it.
	for gaveWay := 1; ; gaveWay++ {
		err := e.retryTransient(ctx, attempt)
		switch {
		case !errors.Is(err, database.ErrGaveWay):
			return err
		case e.stopRequested():
			return errStoppedCleanly
		}
		e.log.Debug("gave way over a lock")
		e.activity.backingOff.Store(true)
		err = database.Sleep(ctx, min(database.Backoff(gaveWay), maxBackOff))
		e.activity.backingOff.Store(false)
		if err != nil {
			return err
		}
	}
}

// retryTransient calls attempt again, up to maxTries times, after a database error that may pass.
func (e *execution) retryTransient(ctx context.Context, attempt func() error) error {
	for try := 1; ; try++ {
		err := attempt()
		if try == maxTries || ctx.Err() != nil || !database.Transient(err) {
			return err
		}
		e.log.Info("trying again after a database error", "error", e.input.RedactError(err))
		if err := database.Sleep(ctx, database.Backoff(try)); err != nil {
			return err
		}
	}
}
