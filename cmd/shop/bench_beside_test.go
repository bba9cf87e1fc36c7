//go:build unix

package main

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

var beside = flag.Bool("beside", false, "have BenchmarkWays time the application's own single-row writes beside each way, which slows the ways")

const (
	writeEvery       = 5 * time.Millisecond
	writeConnections = "32"
)

// runBesideWrites returns how long a way took and, with -beside, how long each write took that was due meanwhile.
//
// Writes are due at a fixed rate, and each is timed from then. A writer that waited for each before the next would count a long lock only once.
func (r *rig) runBesideWrites(w way) (took time.Duration, waits []time.Duration) {
	if !*beside {
		return w.run(r), nil
	}
	pool, err := pgxpool.New(r.b.Context(), r.url+"&pool_max_conns="+writeConnections+"&pool_min_conns="+writeConnections)
	r.must(err)
	defer pool.Close()
	type write struct {
		due  time.Time
		took time.Duration
	}
	var writes []*write
	var writers sync.WaitGroup
	ctx, stop := context.WithCancel(r.b.Context())
	defer stop()
	writers.Go(func() {
		for due := time.Now(); ctx.Err() == nil; due = due.Add(writeEvery) {
			time.Sleep(time.Until(due))
			next := &write{due: due}
			writes = append(writes, next)
			writers.Go(func() {
				if _, err := pool.Exec(r.b.Context(), "UPDATE orders SET flagged = NOT flagged WHERE id = $1", 1+rand.IntN(r.orders)); err != nil {
					r.b.Error(err)
				}
				next.took = time.Since(next.due)
			})
		}
	})
	took = w.run(r)
	stop()
	writers.Wait()
	for _, write := range writes {
		if since := write.due.Sub(r.began); since >= 0 && since <= took {
			waits = append(waits, write.took)
		}
	}
	return took, waits
}

// reportWrites prints the waits beside each way, and beside nothing.
func (r *rig) reportWrites(ways []way, waits map[string][]time.Duration) {
	if !*beside {
		return
	}
	idle := way{name: "Nothing", run: func(r *rig) time.Duration {
		began := r.begin()
		time.Sleep(5 * time.Second)
		return time.Since(began)
	}}
	r.reset()
	_, waits[idle.name] = r.runBesideWrites(idle)
	report("Single-row writes, one each "+writeEvery.String()+", beside", "%7s %10s %8s %11s", "writes", "median ms", "p99 ms", "slowest ms")
	for _, w := range append([]way{idle}, ways...) {
		own := waits[w.name]
		report(w.name, "%7d %10.1f %8.1f %11.1f", len(own), ms(median(own)), ms(quantile(own, 0.99)), ms(slices.Max(own)))
	}
}
