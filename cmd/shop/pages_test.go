package main

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// shopPages is the seeded sample, with a worker. Acme has the orders 1 to 100 and the products 1 to 10.
type shopPages struct {
	t   *testing.T
	app *rundesk.App
	url string
}

func servePages(t *testing.T) shopPages {
	settings := config()
	settings.DatabaseURL, settings.Lease = pgtest.URL(t), 10*time.Minute
	settings.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	app, err := rundesk.New(t.Context(), settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = app.Close() })
	if err := app.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := seed(t.Context(), app, 100, webtest.Password, io.Discard); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(app.Handler())
	t.Cleanup(server.Close)
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := app.Work(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(worker.Wait)

	s := shopPages{t, app, server.URL}
	s.exec("UPDATE rundesk.users SET password_hash = ?", webtest.PasswordHash())
	s.exec(`UPDATE orders SET note = '', total = 10, customer_id = 1, placed_at = '2026-02-03 12:00Z',
		status = CASE WHEN id % 10 = 2 THEN 'disputed' ELSE 'open' END WHERE id <= 100`)
	s.exec("DELETE FROM refunds WHERE order_id <= 100")
	s.exec("UPDATE products SET stock = 2, price = 1.50 WHERE id <= 10")
	return s
}

func (s shopPages) exec(sql string, args ...any) {
	s.t.Helper()
	if err := s.app.DB().Exec(sql, args...).Error; err != nil {
		s.t.Fatal(err)
	}
}

// wantRows compares a query's one column, joined with commas.
func (s shopPages) wantRows(sql, want string) {
	s.t.Helper()
	var rows []string
	if err := s.app.DB().Raw(sql).Scan(&rows).Error; err != nil {
		s.t.Fatal(err)
	}
	if got := strings.Join(rows, ", "); got != want {
		s.t.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

func (s shopPages) as(email string) *webtest.Visitor {
	s.t.Helper()
	return webtest.SignIn(s.t, s.url, email, webtest.Password)
}

// bulk submits an action on some of Acme's orders.
func (s shopPages) bulk(label, ids string, inputs url.Values) *webtest.Page {
	s.t.Helper()
	return s.as("manager@acme.example").Get("/t/acme/orders").Press(label, url.Values{"ids": strings.Fields(ids)}).Follow().Submit(inputs).Follow()
}

func (s shopPages) open(path, label string) *webtest.Page {
	s.t.Helper()
	return s.as("staff@acme.example").Get("/t/acme/" + path).Click(label)
}

// The cases share one shop, and each has ten orders of its own, of which the second is disputed.
func TestPagesRunEveryActionOfTheSample(t *testing.T) {
	t.Parallel()
	shop := servePages(t)
	try := func(name string, check func(s shopPages)) {
		t.Run(name, func(t *testing.T) { check(shopPages{t, shop.app, shop.url}) })
	}
	try("annotate", func(s shopPages) {
		s.open("orders/1", "Annotate").Submit(url.Values{"note": {"Ring twice"}}).Follow().Says("#flash", "order 1 is saved").
			Says("#details", "Ring twice").Click("Annotate").Says("[name=note]", "Ring twice")
	})
	try("flag", func(s shopPages) {
		s.bulk("Flag", "2 3", nil).Says("#flash", "2 orders")
		s.wantRows("SELECT id FROM orders WHERE flagged ORDER BY id", "2, 3")
	})
	try("archive", func(s shopPages) {
		s.bulk("Archive", "11 12 13", url.Values{"reason": {"old"}}).Ends("Completed with errors").Says("#failures", "open dispute", "Order 12")
		s.open("customers/1/orders/14", "Archive").Submit(url.Values{"reason": {"nested"}}).Follow().Ends("Completed")
		s.bulk("Archive as fraud", "13 15", url.Values{"case": {"F-7"}}).Ends("Completed").Says("h1", "Archive 1 order as fraud")
		s.wantRows("SELECT id || ' ' || note FROM orders WHERE status = 'archived' ORDER BY id", "11 old, 13 old, 14 nested, 15 Fraud case F-7")
	})
	try("close", func(s shopPages) {
		s.exec("INSERT INTO orders (id, tenant_id, customer_id, status) VALUES (7001, 1, 1, 'open'), (7002, 1, 1, 'disputed'), (7003, 1, 1, 'paid')")
		s.as("staff@acme.example").Get("/t/acme/orders").Press("Close", url.Values{"ids": {"7001", "7002", "7003"}}).Follow().
			Says("main", "Order 7002: The order has an open dispute.").Submit(nil).Follow().Ends("Completed").Says("h1", "Close 2 orders")
		s.wantRows("WITH gone AS (DELETE FROM orders WHERE id IN (7001, 7002, 7003) RETURNING *) SELECT status FROM gone ORDER BY id", "archived, disputed, archived")
	})
	try("mark-paid", func(s shopPages) {
		s.exec("INSERT INTO orders (id, tenant_id, customer_id) VALUES (7001, 1, 1), (7002, 1, 1)")
		form := s.as("staff@acme.example").Get("/t/acme/orders").Press("Mark paid", url.Values{"ids": {"7001", "7002"}}).Follow().
			Press("Preview", nil).Says("#preview", "Order 7002", "Open", "Paid", "rolled back")
		s.wantRows("SELECT status FROM orders WHERE id IN (7001, 7002)", "open, open")
		form.Submit(nil).Follow().Ends("Completed")
		s.wantRows("DELETE FROM orders WHERE id IN (7001, 7002) RETURNING status", "paid, paid")
	})
	try("reprice", func(s shopPages) {
		s.exec("INSERT INTO products (id, tenant_id, sku, name, price) VALUES (7001, 1, 'R1', 'Cheap', 19.99), (7002, 1, 'R2', 'Dear', 9999999999)")
		run := s.as("staff@acme.example").Get("/t/acme/products").Press("Reprice", url.Values{"ids": {"7001", "7002"}}).Follow().
			Press("Preview", url.Values{"percent": {"12,5"}}).Says("#preview", "22.49", "too large").Submit(nil).Follow()
		run.Ends("Completed with errors").Says("#failures", "too large")
		s.wantRows("SELECT price FROM products WHERE id = 7001", "22.49")
		run.Reload().Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed")
		s.wantRows("SELECT price FROM products WHERE id IN (7001, 7002) ORDER BY id", "19.99, 9999999999.00")
		s.exec("DELETE FROM products WHERE id IN (7001, 7002)")
	})
	try("ship", func(s shopPages) {
		s.bulk("Ship", "21 22 23", url.Values{"ship_on": {"2026-03-04"}}).Ends("Failed").Says("#progress", "1 was not attempted")
		s.wantRows("SELECT id || ' ' || ship_on FROM orders WHERE ship_on IS NOT NULL AND status = 'shipped'", "21 2026-03-04")
	})
	try("reassign", func(s shopPages) {
		s.bulk("Reassign", "31 32 33", url.Values{"customer_id": {"2"}}).Ends("Failed").Says("#progress", "Nothing was applied")
		s.bulk("Reassign", "34 35", url.Values{"customer_id": {"2"}}).Ends("Completed")
		s.as("admin@example.com").Get("/admin/orders").Press("Reassign", url.Values{"ids": {"101"}}).Follow().
			Submit(url.Values{"customer_id": {"2"}}).Follow().Ends("Failed").Says("#failures", "another tenant")
		s.wantRows("SELECT id FROM orders WHERE customer_id = 2 ORDER BY id", "34, 35")
	})
	try("notify-warehouse", func(s shopPages) {
		s.bulk("Notify warehouse", "41 43", nil).Ends("Completed").Says("#counts", "Succeeded2")
	})
	try("sales-report", func(s shopPages) {
		refused := s.open("orders", "Sales report").Submit(url.Values{"from": {"2026-01-01"}, "to": {"2025-12-31"}}).Want(http.StatusUnprocessableEntity)
		run := refused.Says(".problem", "must not be before").Submit(url.Values{"to": {"2026-12-31"}}).Follow().Ends("Completed")
		if diff := cmp.Diff("day,orders,takings\n2026-02-03,100,1000.00\n", string(run.Click(run.Words("#result a")).Body)); diff != "" {
			s.t.Error(diff)
		}
	})
	try("stock-summary", func(s shopPages) {
		if diff := cmp.Diff("products,units,worth\n10,20,30.00\n", string(s.open("products", "Stock summary").Submit(nil).Follow().Body)); diff != "" {
			s.t.Error(diff)
		}
	})
	try("stock-take", func(s shopPages) {
		s.open("products", "Stock take").Upload(nil,
			webtest.TextFile("files", "a.txt", "\ufeffSKU-00001\r\nSKU-00002\r\n"), webtest.TextFile("files", "b.txt", "SKU-00001\nSKU-00150"),
		).Follow().Ends("Completed").
			Lists("#result .has-figure strong", "4", "1", "9", "1").Says("#result tbody", "SKU-00150", "Not a product")
	})
	try("adjust-stock", func(s shopPages) {
		s.open("products/3", "Adjust stock").Submit(url.Values{"change": {"-3"}}).Want(http.StatusUnprocessableEntity).Says(".problem", "the 2 in stock").
			Submit(url.Values{"change": {"-2"}}).Follow().Says("#flash", "now has 0")
		s.wantRows("SELECT id FROM products WHERE id <= 10 AND stock = 0", "3")
	})
	try("duplicate", func(s shopPages) {
		s.open("products/4", "Duplicate").Submit(url.Values{"sku": {"SKU-00001"}}).Want(http.StatusUnprocessableEntity).Says(".problem", "already in use").
			Submit(url.Values{"sku": {"COPY"}, "price": {"12,50"}}).Follow().Says("#flash", "the copy").Says("#details", "COPY", "12.50")
	})
	try("a report under a customer says whose it is", func(s shopPages) {
		s.open("customers/2/orders", "Sales report").Submit(nil).Follow().Ends("Completed").Says("#details", "All orders of ")
	})
	try("a refund is summed up for staff and for their manager", func(s shopPages) {
		s.exec("UPDATE orders SET status = 'paid', total = 420.37 WHERE id BETWEEN 86 AND 89")
		const summed = "Refund 4 orders, 1,681.48 €"
		form := s.as("staff@acme.example").Get("/t/acme/orders").Press("Refund", url.Values{"ids": {"86", "87", "88", "89"}}).Follow()
		request := form.Says("h1", summed).Press(summed, url.Values{"reason": {"Damaged"}}).Follow()
		s.as("manager@acme.example").Get(request.Path).Says("#sum", summed)
	})
	try("retrying a cancelled dangerous action asks first", func(s shopPages) {
		later := url.Values{"reason": {"later"}, "_start_at": {time.Now().AddDate(0, 1, 0).Format("2006-01-02T15:04")}}
		s.bulk("Archive", "51 53", later).Confirm("Cancel…").Follow().
			Press("Retry what did not succeed", nil).Follow().Says("#action footer", "Archive 2 orders")
		s.wantRows("SELECT count(*) FROM rundesk.runs WHERE retry_scope = 'unfinished'", "0")
	})
	try("give-voucher", func(s shopPages) {
		s.exec("UPDATE customers SET name = 'First Customer' WHERE id = 1")
		give := func(code string) *webtest.Page {
			form := s.as("staff@acme.example").Get("/t/acme/customers").Press("Give a voucher", url.Values{"ids": {"1"}}).Follow()
			return form.Submit(url.Values{
				"code": {code}, "amount": {" 12,50 "}, "line": form.Attrs("[name=line] option", "value")[1:2], "channels": {"web", "store"},
				"expires_at": {"2099-01-02T03:04"}, "reusable": {"true"}, "signing_key": {"till-key-1234"},
			})
		}
		give("a b").Want(http.StatusUnprocessableEntity).Says(".problem", "4 to 20 letters").Omits("till-key-1234")
		give("spring-25").Follow().Ends("Completed").Omits("till-key-1234")
		s.wantRows("SELECT concat_ws(' ', code, amount, channels, reusable, expires_at, line <> '', length(signature)) FROM vouchers",
			"SPRING-25 12.50 web, store t 2099-01-02 03:04:00+00 t 64")
		give("SPRING-25").Follow().Ends("Completed with errors").Says("#failures", "already has a voucher", "First Customer")
	})
	try("who sees what", func(s shopPages) {
		admin, viewer, staff := s.as("admin@example.com"), s.as("viewer@acme.example"), s.as("staff@acme.example")
		for _, path := range []string{"orders", "orders/5", "customers", "customers/1", "customers/1/orders", "products", "products/1", "runs"} {
			admin.Get("/admin/" + path).Want(http.StatusOK)
			viewer.Get("/t/acme/" + path).Want(http.StatusOK).Omits("/actions/")
			viewer.Get("/admin/" + path).Want(http.StatusForbidden)
		}
		staff.Get("/t/acme/orders").Says(".pager", "100 orders").Omits("archive-fraud")
		staff.Post("/t/acme/orders/actions/archive-fraud/select", url.Values{"ids": {"5"}}).Want(http.StatusForbidden)
		admin.Get("/admin/orders").Says(".pager", fmt.Sprint(100+globexOrders, " orders"))
		s.as("staff@globex.example").Get("/t/globex/orders/5").Want(http.StatusNotFound)
	})
}
