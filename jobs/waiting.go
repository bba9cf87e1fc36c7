package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// waitTracker finds, at each renewal of the lease, what holds a run up.
type waitTracker struct {
	*execution
	last runstore.Wait
	// at is the run's position when last began. While that stands, the same wait is one wait, across tries and turns.
	at      int64
	waiting bool
}

func newWaitTracker(e *execution) *waitTracker {
	return &waitTracker{execution: e, last: runstore.WaitOf(e.claim.Run), at: e.claim.Run.Position}
}

// current is empty if the run does not wait, or that cannot be found out in time.
func (t *waitTracker) current(ctx context.Context, within time.Duration) runstore.Wait {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	reason := t.reason(ctx)
	if reason == "" && t.footprint.standingBack.Load() {
		reason = cmp.Or(t.last.Reason, "Waiting for a lock that another transaction holds.")
	}
	if t.waiting = reason != ""; !t.waiting {
		return runstore.Wait{}
	}
	if reason != t.last.Reason {
		t.last = runstore.Wait{Reason: reason, Since: time.Now()}
		t.log.Info("a run is waiting", "reason", reason)
	}
	return t.last
}

// moved ends the last wait if the run has got further.
func (t *waitTracker) moved(position int64) {
	if position != t.at && !t.waiting {
		t.last = runstore.Wait{}
	}
	t.at = position
}

func (t *waitTracker) reason(ctx context.Context) string {
	if t.waits.ForConnection() {
		return "Waiting for a connection: the database has none left (max_connections)."
	}
	lock, err := t.waits.ForLock(ctx, t.worker.config.Pools.Control)
	if err != nil || lock == nil {
		return ""
	}
	run := t.claim.Run
	if key := t.awaitedKey(ctx, lock); key != "" {
		return "Waiting for " + catalog.KeyTitle(run.Noun, key) + ", which another transaction has locked."
	}
	what := "a lock that another transaction holds"
	if lock.Row != "" {
		what = "a record in the table “" + lock.Table + "”, which another transaction has locked"
	} else if lock.Table != "" {
		what = "the table “" + lock.Table + "”, which another transaction has locked"
	}
	if key := t.footprint.key.Load(); key != nil {
		return "The work on " + catalog.KeyTitle(run.Noun, *key) + " is waiting for " + what + "."
	}
	return "Waiting for " + what + "."
}

// awaitedKey names only a target. A row that the work waits for may be one that the run's readers cannot see.
func (t *waitTracker) awaitedKey(ctx context.Context, lock *database.Lock) string {
	run, config := t.claim.Run, t.worker.config
	if lock.Row == "" || !t.footprint.locking.Load() || run.Kind == models.PerRow {
		return ""
	}
	if key := t.footprint.key.Load(); key != nil {
		return *key
	}
	// Briefly, since a migration that waits for the table would keep this waiting too.
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	table := config.Access.Catalog.Portal(run.Portal).Resource(run.Resource).Table
	key, _ := table.KeyAt(config.Pools.Side.WithContext(ctx), lock.TableID, lock.Row) // Without it, the table is named.
	return key
}
