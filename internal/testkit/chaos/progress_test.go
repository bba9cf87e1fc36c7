//go:build unix

package chaos

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

const restart, crash = "database restart", "database crash"

// minOfEachFault is more than one because a single fault can miss a broken guard: the same process may take the run again.
const minOfEachFault = 3

// faultCounts counts the faults that were delivered while work was in flight.
type faultCounts struct {
	mu              sync.Mutex
	total           int
	byFault, byKind map[string]int
}

func (fc *faultCounts) add(fault, kind string) {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	if fc.total++; fc.total == 1 {
		fc.byFault, fc.byKind = map[string]int{}, map[string]int{}
	}
	if fc.byFault[fault]++; kind != "" {
		fc.byKind[kind]++
	}
}

// needsMoreFaults reports whether a kind of work has met no more than its share of the faults.
func (fc *faultCounts) needsMoreFaults(kind string) bool {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	if len(fc.byKind) < len(kinds) {
		return kind != "" && fc.byKind[kind] == 0
	}
	return fc.byKind[kind] <= fc.total/len(kinds)
}

// enough reports whether there is no more need of a fault, except in a kind of work that has met none.
func (fc *faultCounts) enough(fault string) bool {
	total, byFault, _ := fc.counts()
	return total >= *faultsFlag && byFault[fault] >= minOfEachFault
}

func (fc *faultCounts) counts() (total int, byFault, byKind map[string]int) {
	fc.mu.Lock()
	defer fc.mu.Unlock()
	return fc.total, maps.Clone(fc.byFault), maps.Clone(fc.byKind)
}

// runUntilEnoughFaults restarts the database now and then, and returns once enough faults have been delivered.
// It fails when what is still needed stays the same for long, which does not depend on the machine's speed as a total time would.
func (c *cluster) runUntilEnoughFaults(ctx context.Context, t *testing.T, random *rand.Rand, minFaults int) {
	const firstRestart, restartEvery = 6, 25
	due := firstRestart
	var neededBefore []string
	var deadline time.Time
	for sleepUpTo(ctx, random, time.Second) {
		total, byFault, _ := c.faultCounts.counts()
		if (total >= due || total >= minFaults && byFault[crash] == 0) && c.restartDatabase(t, byFault[crash] < byFault[restart]) {
			due = total + restartEvery
		}
		stillNeeded := c.stillNeeded(t, minFaults)
		if len(stillNeeded) == 0 {
			return
		}
		if !slices.Equal(stillNeeded, neededBefore) {
			neededBefore, deadline = stillNeeded, time.Now().Add(2*await.Patience)
		}
		if time.Now().After(deadline) {
			t.Errorf("too few faults were delivered; still needed: %q", stillNeeded)
			return
		}
	}
}

func (c *cluster) restartDatabase(t *testing.T, crashing bool) (delivered bool) {
	// With no run to meet it would be tried again and again, and keep inline work from its faults.
	if queryValue[int](t, c, activeRuns) == 0 {
		return false
	}
	c.serverUp.Lock()
	defer c.serverUp.Unlock()
	stoppedAfter := queryValue[time.Time](t, c, "SELECT clock_timestamp()")
	name, stop := restart, c.server.Stop
	if crashing {
		name, stop = crash, c.server.Crash
	}
	stop()
	startedAfter := time.Now()
	c.server.Start()
	delivered = queryValue[int](t, c, `SELECT count(*) FROM rundesk.runs
		WHERE started_at < ? AND lease_until > ? AND finished_at IS NULL`, startedAfter, stoppedAfter) > 0
	if delivered {
		c.faultCounts.add(name, "")
	}
	return delivered
}

// stillNeeded lists what must still happen for a pass to mean something.
func (c *cluster) stillNeeded(t *testing.T, minFaults int) (needed []string) {
	total, byFault, byKind := c.faultCounts.counts()
	need := func(have bool, what string) {
		if !have {
			needed = append(needed, what)
		}
	}
	need(total >= minFaults, fmt.Sprint(minFaults-total, " more faults"))
	need(byFault[restart] > 0, restart)
	need(byFault[crash] > 0, crash)
	need(queryValue[int](t, c, "SELECT count(*) FROM (SELECT FROM lane_owners GROUP BY run HAVING count(DISTINCT owner) > 1) AS shared") > 0, "a run in lanes on several workers")
	for _, f := range faults {
		need(byFault[f.name] >= minOfEachFault, f.name)
	}
	completed := queryValue[[]string](t, c, `SELECT DISTINCT CASE WHEN undo_of IS NULL THEN action WHEN kind = 'undo' THEN kind ELSE 'journaled-undo' END
		FROM rundesk.runs WHERE state = 'completed'`)
	var lacking []*kind
	for _, k := range kinds {
		before := len(needed)
		need(byKind[k.name] > 0, "a fault in "+k.name)
		need(k.failEvery > 0 || slices.Contains(completed, k.name), "a completed run of "+k.name)
		if len(needed) > before {
			lacking = append(lacking, k)
		}
	}
	if total >= minFaults {
		c.lastKinds.Store(&lacking)
	}
	return needed
}

// wantsJobsOf reports whether to go on submitting a kind. Once there have been enough faults in all, the kinds that are
// still needed have the workers to themselves: on a slow machine their turn might otherwise not come. Then all kinds go on.
func (c *cluster) wantsJobsOf(k *kind) bool {
	last := c.lastKinds.Load()
	return last == nil || len(*last) == 0 || slices.Contains(*last, k) || k.submitter == journalSubmitter && slices.Contains(*last, journaledUndoKind)
}

// waitForRunsToEnd waits, with no more faults, for every run to end. It leaves any that does not for checkPromises.
func (c *cluster) waitForRunsToEnd(t *testing.T) {
	deadline := time.Now().Add(await.Patience / 2)
	await.Until(t, "no run is active", func() bool { return queryValue[int](t, c, activeRuns) == 0 || time.Now().After(deadline) })
	for _, n := range c.nodes {
		if n.process.Exited() {
			t.Errorf("%s ended by itself:\n%s", n.label, n.process.Output())
		}
		n.process.Kill()
	}
}

func (c *cluster) report(t *testing.T, took time.Duration) {
	total, byFault, byKind := c.faultCounts.counts()
	t.Logf("%d faults in %s", total, took.Round(time.Second))
	for _, name := range slices.Sorted(maps.Keys(byFault)) {
		t.Logf("%6d %s", byFault[name], name)
	}
	t.Logf("faults by the kind of work that they caught: %v", byKind)
	calls := 0
	for _, ofJob := range c.receiver.snapshot() {
		for _, keys := range ofJob {
			calls += len(keys)
		}
	}
	t.Logf("%d jobs, %d runs, %d row updates, %d outside calls, %d targets uncertain", len(c.jobs.all),
		queryValue[int](t, c, "SELECT count(*) FROM rundesk.runs"), queryValue[int](t, c, "SELECT count(*) FROM updates"), calls,
		queryValue[int](t, c, "SELECT count(*) FROM rundesk.run_failures WHERE disposition = 'uncertain'"))
	t.Logf("events: %s", queryValue[string](t, c,
		"SELECT string_agg(n || ' ' || kind, ', ' ORDER BY kind) FROM (SELECT kind, count(*) AS n FROM rundesk.run_events GROUP BY kind) AS counted"))
}
