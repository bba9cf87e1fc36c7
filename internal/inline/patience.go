package inline

import (
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/database"
)

// GivesWay is for a transaction that someone waits for in a request. It may wait for
// a lock only while it keeps nobody else from one, or from a connection.
func GivesWay(strain database.Strain) bool {
	return strain.Waiting && strain.Waited >= database.LongWait && (strain.PoolFull || strain.InTheWay())
}

// Persist calls attempt again after a deadlock, a few times, and for as long as ctx lasts after it has given way.
func Persist(ctx context.Context, attempt func() error) error {
	for try := 3; ; try++ {
		err := database.Uncontended(attempt)
		if !errors.Is(err, database.ErrGaveWay) {
			return err
		}
		if err := database.Sleep(ctx, min(database.Backoff(try), time.Second)); err != nil {
			return err
		}
	}
}
