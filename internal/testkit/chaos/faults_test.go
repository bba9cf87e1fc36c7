//go:build unix

package chaos

import (
	"bytes"
	"context"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

// fault is something that goes wrong with one process.
type fault struct {
	name string
	at   moment
	// workerOnly is set for a fault that lasts until the run is taken away or has waited, which can only happen to a worker.
	workerOnly bool
	// deliver reports whether the fault really happened.
	deliver func(*injection) bool
}

var faults = []fault{
	{name: "SIGKILL", at: atAny, deliver: kill},
	{name: "SIGTERM", at: atAny, deliver: terminate},
	{name: "terminated backends", at: atAny, deliver: terminateBackends},
	{name: "lost reply to COMMIT", at: atCommit, deliver: loseReply},
	{name: "SIGSTOP", at: atReport | atCheckpoint, workerOnly: true, deliver: freeze},
	{name: "SIGSTOP holding row locks", at: atEffect, workerOnly: true, deliver: freeze},
	{name: "SIGSTOP between checkpoint and commit", at: atCommit, workerOnly: true, deliver: freeze},
	{name: "hung connection", at: atEffect | atCheckpoint | atReport, workerOnly: true, deliver: hang},
	{name: "held lock", at: atCheckpoint, workerOnly: true, deliver: holdRecords},
	{name: "exhausted connections", at: atEffect | atCheckpoint, workerOnly: true, deliver: exhaustConnections},
}

// injection is one fault being delivered. The process waits on a statement of its
// work, so that work is surely in flight; its other runs are wherever they happen to be.
type injection struct {
	*node
	*caught
	t *testing.T
	// version is the run's lock_version, as this process claimed it.
	version            int64
	killAfterStatement bool
}

// injectFaults delivers one fault after another to a process. Those of other processes overlap with them.
func (n *node) injectFaults(ctx context.Context, t *testing.T, random *rand.Rand) {
	for {
		for _, i := range random.Perm(len(faults)) {
			if f := faults[i]; n.role == "worker" || !f.workerOnly {
				if !sleepUpTo(ctx, random, n.longestPause()) {
					return
				}
				n.inject(ctx, t, f, random.IntN(2) == 0)
			}
		}
	}
}

// longestPause is longer for the web process, or the workers would run out of jobs.
func (n *node) longestPause() time.Duration {
	if n.role == "web" {
		return 5 * time.Second
	}
	return 600 * time.Millisecond
}

func (n *node) inject(ctx context.Context, t *testing.T, f fault, killAfterStatement bool) {
	if _, _, byKind := n.faultCounts.counts(); n.faultCounts.enough(f.name) && len(byKind) == len(kinds) {
		return
	}
	if f.workerOnly {
		n.freezeSlots <- struct{}{}
		defer func() { <-n.freezeSlots }()
	}
	s := n.catch(ctx, t, f)
	if s == nil {
		return
	}
	defer s.send()
	s.killAfterStatement = killAfterStatement
	if f.deliver(s) {
		n.faultCounts.add(f.name, n.jobs.kindOf(s.statement))
	}
}

// catch waits for a statement of work that is the process's to do. For a
// while it takes only a kind of work that has met fewer faults than the rest.
func (n *node) catch(ctx context.Context, t *testing.T, f fault) *injection {
	const selectiveFor = 700 * time.Millisecond
	timeout := 3 * time.Second
	if n.faultCounts.enough(f.name) {
		// On a slow machine, needless faults would keep the runs that are still needed from starting.
		timeout = selectiveFor
	}
	began, process := time.Now(), n.process
	trap := &trap{statements: make(chan *caught, 1), wants: func(s statement) bool {
		return s.moment&f.at != 0 && (time.Since(began) > selectiveFor || n.faultCounts.needsMoreFaults(n.jobs.kindOf(s)))
	}}
	n.proxy.trap.Store(trap)
	var c *caught
	select {
	case c = <-trap.statements:
	case <-ctx.Done():
	case <-time.After(timeout):
	}
	if c == nil && !n.proxy.trap.CompareAndSwap(trap, nil) {
		c = <-trap.statements
	}
	if process.Exited() {
		t.Fatalf("%s ended by itself:\n%s", n.label, process.Output())
	}
	if c == nil {
		return nil
	}
	s := &injection{node: n, caught: c, t: t}
	if n.role == "worker" {
		if s.version = s.heldAt(); s.version == 0 {
			c.send()
			return nil
		}
	}
	return s
}

// heldAt returns the run's lock_version if this process holds the run, and otherwise 0.
// Of a run in lanes, it returns a number that changes whenever the process gains or loses one.
func (s *injection) heldAt() int64 {
	return queryValue[int64](s.t, s.cluster, `SELECT coalesce(
		(SELECT lock_version FROM rundesk.runs JOIN owners ON owners.run = runs.id
			WHERE id::text = @run AND state = 'running' AND owner = @owner AND kind NOT LIKE '%+lanes%'),
		(SELECT sum((lock_version + 1) << (16 * number))::bigint FROM rundesk.run_lanes JOIN lane_owners ON run = run_id AND lane = number
			WHERE run_id::text = @run AND lease_until IS NOT NULL AND owner = @owner), 0)`, map[string]any{"run": s.run, "owner": s.label})
}

// awaitTakeover reports whether the reaper took the run, as opposed to its worker giving it up.
func (s *injection) awaitTakeover() bool {
	const attempts = "SELECT attempts FROM rundesk.runs WHERE id = ?"
	before := queryValue[int](s.t, s.cluster, attempts, s.run)
	await.Until(s.t, "the run "+s.run+" is taken from "+s.label, func() bool { return s.heldAt() != s.version })
	if s.moment != atReport {
		await.Receive(s.t, "the end of the backend that holds the locks of run "+s.run, s.link.serverGone)
	}
	return queryValue[int](s.t, s.cluster, attempts, s.run) > before
}

// kill falls just after the statement has been carried out, or just before.
func kill(s *injection) bool {
	s.process.Signal(s.t, syscall.SIGKILL)
	if s.process.Kill(); s.killAfterStatement {
		s.dropReply()
	}
	s.cut()
	s.start(s.t)
	return true
}

func terminate(s *injection) bool {
	s.process.Signal(s.t, syscall.SIGTERM)
	s.send()
	if code := s.process.ExitCode(s.t); code != 0 {
		s.t.Errorf("%s exited with %d after SIGTERM:\n%s", s.label, code, s.process.Output())
	}
	s.start(s.t)
	return true
}

func terminateBackends(s *injection) bool {
	return queryValue[int](s.t, s.cluster, `SELECT count(*) FILTER (WHERE pg_terminate_backend(pid))
		FROM pg_stat_activity WHERE application_name = ?`, s.label) > 0
}

func loseReply(s *injection) bool { return bytes.Contains(s.dropReply(), []byte("COMMIT")) }

// freeze holds the statement back too, as if the process had stopped just before sending it.
func freeze(s *injection) bool {
	s.process.Signal(s.t, syscall.SIGSTOP)
	defer s.process.Signal(s.t, syscall.SIGCONT)
	defer s.send()
	return s.awaitTakeover()
}

// hang stalls the work while its lease is renewed, so only the fence can tell the worker that the run has moved on.
func hang(s *injection) bool {
	s.serverUp.RLock() // A restart would end the hang.
	defer s.serverUp.RUnlock()
	return s.awaitTakeover()
}
