//go:build unix

package main

import (
	"cmp"
	"context"
	"flag"
	"log/slog"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

var onlyWays = flag.String("ways", "", "a pattern that limits BenchmarkWays to some ways")

// way is one way to archive every order. It returns how long that took.
type way struct {
	name   string
	spared int
	run    func(*rig) time.Duration
}

const (
	bareLoop     = "Bare GORM loop"
	singleUpdate = "One UPDATE"
	riverJobs    = "River, a job a record"
	perRecord    = "PerRecord"
)

func byRundesk(name, action string, f failing) way {
	return way{name, int(f.Every), func(r *rig) time.Duration {
		took, _ := r.timeRun(name, action, f)
		return took
	}}
}

// timeRun takes from choosing "all matching" to the run's end. It also returns the worker's peak memory.
func (r *rig) timeRun(name, action string, f failing) (time.Duration, float64) {
	input := url.Values{"every": {strconv.FormatInt(f.Every, 10)}, "after_write": {strconv.FormatBool(f.AfterWrite)}}
	worker := r.worker(name)
	began := r.begin()
	run := r.ended(r.submit(r.open(action, allMatching), input))
	return run.FinishedAt.Sub(began), worker.stop()
}

// BenchmarkWays has each way take its turn on one table of 100,000 orders, round after round.
// Each index adds the same cost to every way, so it measures the table without them too.
func BenchmarkWays(b *testing.B) {
	clean := []way{
		{name: bareLoop, run: (*rig).byLoop},
		{name: "The same loop, 1,000 to a transaction", run: (*rig).byChunkedLoop},
		{name: singleUpdate, run: (*rig).byOneUpdate},
		{name: riverJobs, run: (*rig).byRiver},
		byRundesk(perRecord, "per-record", failing{}),
		byRundesk("PerRecord, 4 lanes", "per-record-lanes", failing{}),
		byRundesk("PerBatch", "per-batch", failing{}),
		byRundesk("Edit", "in-memory", failing{}),
		byRundesk("Edit, undo recorded", "undoable", failing{}),
		byRundesk("InSQL", "in-sql", failing{}),
		byRundesk("InSQL, 2 lanes", "in-sql-lanes", failing{}),
		byRundesk("InSQL, undo recorded", "in-sql-undoable", failing{}),
	}
	b.Run("key-only", func(b *testing.B) {
		r := newRig(b, 100_000)
		r.dropIndexes()
		r.compare("100,000 orders with only a primary key", clean)
	})
	b.Run("indexed", func(b *testing.B) {
		newRig(b, 100_000).compare("100,000 orders with the shop's indexes", append(clean,
			byRundesk("PerRecord, 1% fail before writing", "per-record", failing{100, false}),
			byRundesk("PerRecord, 1% fail after writing", "per-record", failing{100, true}),
			byRundesk("PerRecord, 50% fail before writing", "per-record", failing{2, false}),
			byRundesk("PerRecord, 50% fail after writing", "per-record", failing{2, true}),
			byRundesk("PerBatch, 1% fail", "per-batch", failing{100, false}),
			byRundesk("PerBatch, 1% fail by name", "naming", failing{100, false}),
		))
	})
}

// dropIndexes leaves the orders with only their primary key.
func (r *rig) dropIndexes() {
	var drops []string
	r.must(r.db.Raw("SELECT 'DROP INDEX ' || indexrelid::regclass FROM pg_index WHERE indrelid = 'orders'::regclass AND NOT indisprimary").Scan(&drops).Error)
	r.exec(drops...)
}

// begin starts the clock of a way.
func (r *rig) begin() time.Time {
	r.began = time.Now()
	return r.began
}

func (r *rig) compare(title string, ways []way) {
	ways = slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return !regexp.MustCompile(*onlyWays).MatchString(w.name) })
	times, waits := map[string][]time.Duration{}, map[string][]time.Duration{}
	for range *rounds {
		for _, w := range ways {
			r.reset()
			r.profiled(w.name, func() {
				took, waited := r.runBesideWrites(w)
				times[w.name], waits[w.name] = append(times[w.name], took), append(waits[w.name], waited...)
			})
			r.wantChangedOnce(w.name, cmp.Or(w.spared, math.MaxInt32))
		}
	}
	rate := func(name string) float64 {
		if len(times[name]) == 0 {
			return math.NaN()
		}
		return float64(r.orders) / median(times[name]).Seconds()
	}
	report(title+", median of "+strconv.Itoa(*rounds), "%9s %8s %8s %11s %9s  %s", "orders/s", "× loop", "× River", "× PerRecord", "of UPDATE", "seconds")
	for _, w := range ways {
		own := rate(w.name)
		report(w.name, "%9.0f %8.2f %8.2f %11.2f %8.0f%%  %.2f to %.2f", own, own/rate(bareLoop), own/rate(riverJobs), own/rate(perRecord),
			100*own/rate(singleUpdate), slices.Min(times[w.name]).Seconds(), slices.Max(times[w.name]).Seconds())
	}
	r.reportWrites(ways, waits)
}

func (r *rig) byLoop() time.Duration {
	// One autocommit UPDATE a record: GORM's own BEGIN and COMMIT would only slow it.
	bare, began := r.db.Session(&gorm.Session{SkipDefaultTransaction: true}), r.begin()
	var all []*Order
	r.must(bare.Where(ofAcme).Order("id").Find(&all).Error)
	for _, order := range all {
		r.must(archiveOne(bare, order))
	}
	return time.Since(began)
}

// byChunkedLoop is the most that a statement a record can give: it takes no lock, checks nothing and records nothing.
func (r *rig) byChunkedLoop() time.Duration {
	began := r.begin()
	var all []*Order
	r.must(r.db.Where(ofAcme).Order("id").Find(&all).Error)
	for chunk := range slices.Chunk(all, 1000) {
		tx := r.db.Session(&gorm.Session{SkipDefaultTransaction: true}).Begin()
		for _, order := range chunk {
			r.must(archiveOne(tx, order))
		}
		r.must(tx.Commit().Error)
	}
	return time.Since(began)
}

func (r *rig) byOneUpdate() time.Duration {
	began := r.begin()
	r.must(archiveSet(r.db.Where(ofAcme)))
	return time.Since(began)
}

type archiveJob struct{ ID int64 }

func (archiveJob) Kind() string { return "archive" }

var (
	riverWorkers     = flag.Int("river-workers", 1000, "how many jobs River works at once")
	riverConnections = flag.Int("river-connections", 64, "the size of River's pool")
)

// byRiver gives River its best case: its native driver, jobs inserted by COPY, no pause between
// fetches, and work that is one UPDATE, with no read, no permission check and no exactly-once.
func (r *rig) byRiver() time.Duration {
	ctx := r.b.Context()
	pool, err := pgxpool.New(ctx, r.url+"&pool_max_conns="+strconv.Itoa(*riverConnections))
	r.must(err)
	defer pool.Close()
	conn := stdlib.OpenDBFromPool(pool)
	defer conn.Close()
	db, err := gorm.Open(postgres.New(postgres.Config{Conn: conn}), &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true})
	r.must(err)
	driver, quiet := riverpgxv5.New(pool), slog.New(slog.DiscardHandler)
	r.exec("CREATE SCHEMA peer")
	defer r.exec("DROP SCHEMA peer CASCADE")
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: "peer", Logger: quiet})
	r.must(err)
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	r.must(err)

	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[archiveJob]) error {
		return archiveSet(db.WithContext(ctx).Where("id = ?", job.Args.ID))
	}))
	client, err := river.NewClient(driver, &river.Config{
		Schema: "peer", Logger: quiet, Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: *riverWorkers}},
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: 20 * time.Millisecond,
	})
	r.must(err)
	r.must(client.Start(ctx))
	defer func() { r.must(client.Stop(ctx)) }()

	began := r.begin()
	var ids []int64
	r.must(db.Model(&Order{}).Where(ofAcme).Order("id").Pluck("id", &ids).Error)
	jobs := make([]river.InsertManyParams, len(ids))
	for i, id := range ids {
		jobs[i].Args = archiveJob{id}
	}
	_, err = client.InsertManyFast(ctx, jobs)
	r.must(err)
	r.exec("ANALYZE peer.river_job")
	r.until("SELECT count(*) FROM peer.river_job WHERE id = (SELECT max(id) FROM peer.river_job) AND state = 'completed'")
	r.until("SELECT (NOT EXISTS (SELECT FROM peer.river_job WHERE state <> 'completed'))::int")
	var finished time.Time
	r.must(db.Raw("SELECT max(finalized_at) FROM peer.river_job").Scan(&finished).Error)
	return finished.Sub(began)
}
