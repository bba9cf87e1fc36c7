//go:build unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
	"github.com/rundesk/rundesk/models"
)

var (
	sheetRows    = flag.Int("sheet-rows", 1_000_000, "how many products the benchmark of sheets has")
	sheetFormats = flag.String("sheet-formats", "csv,xlsx", "the formats that the benchmark of sheets takes")
)

const productContents = "SELECT sum(hashtext(concat_ws('|', sku, name, price, stock, available_on))) FROM products WHERE " + ofAcme

// BenchmarkSheets exports every product, empties the table, and imports the file through the check page. CSV
// is also written by COPY and one upsert, and is then checked and imported over products whose stock differs.
func BenchmarkSheets(b *testing.B) {
	r := newRig(b, 10)
	r.exec("ALTER TABLE products SET (autovacuum_enabled = false)")
	r.must(topUp(r.db, "1", 10, *sheetRows))
	want := r.number(productContents)
	empty := func() { r.exec("TRUNCATE products CASCADE", "CHECKPOINT") }
	alter := func() {
		r.exec("UPDATE products SET stock = stock + 1", "VACUUM FULL products", "VACUUM ANALYZE products", "CHECKPOINT")
	}
	for format := range strings.SplitSeq(*sheetFormats, ",") {
		r.exec("VACUUM ANALYZE products", "CHECKPOINT")
		r.exportInKeyOrder(format)
		file := r.exportProducts(format)
		r.importProducts(format+", all new", file, want, empty, format == "csv")
		if format == "csv" {
			r.importProducts("csv, all changed", file, want, alter, true)
		}
	}
}

// timed does some work with a worker of its own, and returns how long it took and the worker's peak.
func (r *rig) timed(name string, work func() (ended time.Time)) (took time.Duration, peak float64) {
	worker := r.worker(name)
	r.profiled(name, func() {
		began := time.Now()
		took = work().Sub(began)
	})
	return took, worker.stop()
}

// exportInKeyOrder exports as a script does, which follows no list's sort.
func (r *rig) exportInKeyOrder(format string) {
	took, peak := r.timed("export in key order "+format, func() time.Time {
		call := rundesk.Call{Action: "products.export", As: "staff@acme.example", Tenant: "acme", All: true, Input: url.Values{"format": {format}}}
		receipt, err := r.app.Dispatch(r.b.Context(), nil, call)
		r.must(err)
		return *r.ended(receipt.RunID).FinishedAt
	})
	report(fmt.Sprintf("%d products as %s, in key order", *sheetRows, format), "export %.1f s; worker %.0f MB", took.Seconds(), peak)
}

// exportProducts exports from the list, which is sorted by SKU.
func (r *rig) exportProducts(format string) []byte {
	var export models.Run
	took, peak := r.timed("export "+format, func() time.Time {
		form := r.staff.Post("/t/acme/products/actions/export/select", allMatching).Location()
		export = r.ended(r.submit(form, url.Values{"format": {format}}))
		return *export.FinishedAt
	})
	file := r.staff.Get("/t/acme/runs/" + export.ID + "/files/" + export.Result.File.ID).Want(http.StatusOK).Body
	report(fmt.Sprintf("%d products as %s, %.0f MB", *sheetRows, format, float64(len(file))/1e6), "export %.1f s; worker %.0f MB", took.Seconds(), peak)
	return file
}

// importProducts checks and imports a file over the table as prepare leaves it. The check is timed from the start of the upload.
func (r *rig) importProducts(name string, file []byte, want float64, prepare func(), withBaseline bool) {
	wantContents := func(way string) {
		if r.number(productContents) != want {
			r.b.Fatalf("the products differ after %s of %s", way, name)
		}
	}
	prepare()
	var page *webtest.Page
	checked, checkPeak := r.timed("check "+name, func() time.Time {
		page = r.staff.Get("/t/acme/products").Click("Import").Upload(nil, webtest.File{Field: "file", Name: "products", Content: bytes.NewReader(file)})
		if page.Status == http.StatusSeeOther {
			r.until("SELECT (count(*) = 0)::integer FROM rundesk.import_checks WHERE result IS NULL")
			page = page.Follow()
		}
		return time.Now()
	})
	written, writePeak := r.timed("write "+name, func() time.Time {
		return *r.ended(path.Base(page.Submit(nil).Want(http.StatusSeeOther).Location())).FinishedAt
	})
	wantContents("the import")
	report("  "+name, "check %.1f s, write %.1f s; worker %.0f and %.0f MB, web %.0f MB", checked.Seconds(), written.Seconds(), checkPeak, writePeak, r.web.peak())
	if !withBaseline {
		return
	}
	prepare()
	baseline := r.copyAndUpsert(file)
	wantContents("COPY")
	report("  "+name+", by COPY and one upsert", "%.1f s; the import writes at %.0f%% of that rate", baseline.Seconds(), 100*baseline.Seconds()/written.Seconds())
}

// copyAndUpsert is the quickest way to load a file: it checks nothing, and records nothing for an undo.
func (r *rig) copyAndUpsert(file []byte) time.Duration {
	ctx := r.b.Context()
	conn, err := pgx.Connect(ctx, r.url)
	r.must(err)
	defer conn.Close(ctx)
	began := time.Now()
	_, err = conn.Exec(ctx, "CREATE TEMPORARY TABLE loaded (sku text, name text, price numeric, stock integer, available_on date)")
	r.must(err)
	_, err = conn.PgConn().CopyFrom(ctx, bytes.NewReader(file), "COPY loaded FROM STDIN (FORMAT csv, HEADER)")
	r.must(err)
	_, err = conn.Exec(ctx, `INSERT INTO products (tenant_id, sku, name, price, stock, available_on) SELECT 1, * FROM loaded
		ON CONFLICT (tenant_id, sku) DO UPDATE SET name = excluded.name, price = excluded.price, stock = excluded.stock, available_on = excluded.available_on`)
	r.must(err)
	return time.Since(began)
}
