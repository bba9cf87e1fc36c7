//go:build unix

package main

import (
	"fmt"
	"io"
	"math"
	"net"
	"net/url"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sys/unix"
)

// BenchmarkDistance has PerRecord work in one lane and in four, on a worker whose every round trip to the database is longer.
func BenchmarkDistance(b *testing.B) {
	// The proxy waits in system calls, each of which keeps one of this process's threads from the other connections for a while.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	r := newRig(b, 100_000)
	r.processURL = r.delayed(500 * time.Microsecond)
	added := r.roundTrip(r.processURL) - r.roundTrip(r.url)
	times := map[string][]time.Duration{}
	for range *rounds {
		for _, action := range []string{"per-record", "per-record-lanes"} {
			r.reset()
			took, _ := r.timeRun(action, action, failing{})
			r.wantChangedOnce(action, math.MaxInt32)
			times[action] = append(times[action], took)
		}
	}
	one, four := r.rate(times["per-record"]...), r.rate(times["per-record-lanes"]...)
	report(fmt.Sprintf("PerRecord with %.2f ms added to a round trip, median of %d", ms(added), *rounds), "1 lane %.0f/s, 4 lanes %.0f/s: %.2f ×", one, four, four/one)
}

// delayed starts a proxy on loopback that holds back all that is sent to the database, and returns the URL that goes through it.
func (r *rig) delayed(by time.Duration) string {
	server, err := pgconn.ParseConfig(r.url)
	r.must(err)
	network, address := pgconn.NetworkAddress(server.Host, server.Port)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.must(err)
	r.b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go forwardLate(client, network, address, by)
		}
	}()
	through := url.URL{Scheme: "postgres", User: url.UserPassword(server.User, server.Password), Host: listener.Addr().String(), Path: server.Database, RawQuery: "sslmode=disable"}
	return through.String()
}

// forwardLate serves one connection of the proxy, until either side closes it.
func forwardLate(client net.Conn, network, address string, by time.Duration) {
	defer client.Close()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		defer client.Close()
		_, _ = io.Copy(client, server)
	}()
	buffer := make([]byte, 1<<20)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		// An idle Go program rounds time.Sleep up to a millisecond. A signal may end this wait early.
		for due := time.Now().Add(by); time.Now().Before(due); {
			_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(max(0, time.Until(due).Nanoseconds()))))
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// roundTrip returns the median time of an empty statement.
func (r *rig) roundTrip(address string) time.Duration {
	conn, err := pgconn.Connect(r.b.Context(), address)
	r.must(err)
	defer conn.Close(r.b.Context())
	times := make([]time.Duration, 500)
	for i := range times {
		began := time.Now()
		r.must(conn.Ping(r.b.Context()))
		times[i] = time.Since(began)
	}
	return median(times)
}

// BenchmarkRecovery kills the worker of a run, beside one that is idle, and times until the run commits again.
func BenchmarkRecovery(b *testing.B) {
	const archived = "SELECT count(*) FROM orders WHERE status = 'archived'"
	r := newRig(b, 50_000)
	for _, action := range []string{"per-record", "per-record-lanes"} {
		var waits []time.Duration
		for round := range *rounds {
			r.reset()
			doomed := r.worker("doomed")
			runID := r.submit(r.open(action, allMatching), nil)
			r.until(archived)
			heir := r.worker("heir")
			// Each round at another point between two sweeps of the reaper.
			time.Sleep(time.Second + time.Duration(round)*time.Second/time.Duration(*rounds))
			doomed.Kill()
			killed := time.Now()
			// A commit that was on its way still lands.
			time.Sleep(200 * time.Millisecond)
			done := r.number(archived)
			if int(done) == r.orders {
				b.Fatal("the run ended before its worker was killed")
			}
			r.until("SELECT (("+archived+") > ?)::int", int(done))
			waits = append(waits, time.Since(killed))
			r.ended(runID)
			heir.stop()
			r.wantChangedOnce(action, math.MaxInt32)
		}
		report("From kill -9 until the run moves again, "+action, "median %.1f s, slowest %.1f s", median(waits).Seconds(), slices.Max(waits).Seconds())
	}
}
