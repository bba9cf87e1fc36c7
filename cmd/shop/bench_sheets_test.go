//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// BenchmarkSheets exports every product, empties the table, and imports the file through the check page.
func BenchmarkSheets(b *testing.B) {
	const contents = "SELECT sum(hashtext(concat_ws('|', sku, name, price, stock, available_on))) FROM products WHERE " + ofAcme
	for _, rows := range []int{100_000, 1_000_000} {
		r := newRig(b, 10)
		r.must(topUp(r.db, "1", 10, rows))
		want := r.number(contents)
		for _, format := range []string{"csv", "xlsx"} {
			r.exec("VACUUM ANALYZE products")
			worker, began := r.worker("sheets"), time.Now()
			form := r.staff.Post("/t/acme/products/actions/export/select", allMatching).Location()
			export := r.ended(r.submit(form, url.Values{"format": {format}}))
			exported := export.FinishedAt.Sub(began)
			file := r.staff.Get("/t/acme/runs/" + export.ID + "/files/" + export.Result.File.ID).Want(http.StatusOK).Body

			r.exec("TRUNCATE products")
			began = time.Now()
			check := r.staff.Get("/t/acme/products").Click("Import").Upload(nil, webtest.File{Field: "file", Name: "products", Content: bytes.NewReader(file)})
			checked := time.Since(began)
			began = time.Now()
			imported := r.ended(path.Base(check.Submit(nil).Want(http.StatusSeeOther).Location())).FinishedAt.Sub(began)
			if r.number(contents) != want {
				b.Fatalf("the products differ after a round trip through %s", format)
			}
			report(fmt.Sprintf("%d products as %s, %.0f MB", rows, format, float64(len(file))/1e6),
				"export %.1f s, check %.1f s, import %.1f s; worker %.0f MB, web %.0f MB",
				exported.Seconds(), checked.Seconds(), imported.Seconds(), worker.stop(), r.web.peak())
		}
	}
}
