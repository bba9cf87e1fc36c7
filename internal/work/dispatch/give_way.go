package dispatch

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/work/invoke"
)

// beginInline starts the transaction of work that someone waits for in a request. It may wait
// for a lock only while it keeps nobody else long from one, or from a connection.
func (d *Dispatcher) beginInline(ctx context.Context) (*database.Tx, error) {
	tx, err := database.Begin(ctx, d.InlineDB)
	if err != nil {
		return nil, err
	}
	// Now and then a try lasts longer, or none might reach the front of a busy row's queue.
	maxWait := database.LongWait
	if rand.N(5) == 0 {
		maxWait *= 5
	}
	tx.GiveWayWhen(func(strain database.LockSample) bool {
		holdsWantedConnection := strain.Waiting && strain.PoolFull && strain.Waited >= maxWait
		return holdsWantedConnection || invoke.BlocksOthers(strain)
	})
	return tx, nil
}

// retryOverLocks calls attempt again after a deadlock, a few times, and for as long as ctx lasts after it has given way.
func retryOverLocks(ctx context.Context, attempt func() error) error {
	// The backoff starts at its third step, since the lock has already been waited for.
	for step := 3; ; step++ {
		err := database.RetryContended(attempt)
		if !errors.Is(err, database.ErrGaveWay) {
			return err
		}
		if err := database.Sleep(ctx, min(database.Backoff(step), time.Second)); err != nil {
			return err
		}
	}
}
