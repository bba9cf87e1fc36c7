package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/await"
	"github.com/rundesk/rundesk/internal/pgtest"
	"github.com/rundesk/rundesk/internal/webtest"
	"github.com/rundesk/rundesk/models"
)

// BenchmarkArchive times orders.archive, from choosing "all matching" to the
// run's end, against the loop that a developer would write by hand. The two take
// turns on one table, with fsync on, and it reports the medians.
func BenchmarkArchive(b *testing.B) {
	const orders, rounds, password = 100_000, 3, "benchmark-password"
	settings := config()
	settings.DatabaseURL = pgtest.NewServer(b).URL()
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	app, err := rundesk.New(b.Context(), settings)
	must(err)
	defer func() { must(app.Close()) }()
	must(app.Migrate(b.Context()))
	must(seed(b.Context(), app, orders, password, io.Discard))
	ctx, stop := context.WithCancel(b.Context())
	worked := make(chan error)
	go func() { worked <- app.Work(ctx) }()
	defer func() { stop(); must(<-worked) }()
	server := httptest.NewServer(app.Handler())
	defer server.Close()
	staff := webtest.SignIn(b, server.URL, "staff@acme.example", password)

	db := app.DB()
	ofAcme := func() *gorm.DB {
		return db.Model(&Order{}).Where("tenant_id = (SELECT id FROM rundesk.tenants WHERE slug = 'acme')")
	}
	timed := func(archive func()) time.Duration {
		must(ofAcme().Updates(map[string]any{"status": "open", "note": ""}).Error)
		must(db.Exec("VACUUM FULL ANALYZE orders").Error)
		must(db.Exec("CHECKPOINT").Error)
		began := time.Now()
		archive()
		took := time.Since(began)
		var changed int64
		if must(ofAcme().Where("status = 'archived' AND note = 'old'").Count(&changed).Error); changed != orders {
			b.Fatalf("%d orders were archived, want %d", changed, orders)
		}
		return took
	}
	byHand := func() {
		// One autocommit UPDATE a record: GORM's own BEGIN and COMMIT would only slow it.
		bare := db.Session(&gorm.Session{SkipDefaultTransaction: true})
		var all []*Order
		must(ofAcme().Order("id").Find(&all).Error)
		for _, order := range all {
			must(bare.Model(order).Updates(Order{Status: "archived", Note: "old"}).Error)
		}
	}
	byRundesk := func() {
		form := staff.Post("/t/acme/orders/actions/archive/select", url.Values{"all": {"1"}}).Follow()
		id := path.Base(form.Submit(url.Values{"reason": {"old"}}).Want(http.StatusSeeOther).Location())
		await.Until(b, "the run ends", func() bool {
			var ended int64
			must(db.Model(&models.Run{}).Where("id = ? AND finished_at IS NOT NULL", id).Count(&ended).Error)
			return ended == 1
		})
	}

	var loops, runs []time.Duration
	for b.Loop() {
		for range rounds {
			loops, runs = append(loops, timed(byHand)), append(runs, timed(byRundesk))
		}
	}
	median := func(times []time.Duration) float64 { slices.Sort(times); return times[len(times)/2].Seconds() }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(orders/median(loops), "loop-orders/s")
	b.ReportMetric(orders/median(runs), "rundesk-orders/s")
	b.ReportMetric(median(loops)/median(runs), "times-faster")
}
