package inline

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// GivesWay is for a transaction that someone waits for in a request. It may wait for
// a lock only while it keeps nobody else long from one, or from a connection.
func GivesWay() func(database.Strain) bool {
	// Now and then a try lasts longer, or none might reach the front of a busy row's queue.
	patience := database.LongWait
	if rand.N(5) == 0 {
		patience *= 5
	}
	return func(strain database.Strain) bool {
		return strain.Waiting && strain.PoolFull && strain.Waited >= patience || Hinders(strain)
	}
}

// Hinders reports whether a transaction that waits has kept another waiting for too long.
func Hinders(strain database.Strain) bool {
	return strain.Waiting && strain.Waited >= database.LongWait && strain.Hindrance() >= database.LongHindrance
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
