//go:build unix

package main

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
)

var journalOrders = flag.Int("journal-orders", 100_000, "how many orders the journal's benchmarks take; BenchmarkJournalMemory takes ten times as many")

// journalSize is what the journal's tables take on disk, with their indexes.
const journalSize = "SELECT pg_total_relation_size('rundesk.run_changes') + pg_total_relation_size('rundesk.journal_rows')"

// journaledRound is the measurements of one journaled run and its undo.
type journaledRound struct {
	run, undo         time.Duration
	runPeak, undoPeak float64
	bytes             float64
}

// runAndUndo runs a journaled action on every order and then undoes it, each on a new worker. check is called in between.
func (r *rig) runAndUndo(action string, check func()) (round journaledRound) {
	r.reset()
	r.exec("TRUNCATE rundesk.runs, rundesk.journal_rows CASCADE")
	before, empty := r.digest(), r.number(journalSize)
	r.profiled(action, func() { round.run, round.runPeak = r.timeRun(action, action, failing{}) })
	check()
	round.bytes = (r.number(journalSize) - empty) / float64(r.orders)

	var done models.Run
	r.must(r.db.Take(&done).Error)
	r.exec("VACUUM orders", "CHECKPOINT")
	r.profiled("undo of "+action, func() {
		worker, began := r.worker("undo of "+action), time.Now()
		form := r.staff.Post("/t/acme/runs/"+done.ID+"/undo", nil).Want(http.StatusSeeOther).Location()
		round.undo = r.ended(r.submit(form, nil)).FinishedAt.Sub(began)
		round.undoPeak = worker.stop()
	})
	if r.digest() != before {
		r.b.Fatalf("the undo of %s did not put every row back", action)
	}
	return round
}

// digest changes if any order, item or refund does.
func (r *rig) digest() (sum string) {
	r.must(r.db.Raw(`SELECT sum(hashtextextended(row, 0))::text FROM (
		SELECT o::text FROM orders o UNION ALL SELECT i::text FROM order_items i UNION ALL SELECT f::text FROM refunds f) AS rows(row)`).Scan(&sum).Error)
	return sum
}

func (r *rig) archiveAndUndo() journaledRound {
	return r.runAndUndo("journaled", func() { r.wantChangedOnce("journaled", math.MaxInt32) })
}

// withoutTrigger calls measure while orders has no trigger of the journal's.
func (r *rig) withoutTrigger(measure func()) {
	var create string
	r.must(r.db.Raw("SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = 'orders'::regclass AND tgname = 'rundesk_journal'").Scan(&create).Error)
	r.exec("DROP TRIGGER rundesk_journal ON orders")
	measure()
	r.exec(create)
}

func (r *rig) rate(times ...time.Duration) float64 {
	return float64(r.orders) / median(times).Seconds()
}

// BenchmarkJournalRun has one PerRecord function take turns on a table with no trigger, and journaled.
func BenchmarkJournalRun(b *testing.B) {
	r := newRig(b, *journalOrders)
	var plain, journaled, undos []time.Duration
	var last journaledRound
	for range *rounds {
		r.reset()
		r.withoutTrigger(func() {
			took, _ := r.timeRun("per-record", "per-record", failing{})
			plain = append(plain, took)
		})
		r.wantChangedOnce(perRecord, math.MaxInt32)
		last = r.archiveAndUndo()
		journaled, undos = append(journaled, last.run), append(undos, last.undo)
	}
	report(fmt.Sprintf("PerRecord over %d orders, median of %d", r.orders, *rounds), "%.0f/s", r.rate(plain...))
	report("The same, journaled", "%.0f/s, %.0f%% of that; %.0f bytes stored for a record", r.rate(journaled...), 100*r.rate(journaled...)/r.rate(plain...), last.bytes)
	report("Its undo", "%.0f/s", r.rate(undos...))
}

// BenchmarkJournalIdle times the application's own writes to orders, with the idle trigger and without.
func BenchmarkJournalIdle(b *testing.B) {
	r := newRig(b, *journalOrders)
	for _, w := range []way{
		{name: bareLoop, run: (*rig).byLoop},
		{name: "The same loop, 1,000 to a transaction", run: (*rig).byChunkedLoop},
		{name: singleUpdate, run: (*rig).byOneUpdate},
	} {
		var with, without []time.Duration
		timed := func(times *[]time.Duration) {
			r.reset()
			*times = append(*times, w.run(r))
			r.wantChangedOnce(w.name, math.MaxInt32)
		}
		turns := []func(){func() { timed(&with) }, func() { r.withoutTrigger(func() { timed(&without) }) }}
		for range *rounds {
			turns[0]()
			turns[1]()
			// Neither always goes first, since the machine's speed drifts.
			slices.Reverse(turns)
		}
		report(fmt.Sprintf("%s, median of %d", w.name, *rounds), "%.0f/s with no trigger, %.0f/s with it idle: %.0f%%",
			r.rate(without...), r.rate(with...), 100*r.rate(with...)/r.rate(without...))
	}
	if recorded := r.number("SELECT count(*) FROM rundesk.journal_staging"); recorded > 0 {
		b.Fatalf("the idle trigger recorded %.0f rows", recorded)
	}
}

// BenchmarkJournalMemory journals and undoes a run over 1,000,000 orders.
func BenchmarkJournalMemory(b *testing.B) {
	r := newRig(b, 10**journalOrders)
	r.reportRound("journaled PerRecord", r.archiveAndUndo())
}

// BenchmarkJournalDelete takes the sample's own bulk delete, with the items and refunds that cascade, and its undo.
func BenchmarkJournalDelete(b *testing.B) {
	r := newRig(b, *journalOrders)
	r.staff = webtest.SignIn(b, r.web.WaitForOutput(b, `is at (\S+)\n`), "manager@acme.example", benchPassword)
	r.reportRound("undoable delete", r.runAndUndo("delete", func() {
		if left := r.number("SELECT count(*) FROM orders WHERE " + ofAcme); left > 0 {
			b.Fatalf("the delete left %.0f orders", left)
		}
	}))
}

func (r *rig) reportRound(name string, round journaledRound) {
	report(fmt.Sprintf("%d orders, %s", r.orders, name), "%.0f/s; worker %.0f MB; %.0f bytes stored for a record", r.rate(round.run), round.runPeak, round.bytes)
	report("Its undo", "%.0f/s; worker %.0f MB", r.rate(round.undo), round.undoPeak)
}
