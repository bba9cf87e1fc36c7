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

// eachFault is more than one because a single fault can miss a broken guard: the same process may take the run again.
const eachFault = 3

// tally counts the faults that were delivered while work was in flight.
type tally struct {
	mu              sync.Mutex
	total           int
	byFault, byKind map[string]int
}

func (y *tally) add(fault, kind string) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.total++; y.total == 1 {
		y.byFault, y.byKind = map[string]int{}, map[string]int{}
	}
	if y.byFault[fault]++; kind != "" {
		y.byKind[kind]++
	}
}

// neglected reports whether a kind of work has met no more than its share of the faults.
func (y *tally) neglected(kind string) bool {
	y.mu.Lock()
	defer y.mu.Unlock()
	if len(y.byKind) < len(kinds) {
		return kind != "" && y.byKind[kind] == 0
	}
	return y.byKind[kind] <= y.total/len(kinds)
}

// enough reports whether there is no more need of a fault, except in a kind of work that has met none.
func (y *tally) enough(fault string) bool {
	total, byFault, _ := y.counts()
	return total >= *faultsFlag && byFault[fault] >= eachFault
}

func (y *tally) counts() (total int, byFault, byKind map[string]int) {
	y.mu.Lock()
	defer y.mu.Unlock()
	return y.total, maps.Clone(y.byFault), maps.Clone(y.byKind)
}

// direct restarts the database now and then, and returns once the storm has proved enough.
func (c *cluster) direct(storm context.Context, t *testing.T, random *rand.Rand, quota int) {
	const firstRestart, restartEvery = 6, 25
	deadline := time.Now().Add(2*await.Patience + time.Duration(quota)*3*time.Second)
	due := firstRestart
	for rest(storm, random, time.Second) {
		total, byFault, _ := c.tally.counts()
		if (total >= due || total >= quota && byFault[crash] == 0) && c.restartDatabase(t, byFault[crash] < byFault[restart]) {
			due = total + restartEvery
		}
		lacking := c.lacking(t, quota)
		if len(lacking) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Errorf("the storm proves too little; it lacks %q", lacking)
			return
		}
	}
}

func (c *cluster) restartDatabase(t *testing.T, crashing bool) (delivered bool) {
	c.serverUp.Lock()
	defer c.serverUp.Unlock()
	stoppedAfter := ask[time.Time](t, c, "SELECT clock_timestamp()")
	name, stop := restart, c.server.Stop
	if crashing {
		name, stop = crash, c.server.Crash
	}
	stop()
	startedAfter := time.Now()
	c.server.Start()
	delivered = ask[int](t, c, `SELECT count(*) FROM rundesk.runs
		WHERE started_at < ? AND lease_until > ? AND finished_at IS NULL`, startedAfter, stoppedAfter) > 0
	if delivered {
		c.tally.add(name, "")
	}
	return delivered
}

// lacking lists what must still happen for a pass to mean something.
func (c *cluster) lacking(t *testing.T, quota int) (lacks []string) {
	total, byFault, byKind := c.tally.counts()
	need := func(have bool, what string) {
		if !have {
			lacks = append(lacks, what)
		}
	}
	need(total >= quota, fmt.Sprint(quota-total, " more faults"))
	need(byFault[restart] > 0, restart)
	need(byFault[crash] > 0, crash)
	for _, f := range faults {
		need(byFault[f.name] >= eachFault, f.name)
	}
	completed := ask[[]string](t, c, "SELECT DISTINCT CASE kind WHEN 'undo' THEN kind ELSE action END FROM rundesk.runs WHERE state = 'completed'")
	for _, k := range kinds {
		need(byKind[k.name] > 0, "a fault in "+k.name)
		need(k.failEvery > 0 || slices.Contains(completed, k.name), "a completed run of "+k.name)
	}
	return lacks
}

// drain waits, with no more faults, for every run to end. It leaves any that does not for the judge.
func (c *cluster) drain(t *testing.T) {
	deadline := time.Now().Add(await.Patience / 2)
	await.Until(t, "no run is active", func() bool { return ask[int](t, c, activeRuns) == 0 || time.Now().After(deadline) })
	for _, n := range c.nodes {
		if n.process.Exited() {
			t.Errorf("%s ended by itself:\n%s", n.label, n.process.Output())
		}
		n.process.Kill()
	}
}

func (c *cluster) report(t *testing.T, took time.Duration) {
	total, byFault, byKind := c.tally.counts()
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
		ask[int](t, c, "SELECT count(*) FROM rundesk.runs"), ask[int](t, c, "SELECT count(*) FROM updates"), calls,
		ask[int](t, c, "SELECT count(*) FROM rundesk.run_failures WHERE disposition = 'uncertain'"))
	t.Logf("events: %s", ask[string](t, c,
		"SELECT string_agg(n || ' ' || kind, ', ' ORDER BY kind) FROM (SELECT kind, count(*) AS n FROM rundesk.run_events GROUP BY kind) AS counted"))
}
