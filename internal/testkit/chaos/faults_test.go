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
	// outlasts is set for a fault that lasts until the run is taken away or has waited, which only a worker can suffer.
	outlasts bool
	// deliver reports whether the fault really happened.
	deliver func(*strike) bool
}

var faults = []fault{
	{name: "SIGKILL", at: atAny, deliver: kill},
	{name: "SIGTERM", at: atAny, deliver: terminate},
	{name: "terminated backends", at: atAny, deliver: terminateBackends},
	{name: "lost reply to COMMIT", at: atCommit, deliver: loseReply},
	{name: "SIGSTOP", at: atReport | atCheckpoint, outlasts: true, deliver: freeze},
	{name: "SIGSTOP holding row locks", at: atEffect, outlasts: true, deliver: freeze},
	{name: "SIGSTOP between checkpoint and commit", at: atCommit, outlasts: true, deliver: freeze},
	{name: "hung connection", at: atEffect | atCheckpoint | atReport, outlasts: true, deliver: hang},
	{name: "held lock", at: atCheckpoint, outlasts: true, deliver: holdNextRecord},
	{name: "exhausted connections", at: atEffect | atCheckpoint, outlasts: true, deliver: exhaustConnections},
}

// strike is a fault in the making. The process waits on a statement of its
// work, so that work is surely in flight; its other runs are wherever they happen to be.
type strike struct {
	*node
	*caught
	t *testing.T
	// version is the run's lock_version, as this process claimed it.
	version int64
	heads   bool
}

// suffer brings one fault after another on a process. Those of other processes overlap with them.
func (n *node) suffer(storm context.Context, t *testing.T, random *rand.Rand) {
	for {
		for _, i := range random.Perm(len(faults)) {
			if f := faults[i]; n.role == "worker" || !f.outlasts {
				if !rest(storm, random, n.respite()) {
					return
				}
				n.strike(storm, t, f, random.IntN(2) == 0)
			}
		}
	}
}

// respite is longer for the web process, or the workers would run out of jobs.
func (n *node) respite() time.Duration {
	if n.role == "web" {
		return 5 * time.Second
	}
	return 600 * time.Millisecond
}

func (n *node) strike(storm context.Context, t *testing.T, f fault, heads bool) {
	if _, _, byKind := n.tally.counts(); n.tally.enough(f.name) && len(byKind) == len(kinds) {
		return
	}
	if f.outlasts {
		n.frozen <- struct{}{}
		defer func() { <-n.frozen }()
	}
	s := n.catch(storm, t, f)
	if s == nil {
		return
	}
	defer s.send()
	s.heads = heads
	if f.deliver(s) {
		n.tally.add(f.name, n.jobs.kindOf(s.statement))
	}
}

// catch waits for a statement of work that is the process's to do. For a
// while it holds out for a kind of work that has met fewer faults than the rest.
func (n *node) catch(storm context.Context, t *testing.T, f fault) *strike {
	const choosy = 700 * time.Millisecond
	patience := 3 * time.Second
	if n.tally.enough(f.name) {
		// On a slow machine, needless faults would keep the runs that are still needed from starting.
		patience = choosy
	}
	began, process := time.Now(), n.process
	trap := &trap{sprung: make(chan *caught, 1), wants: func(s statement) bool {
		return s.moment&f.at != 0 && (time.Since(began) > choosy || n.tally.neglected(n.jobs.kindOf(s)))
	}}
	n.proxy.trap.Store(trap)
	var c *caught
	select {
	case c = <-trap.sprung:
	case <-storm.Done():
	case <-time.After(patience):
	}
	if c == nil && !n.proxy.trap.CompareAndSwap(trap, nil) {
		c = <-trap.sprung
	}
	if process.Exited() {
		t.Fatalf("%s ended by itself:\n%s", n.label, process.Output())
	}
	if c == nil {
		return nil
	}
	s := &strike{node: n, caught: c, t: t}
	if n.role == "worker" {
		if s.version = s.heldAt(); s.version == 0 {
			c.send()
			return nil
		}
	}
	return s
}

// heldAt returns the run's lock_version if this process holds the run, and otherwise 0.
func (s *strike) heldAt() int64 {
	return ask[int64](s.t, s.cluster, `SELECT coalesce(max(lock_version), 0) FROM rundesk.runs JOIN owners ON owners.run = runs.id
		WHERE id::text = ? AND state = 'running' AND owner = ?`, s.run, s.label)
}

// awaitTakeover reports whether the reaper took the run, as opposed to its worker giving it up.
func (s *strike) awaitTakeover() bool {
	const attempts = "SELECT attempts FROM rundesk.runs WHERE id = ?"
	before := ask[int](s.t, s.cluster, attempts, s.run)
	await.Until(s.t, "the run "+s.run+" is taken from "+s.label, func() bool { return s.heldAt() != s.version })
	if s.moment != atReport {
		await.Receive(s.t, "the end of the backend that holds the locks of run "+s.run, s.link.serverGone)
	}
	return ask[int](s.t, s.cluster, attempts, s.run) > before
}

// kill falls just after the statement has been carried out, or just before.
func kill(s *strike) bool {
	s.process.Signal(s.t, syscall.SIGKILL)
	if s.process.Kill(); s.heads {
		s.dropReply()
	}
	s.cut()
	s.start(s.t)
	return true
}

func terminate(s *strike) bool {
	s.process.Signal(s.t, syscall.SIGTERM)
	s.send()
	if code := s.process.ExitCode(s.t); code != 0 {
		s.t.Errorf("%s exited with %d after SIGTERM:\n%s", s.label, code, s.process.Output())
	}
	s.start(s.t)
	return true
}

func terminateBackends(s *strike) bool {
	return ask[int](s.t, s.cluster, `SELECT count(*) FILTER (WHERE pg_terminate_backend(pid))
		FROM pg_stat_activity WHERE application_name = ?`, s.label) > 0
}

func loseReply(s *strike) bool { return bytes.Contains(s.dropReply(), []byte("COMMIT")) }

// freeze holds the statement back too, as if the process had stopped just before sending it.
func freeze(s *strike) bool {
	s.process.Signal(s.t, syscall.SIGSTOP)
	defer s.process.Signal(s.t, syscall.SIGCONT)
	defer s.send()
	return s.awaitTakeover()
}

// hang stalls the work while its lease is renewed, so only the fence can tell the worker that the run has moved on.
func hang(s *strike) bool {
	s.serverUp.RLock() // A restart would end the hang.
	defer s.serverUp.RUnlock()
	return s.awaitTakeover()
}
