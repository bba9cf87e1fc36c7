//go:build unix

// Package chaos is the fault suite. It submits every kind of work to real
// processes, breaks them while they work, and then checks what PostgreSQL's
// triggers and a loopback receiver saw against Rundesk's promises.
// It runs with -tags slow.
//
// To add a kind of work, add a row to kinds. To add a fault, add one to faults.
package chaos

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/leaktest"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

var (
	seedFlag   = flag.Uint64("seed", 1, "decides the jobs and the faults, but not their timing; 0 picks one")
	faultsFlag = flag.Int("faults", 30, "the fewest faults to deliver")
)

func TestMain(m *testing.M) {
	if os.Getenv(receiverVariable) != "" {
		rundesk.Main(application())
	}
	os.Exit(leaktest.Check(m.Run()))
}

func TestEveryPromiseHoldsThroughFaults(t *testing.T) {
	slowtest.Skip(t)
	seed := *seedFlag
	for seed == 0 {
		seed = rand.Uint64N(1_000_000)
	}
	t.Logf("seed %d", seed)
	began := time.Now()
	c := newCluster(t)

	ctx, stopFaults := context.WithCancel(t.Context())
	var loops sync.WaitGroup
	defer loops.Wait()
	defer stopFaults()
	var streams uint64
	random := func() *rand.Rand { streams++; return rand.New(rand.NewPCG(seed, streams)) }
	startLoop := func(name string, run func(context.Context, *testing.T, *rand.Rand)) {
		own := random()
		loops.Go(func() {
			defer stopFaults() // A loop returns early only if it has failed.
			t.Run(name, func(t *testing.T) { run(ctx, t, own) })
		})
	}
	startLoop("background jobs", c.submitBackground)
	startLoop("inline jobs", c.submitInline)
	startLoop("undos", c.submitUndos)
	// Few enough to leave slots to the other kinds. With more runs than slots, one that has had its turn may wait for long.
	const journalLoops, itemsEach = 3, 100_000_000
	for i := range int64(journalLoops) {
		startLoop("journaled jobs", c.submitJournaled((i+1)*itemsEach))
	}
	for _, n := range c.nodes {
		startLoop("faults of "+n.name, n.injectFaults)
	}
	c.runUntilEnoughFaults(ctx, t, random(), *faultsFlag)
	stopFaults()
	loops.Wait()

	c.waitForRunsToEnd(t)
	c.checkPromises(t)
	c.report(t, time.Since(began))
}
