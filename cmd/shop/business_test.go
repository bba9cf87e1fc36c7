package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

func TestEachActionTakesOnlyTheStatusesThatAShopWould(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := servePages(t)
	reset := func() {
		s.exec("UPDATE orders SET status = (ARRAY['open', 'paid', 'shipped', 'refunded', 'archived', 'disputed'])[id], customer_id = 1 WHERE id <= 6")
	}
	const statuses = "SELECT status FROM orders WHERE id <= 6 ORDER BY id"
	reset()
	s.bulk("Mark paid", "1 2 3 4 5 6", nil).Ends("Completed").Says("h1", "1 order")
	s.wantRows(statuses, "paid, paid, shipped, refunded, archived, disputed")
	reset()
	s.bulk("Ship", "1 2 3 4 5 6", url.Values{"ship_on": {"2026-03-04"}}).Ends("Failed").Says("#failures", "open dispute")
	s.wantRows(statuses, "shipped, shipped, shipped, refunded, archived, disputed")
	s.wantRows("SELECT id FROM orders WHERE ship_on IS NOT NULL ORDER BY id", "1, 2")
	reset()
	s.bulk("Notify warehouse", "1 2 3 4 5 6", nil).Ends("Completed").Says("h1", "2 orders")
	s.bulk("Reassign", "1 2 3 4 5", url.Values{"customer_id": {"2"}}).Ends("Completed")
	s.wantRows("SELECT id FROM orders WHERE customer_id = 2 ORDER BY id", "1, 2, 3")

	// The status is asked again at the moment of work.
	form := s.as("staff@acme.example").Get("/t/acme/orders").Press("Mark paid", url.Values{"ids": {"1", "7"}}).Follow()
	s.exec("UPDATE orders SET status = 'disputed' WHERE id = 1")
	form.Submit(nil).Follow().Ends("Completed with errors").Says("#failures", "open dispute")
	s.wantRows("SELECT status FROM orders WHERE id IN (1, 7) ORDER BY id", "disputed, paid")
}

func TestANoteOutlivesARefundAndArchiving(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	s.exec("UPDATE orders SET note = 'Ring twice' WHERE id = 1")
	s.bulk("Refund", "1", broken).Ends("Completed")
	s.bulk("Archive", "1 3", url.Values{"reason": {"old"}}).Ends("Completed")
	s.wantRows("SELECT note FROM orders WHERE id IN (1, 3) ORDER BY id", "Ring twice\nbroken\nold, old")
}

// salesFile runs the sales report, and returns its page and the rows of its file.
func (s shopPages) salesFile(from, to string) (*webtest.Page, string) {
	s.t.Helper()
	run := s.open("orders", "Sales report").Submit(url.Values{"from": {from}, "to": {to}}).Follow().Ends("Completed")
	return run, strings.Join(strings.Fields(string(run.Click(run.Words("#result a")).Body))[1:], " ")
}

func TestARefundIsNoTakingsEvenOnceArchived(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	s.bulk("Refund", "1 3", broken).Ends("Completed")
	s.bulk("Archive", "1 4", broken).Ends("Completed")
	run, rows := s.salesFile("2026-01-01", "2026-12-31")
	run.Says("#result", "€980.00").Has(1, "#result [role=img]")
	if rows != "2026-02-03,98,980.00" {
		t.Errorf("the report has %s", rows)
	}
}

func TestTheSalesReportCountsTheReadersDays(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	for _, c := range []struct{ zone, from, to, midnight, want string }{
		{"CET", "2026-06-01", "2026-12-31", "2026-06-30 22:00Z", "2026-06-30,1,10.00 2026-07-01,1,10.00"},
		{"Asia/Calcutta", "2026-06-30", "2026-07-01", "2026-06-30 18:30Z", "2026-06-30,1,10.00 2026-07-01,1,10.00"},
		{"America/Santiago", "2026-09-05", "2026-09-05", "2026-09-06 04:00Z", "2026-09-05,1,10.00"},
		{"America/Santiago", "2026-09-06", "2026-09-06", "2026-09-06 04:00Z", "2026-09-06,1,10.00"},
	} {
		s.exec("UPDATE rundesk.users SET time_zone = ?, zone_chosen = true", c.zone)
		s.exec("UPDATE orders SET placed_at = ?::timestamptz - id % 2 * interval '1 second' WHERE id IN (3, 4)", c.midnight)
		if _, rows := s.salesFile(c.from, c.to); rows != c.want {
			t.Errorf("from %s in %s the report has %q, want %q", c.from, c.zone, rows, c.want)
		}
	}
	s.exec("UPDATE orders SET placed_at = '2020-01-02 12:00Z' WHERE id = 5")
	run, _ := s.salesFile("2020-01-01", "2026-12-31")
	run.Says("#result", "€1,000.00", "the last 1,000 days")
	run, _ = s.salesFile("2019-01-01", "2019-01-02")
	run.Says("#result", "€0.00", "nothing to show")
}

func TestTheStockTakeReportsEveryDifference(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := servePages(t)
	s.exec("INSERT INTO products (tenant_id, sku, name, price, stock) SELECT 1, 'M' || n, 'Missing', 1, n % 2 FROM generate_series(1, 12000) AS n")
	run := s.open("products", "Stock take").Upload(nil, webtest.TextFile("files", "a.txt", "SKU-00001\nSKU-00001\nM1\nSKU-00150")).Follow().Ends("Completed").
		Lists("#result .has-figure strong", "4", "6,002", "6,008", "1")
	file := string(run.Click("Download all rows").Body)
	if rows := strings.Count(file, "\n") - 1; rows != 6009 || !strings.Contains(file, "M11999,-1,0,1,Missing") || !strings.Contains(file, "SKU-00150,1,1,,Not a product") {
		t.Errorf("the file has %d rows, and begins %.200s", rows, file)
	}
}

func TestStockCannotGoBelowZero(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	run := s.bulk("Refund", "3", broken).Ends("Completed")
	s.exec("UPDATE products SET stock = 1 WHERE id = 1") // What came back has been sold again.
	run.Reload().Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed, 1 left alone")
	s.wantRows("SELECT stock || ' ' || status FROM products, orders WHERE products.id = 1 AND orders.id = 3", "1 refunded")
}

func TestAnAdminCannotMixTenants(t *testing.T) {
	t.Parallel()
	s := servePages(t)
	admin := s.as("admin@example.com")
	admin.Get("/admin/products").Omits("stock-take")
	admin.Get("/admin/products/actions/stock-take").Want(http.StatusForbidden)
	admin.Get("/t/globex/products").Click("Stock take").Want(http.StatusOK)

	s.exec("UPDATE products SET name = 'Rare thing' WHERE id = 11")
	s.exec("INSERT INTO customers (id, tenant_id, name, email) VALUES (7001, 2, 'Theirs', 'theirs@example.com')")
	admin.Get("/admin/customers").Press("Give a voucher", url.Values{"ids": {"1", "7001"}}).Follow().Submit(url.Values{
		"code": {"RARE"}, "amount": {"5"}, "line": {"Rare"}, "expires_at": {"2099-01-02T03:04"}, "signing_key": {"till-key-1234"},
	}).Follow().Ends("Completed with errors").Says("#failures", "does not sell this product line")
	s.wantRows("SELECT customer_id FROM vouchers", "7001")
}

func TestTheHomeAndTheBestCustomersAreThoseOfThePortal(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	s.exec("UPDATE orders SET placed_at = '2001-01-01Z'")
	s.exec("UPDATE orders SET placed_at = now(), status = 'paid', total = 10 * id WHERE id IN (1, 3, 4, 101)")
	s.exec("UPDATE orders SET placed_at = now() - interval '40 days', total = 25 WHERE id = 5")
	s.exec("UPDATE customers SET name = 'First Customer' WHERE id = 1")
	s.bulk("Refund", "3", broken).Ends("Completed")

	home := s.as("staff@acme.example").Get("/t/acme?wait=1").Has(len(widgets), ".widget").Has(0, ".failed").
		Says("#widget-takings", "€50.00", "Up 100%").Says("#widget-average-order", "€25.00").Has(30, "#widget-takings-by-day tbody tr").
		Lists("#widget-orders-by-status dt", "Paid", "Refunded").Says("#widget-disputes", "10 orders").Has(5, "#widget-low-stock .stock")
	home.Click("Best customers").Lists("tbody tr", "First Customer").Says("tbody", "€50.00").Click("Last 90 days").Says("tbody", "€75.00")
	s.as("admin@example.com").Get("/admin?wait=1").Has(0, ".failed").Says("#widget-takings", "€1,060.00")
	s.as("viewer@acme.example").Get("/t/acme?wait=1").Has(0, "#widget-takings").Omits("Best customers")
}
