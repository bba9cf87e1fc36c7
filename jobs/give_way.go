package jobs

import (
	"sync/atomic"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// A run that commits in chunks stays out of the application's way. A chunk takes the records
// that it can lock at once, up to the first that is locked already, and waits for that one alone. If
// its work has to wait, or turns slow while someone waits for it, it is rolled back and shrunk.

// longHold is how long a chunk of several targets may keep someone waiting.
const longHold = 4 * chunkTime

// chunkActivity is what the present chunk is doing. Other goroutines read it, to decide
// whether the chunk must give way, and to tell staff what it waits for.
type chunkActivity struct {
	// severalTargets is set if it may hold the locks of more than one target.
	severalTargets atomic.Bool
	// key is that of the target being worked on, or else nil.
	key atomic.Pointer[string]
	// locking is set while it takes its targets' locks.
	locking atomic.Bool
	// backingOff is set between giving way and the next try.
	backingOff atomic.Bool
}

// chunkGivesWay reports whether a chunk must be rolled back for the sake of other transactions. It is slower to
// stop one target, which has nothing to shrink to and would lose its place in a busy row's queue.
func (e *execution) chunkGivesWay(strain database.LockSample) bool {
	waitedLong := strain.Waited >= database.LongWait
	switch {
	case strain.ProbeTimedOut:
		return true
	case e.activity.severalTargets.Load():
		return waitedLong || strain.Age >= longHold && strain.LongestBlocked() > 0
	}
	return e.stuckWhileStopping(strain) || waitedLong && strain.Waiting && strain.LongestBlocked() >= database.LongBlock
}

// stuckWhileStopping reports whether work that has been asked to stop is waiting for a lock. Giving way then lets
// the run pause, or give up its slot. The delay is for locks that are soon free, so that a redo can still commit.
func (e *execution) stuckWhileStopping(strain database.LockSample) bool {
	return strain.Waiting && strain.Waited >= 500*time.Millisecond && e.stopRequested()
}
