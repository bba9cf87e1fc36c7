//go:build unix

package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/engine"
)

// fetch reads a whole answer, compressed as a browser would ask for it.
func fetch(client *http.Client, address, etag string) (took time.Duration, status int, newTag string, err error) {
	request, err := http.NewRequest(http.MethodGet, address, nil) //nolint:noctx // The client has a timeout.
	if err != nil {
		return 0, 0, "", err
	}
	if request.Header.Set("Accept-Encoding", "gzip"); etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	began := time.Now()
	reply, err := client.Do(request)
	if err != nil {
		return 0, 0, "", err
	}
	defer reply.Body.Close()
	_, err = io.Copy(io.Discard, reply.Body)
	return time.Since(began), reply.StatusCode, reply.Header.Get("ETag"), err
}

func (r *rig) time(path, etag string, want int) time.Duration {
	took, status, _, err := fetch(r.staff.Client, r.staff.Base+path, etag)
	if r.must(err); status != want {
		r.b.Fatalf("%s answered %d, want %d", path, status, want)
	}
	return took
}

func (r *rig) medianOf(name string, times int, measure func() time.Duration) time.Duration {
	taken := make([]time.Duration, times)
	r.profiled(name, func() {
		for i := range taken {
			taken[i] = measure()
		}
	})
	return median(taken)
}

// BenchmarkPages reads a shop of 1,000,000 orders and as many past runs.
func BenchmarkPages(b *testing.B) {
	small, large := newRig(b, 10_000), newRig(b, 1_000_000)
	// With no worker these stay in flight, so each index has its banner.
	small.submit(small.open("per-record", allMatching), nil)
	var form string
	freeze := large.medianOf("freeze", 5, func() time.Duration {
		began := time.Now()
		form = large.open("per-record", allMatching)
		return time.Since(began)
	})
	report("Freezing all of 1,000,000", "median %.0f ms", ms(freeze))
	run := large.submit(form, nil)
	large.addPastRuns(run, 1_000_000)

	compareIndexes(small, large)
	for _, path := range []string{acmeOrders + "/765432", "/t/acme/runs"} {
		report("The page "+path, "median %.1f ms", ms(large.medianOf(path, 50, func() time.Duration { return large.time(path, "", http.StatusOK) })))
	}

	poll := "/t/acme/runs/" + run + "/progress"
	etag := large.staff.Get(poll).Header.Get("ETag")
	report("A poll", "median %.2f ms, and %.2f ms for a 304",
		ms(large.medianOf("poll", 500, func() time.Duration { return large.time(poll, "", http.StatusOK) })),
		ms(large.medianOf("poll 304", 500, func() time.Duration { return large.time(poll, etag, http.StatusNotModified) })))
	large.timeReaper()
	large.pollInCrowd(run, poll)
}

// addPastRuns copies a run as finished ones, a second apart. One in a hundred has not been seen.
func (r *rig) addPastRuns(like string, count int) {
	r.must(r.db.Exec("CREATE TABLE past AS SELECT * FROM rundesk.runs WHERE id = ?", like).Error)
	r.exec("UPDATE past SET state = 'completed', total = 10, position = 10, succeeded = 10, job_id = NULL, finished_at = now()")
	var columns string
	r.must(r.db.Raw(`SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute WHERE attrelid = 'past'::regclass AND attnum > 0
		AND attname NOT IN ('id', 'token', 'selection_id', 'created_at', 'finished_at', 'seen')`).Scan(&columns).Error)
	r.exec(fmt.Sprintf(`INSERT INTO rundesk.runs (id, token, created_at, finished_at, seen, %[1]s)
		SELECT md5(n::text)::uuid, n, at, at, n %% 100 > 0, %[1]s
		FROM past, generate_series(%[2]d, 1, -1) AS n, LATERAL (SELECT now() - (n + 60) * interval '1 second') AS ago(at)`, columns, count),
		"DROP TABLE past", "VACUUM ANALYZE rundesk.runs", "CHECKPOINT")
}

// compareIndexes asks the two shops in turn, for the first page and for one nine tenths down.
func compareIndexes(small, large *rig) {
	for _, sort := range []string{"-placed_at", "placed_at", "id", "-id", "total", "-total"} {
		column, descending := strings.CutPrefix(sort, "-")
		for _, deep := range []bool{false, true} {
			var paths [2]string
			var times [2][]time.Duration
			for i, r := range []*rig{small, large} {
				if paths[i] = acmeOrders + "?sort=" + sort; deep {
					var place string
					r.must(r.db.Raw(fmt.Sprintf("SELECT json_build_object('k', id::text, 'v', %[1]s::text) FROM orders WHERE %[2]s ORDER BY %[1]s %[3]s OFFSET ? LIMIT 1",
						column, ofAcme, map[bool]string{true: "DESC"}[descending]), r.orders*9/10).Scan(&place).Error)
					paths[i] += "&after=" + base64.RawURLEncoding.EncodeToString([]byte(place))
				}
				r.staff.Get(paths[i]).Has(50, "input[name=ids]").Has(1, "#banner progress")
			}
			name := "Index by " + sort + map[bool]string{false: ", first page", true: ", deep page"}[deep]
			large.profiled(name, func() {
				for range 60 {
					for i, r := range []*rig{small, large} {
						times[i] = append(times[i], r.time(paths[i], "", http.StatusOK))
					}
				}
			})
			report(name, "median %.1f ms, %.2f of the time over 10,000", ms(median(times[1])), ms(median(times[1]))/ms(median(times[0])))
		}
	}
}

func (r *rig) timeReaper() {
	settings := config()
	settings.DatabaseURL = r.url
	var options engine.Options
	err := settings.Resolve(&options)
	r.must(err)
	connected, err := engine.New(r.b.Context(), options)
	r.must(err)
	defer func() { r.must(connected.Close()) }()
	report("A sweep of the reaper", "median %.2f ms", ms(r.medianOf("reaper", 200, func() time.Duration {
		began := time.Now()
		r.must(connected.Worker.Reap(r.b.Context()))
		return time.Since(began)
	})))
}

// pollInCrowd has 500 connections poll a moving run. Each poll is timed from when it was due, so a late start counts.
func (r *rig) pollInCrowd(run, path string) {
	const people, seconds = 500, 20
	defer r.worker("worker").stop()
	const position = "SELECT position FROM rundesk.runs WHERE id = ?"
	r.until(position, run)
	client := &http.Client{Jar: r.staff.Client.Jar, Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: people}}
	defer client.CloseIdleConnections()
	var crowd sync.WaitGroup
	var mu sync.Mutex
	var times []time.Duration
	errors, began, from := 0, time.Now(), r.number(position, run)
	r.profiled("crowd", func() {
		for range people {
			crowd.Go(func() {
				due, etag := began.Add(rand.N(time.Second)), ""
				for range seconds {
					time.Sleep(time.Until(due))
					_, status, newTag, err := fetch(client, r.staff.Base+path, etag)
					mu.Lock()
					if times = append(times, time.Since(due)); err != nil || status != http.StatusOK && status != http.StatusNotModified {
						errors++
					}
					mu.Unlock()
					due, etag = due.Add(time.Second), newTag
				}
			})
		}
		crowd.Wait()
	})
	report("500 people polling each second", "median %.1f ms, p99 %.1f ms, %d errors; the run kept %.0f orders/s",
		ms(median(times)), ms(quantile(times, 0.99)), errors, (r.number(position, run)-from)/time.Since(began).Seconds())
}
