package jobs

import (
	"context"
	"time"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
)

// waitTracker finds, at each renewal of the lease, what holds a run up.
type waitTracker struct {
	*execution
	// lastReason and since describe the latest wait. Until the run moves on from position,
	// the same reason is the same wait, across tries and turns.
	lastReason message.Text
	since      time.Time
	position   int64
	waiting    bool
}

var waitingForSomeLock = message.New("Waiting for a lock that another transaction holds.")

func newWaitTracker(e *execution) *waitTracker {
	earlier := runstore.WaitOf(e.claim.Run)
	return &waitTracker{execution: e, lastReason: message.Literal(earlier.Reason), since: earlier.Since, position: e.claim.Run.Position}
}

// current returns what the run waits for. It is empty if the run does not wait, or that cannot be found out in time.
func (t *waitTracker) current(ctx context.Context, within time.Duration) runstore.Wait {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	reason := t.reason(ctx)
	if reason.IsZero() && t.activity.backingOff.Load() {
		// Between two tries, the run still waits for what it last did.
		reason = t.lastReason
		if reason.IsZero() {
			reason = waitingForSomeLock
		}
	}
	t.waiting = !reason.IsZero()
	if !t.waiting {
		return runstore.Wait{}
	}
	// Compared as it is stored, since an earlier claim may have begun this wait.
	if reason.String() != t.lastReason.String() {
		t.since = time.Now()
		t.log.Info("a run is waiting", "reason", reason.String())
	}
	t.lastReason = reason
	return runstore.NewWait(reason, t.since)
}

// moved ends the last wait if the run has got further.
func (t *waitTracker) moved(position int64) {
	if position != t.position && !t.waiting {
		t.lastReason = message.Text{}
	}
	t.position = position
}

// reason says why the run holds back, or else asks the database what the work's statements wait for at this moment.
func (t *waitTracker) reason(ctx context.Context) message.Text {
	if held := t.pacing.holdReason.Load(); held != nil {
		return *held
	}
	if t.waits.AwaitsConnection() {
		return message.New("Waiting for a connection: the database has none left (max_connections).")
	}
	lock, err := t.waits.AwaitedLock(ctx, t.worker.config.Pools.Control)
	if err != nil || lock == nil {
		return message.Text{}
	}
	noun := t.claim.Run.Noun
	if key := t.awaitedKey(ctx, lock); key != "" {
		return message.New("Waiting for %s, which another transaction has locked.", catalog.KeyTitleText(noun, key))
	}
	if key := t.activity.key.Load(); key != nil {
		return describeWorkWait(catalog.KeyTitleText(noun, *key), lock)
	}
	switch {
	case lock.Row != "":
		return message.New("Waiting for a record in the table “%s”, which another transaction has locked.", lock.Table)
	case lock.Table != "":
		return message.New("Waiting for the table “%s”, which another transaction has locked.", lock.Table)
	}
	return waitingForSomeLock
}

// describeWorkWait says which lock the work on one target waits for.
func describeWorkWait(target message.Text, lock *database.Lock) message.Text {
	switch {
	case lock.Row != "":
		return message.New("The work on %s is waiting for a record in the table “%s”, which another transaction has locked.", target, lock.Table)
	case lock.Table != "":
		return message.New("The work on %s is waiting for the table “%s”, which another transaction has locked.", target, lock.Table)
	}
	return message.New("The work on %s is waiting for a lock that another transaction holds.", target)
}

// awaitedKey returns the key of the target whose lock the run waits for, or "". It names
// no other row: one that the work waits for may be hidden from the run's readers.
func (t *waitTracker) awaitedKey(ctx context.Context, lock *database.Lock) string {
	run, config := t.claim.Run, t.worker.config
	if lock.Row == "" || !t.activity.locking.Load() || !t.traits.LocksRecords {
		return ""
	}
	if key := t.activity.key.Load(); key != nil {
		return *key
	}
	// Briefly, since a migration that waits for the table would keep this waiting too.
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	table := config.Access.Catalog.Portal(run.Portal).Resource(run.Resource).Table
	key, _ := table.KeyAt(config.Pools.Side.WithContext(ctx), lock.TableID, lock.Row) // Without it, the table is named.
	return key
}
