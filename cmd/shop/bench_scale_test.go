//go:build unix

package main

import (
	"flag"
	"fmt"
	"math"
	"net/url"
	"os"
	"strconv"
	"testing"
	"time"
)

// BenchmarkMillion runs the same work over 100,000 orders and over 1,000,000.
func BenchmarkMillion(b *testing.B) {
	small, large := newRig(b, 100_000), newRig(b, 1_000_000)
	const stored = `SELECT sum(pg_total_relation_size(oid)) / 1e6 FROM pg_class WHERE relnamespace = 'rundesk'::regnamespace AND relkind = 'r'`
	for _, action := range []string{"per-record", "transactional", "per-batch", "undoable"} {
		rate := func(r *rig) (rate, peak float64) {
			r.reset()
			r.profiled(fmt.Sprint(action, " ", r.orders), func() {
				var took time.Duration
				took, peak = r.timeRun(fmt.Sprint(action, " ", r.orders), action, failing{})
				rate = float64(r.orders) / took.Seconds()
			})
			r.wantChangedOnce(action, math.MaxInt32)
			return rate, peak
		}
		// The small run is taken on both sides of the large, since the machine's speed drifts.
		first, _ := rate(small)
		before := large.number(stored)
		million, peak := rate(large)
		second, _ := rate(small)
		report("1,000,000 orders, "+action, "%.0f/s, %.2f of the rate over 100,000; worker %.0f MB; %.1f MB stored",
			million, 2*million/(first+second), peak, large.number(stored)-before)
	}
}

var mostOrders = flag.Int("most-orders", 10_000_000, "how many orders BenchmarkMostTargets takes")

// BenchmarkMostTargets runs InSQL work over 100,000 orders, and over as many as a selection can have. Both tables have only a primary key.
func BenchmarkMostTargets(b *testing.B) {
	small, large := newRig(b, 100_000), newRig(b, 100_000)
	small.dropIndexes()
	large.dropIndexes()
	large.reset()
	// Copies of the first order, since seeding them would take longer than the run.
	large.exec("ALTER TABLE orders DISABLE TRIGGER ALL", fmt.Sprintf(`INSERT INTO orders (tenant_id, customer_id, total)
		SELECT tenant_id, customer_id, total FROM orders, generate_series(1, %d) WHERE id = 1`, *mostOrders-large.orders),
		"ALTER TABLE orders ENABLE TRIGGER ALL", "VACUUM ANALYZE orders", "CHECKPOINT")
	large.orders = *mostOrders

	var times []time.Duration
	timeSmall := func() {
		for range *rounds {
			small.reset()
			took, _ := small.timeRun("small", "in-sql", failing{})
			small.wantChangedOnce("InSQL", math.MaxInt32)
			times = append(times, took)
		}
	}
	// The small runs are taken on both sides of the large, since the machine's speed drifts.
	timeSmall()
	var took time.Duration
	var peak float64
	large.profiled("large", func() { took, peak = large.timeRun("large", "in-sql", failing{}) })
	large.wantChangedOnce("InSQL", math.MaxInt32)
	timeSmall()
	freezing := large.number("SELECT extract(epoch FROM created_at - ?::timestamptz) FROM rundesk.runs", large.began)
	report(fmt.Sprintf("%d orders, InSQL", large.orders), "%.0f/s, %.2f of the rate over 100,000; %.1f s to submit; worker %.0f MB, web %.0f MB",
		large.rate(took), large.rate(took)/small.rate(times...), freezing, peak, large.web.peak())
}

// BenchmarkFirstRecord times from sending a form to the first call of its work, on an idle worker.
func BenchmarkFirstRecord(b *testing.B) {
	r := newRig(b, 10_000)
	defer r.worker("worker").stop()
	var waits []time.Duration
	for id := range 60 {
		form := r.open("stamp", url.Values{"ids": {strconv.Itoa(id + 1)}})
		began := time.Now()
		r.ended(r.submit(form, nil))
		waits = append(waits, time.UnixMicro(int64(r.number("SELECT note::bigint FROM orders WHERE id = ?", id+1))).Sub(began))
	}
	report("Submit to first record", "median %.1f ms, p90 %.1f ms", ms(median(waits)), ms(quantile(waits, 0.9)))
}

// BenchmarkSmallRuns queues 1,000 runs of ten orders, and then lets workers at them.
func BenchmarkSmallRuns(b *testing.B) {
	const runs, size = 1000, 10
	r := newRig(b, runs*size)
	for _, processes := range []int{1, 2, 4} {
		r.reset()
		r.exec("TRUNCATE rundesk.runs, rundesk.river_job CASCADE")
		for run := range runs {
			ids := url.Values{}
			for i := range size {
				ids.Add("ids", strconv.Itoa(run*size+i+1))
			}
			r.submit(r.open("per-record", ids), nil)
		}
		r.exec("VACUUM ANALYZE")
		var workers []benchProcess
		busy := machineBusy()
		r.profiled(strconv.Itoa(processes), func() {
			for i := range processes {
				workers = append(workers, r.start(fmt.Sprint("worker ", i+1, " of ", processes), "worker"))
			}
			r.until("SELECT (NOT EXISTS (SELECT FROM rundesk.runs WHERE finished_at IS NULL))::int")
		})
		share := busy()
		for _, worker := range workers {
			worker.stop()
		}
		r.wantChangedOnce("small runs", math.MaxInt32)
		report(fmt.Sprintf("1,000 runs of 10 orders, worker processes: %d", processes), "%.0f runs/s, with the processors %.0f%% busy",
			runs/r.number("SELECT extract(epoch FROM max(finished_at) - min(started_at)) FROM rundesk.runs"), 100*share)
	}
}

// machineBusy returns a function that gives the share of processor time used since, or NaN where the system does not say.
func machineBusy() func() float64 {
	read := func() (busy, all float64) {
		var user, nice, system, idle, waiting float64
		stat, _ := os.ReadFile("/proc/stat")
		_, _ = fmt.Sscanf(string(stat), "cpu %f %f %f %f %f", &user, &nice, &system, &idle, &waiting)
		return user + nice + system, user + nice + system + idle + waiting
	}
	busyBefore, allBefore := read()
	return func() float64 {
		busy, all := read()
		return (busy - busyBefore) / (all - allBefore)
	}
}
