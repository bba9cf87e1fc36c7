package jobs_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/migrations"
	"github.com/rundesk/rundesk/models"
)

// durableWorld is on a server of its own, with fsync on.
func durableWorld(b *testing.B, items int, a app) *world {
	url := pgtest.NewServer(b).URL()
	db, err := pgtest.Open(b, url).DB()
	if err == nil {
		err = migrations.Up(b.Context(), db)
	}
	if err != nil {
		b.Fatal(err)
	}
	w := newWorldAt(b, url, items, a)
	w.exec("VACUUM ANALYZE items")
	return w
}

// The ceiling is 640 calls a second: 32 at a time, at 50 ms each.
func BenchmarkOutsideCalls(b *testing.B) {
	const items, concurrency = 3000, 32
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(50 * time.Millisecond) }))
	defer endpoint.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}
	call := func(ctx context.Context, _ *plainRun, _ *item, key string) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL+"/"+key, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	w := durableWorld(b, items, app{each: external(call, ix.Concurrency(concurrency))})
	for b.Loop() {
		w.expect(w.perform(w.submit()), models.Completed, counts{Total: items, Succeeded: items})
	}
	b.ReportMetric(float64(items*b.N)/b.Elapsed().Seconds(), "calls/s")

	// The same calls with nothing recorded show what this machine can do just now.
	var bare errgroup.Group
	bare.SetLimit(concurrency)
	began := time.Now()
	for range items {
		bare.Go(func() error { return call(b.Context(), nil, nil, "") })
	}
	w.must(bare.Wait())
	b.ReportMetric(items/time.Since(began).Seconds(), "bare-calls/s")
}

// Every slot is on a run of a million records, with another such run waiting, when Bob submits ten.
// The first of his runs meets them as they start, in their check before any work.
func BenchmarkSmallRunBesideLargeOnes(b *testing.B) {
	const million, workers = 1_000_000, 4
	w := durableWorld(b, million, app{each: perRecord(justHit), tune: slots(workers)})
	w.addItems(2, 10)
	var large []string
	for range workers + 1 {
		large = append(large, w.submit())
	}
	w.serve()
	var worst, sum time.Duration
	for b.Loop() {
		w.until(large[0], "and its like hold every slot", func(*models.Run) bool {
			return w.number("SELECT count(*) FROM rundesk.runs WHERE state = 'running'") == workers
		})
		id := w.submit(asBob)
		w.untilEnded(id)
		run := w.expect(id, models.Completed, counts{Total: 10, Succeeded: 10})
		waited := run.StartedAt.Sub(run.CreatedAt)
		worst, sum = max(worst, waited), sum+waited
	}
	b.ReportMetric(sum.Seconds()/float64(b.N), "mean-wait-s")
	b.ReportMetric(worst.Seconds(), "worst-wait-s")
}
