package main

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// tables returns every row that a refund or a delete can reach.
func (s shopPages) tables() (rows []string) {
	s.t.Helper()
	err := s.app.DB().Raw(`SELECT o::text FROM orders o UNION ALL SELECT i::text FROM order_items i
		UNION ALL SELECT p::text FROM products p UNION ALL SELECT r::text FROM refunds r ORDER BY 1`).Scan(&rows).Error
	if err != nil {
		s.t.Fatal(err)
	}
	return rows
}

func (s shopPages) wantTables(want []string) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.tables()); diff != "" {
		s.t.Errorf("the tables (-want +got):\n%s", diff)
	}
}

// undoLatest undoes the latest run from its page.
func (s shopPages) undoLatest() {
	s.t.Helper()
	var id string
	if err := s.app.DB().Raw("SELECT id FROM rundesk.runs ORDER BY created_at DESC LIMIT 1").Scan(&id).Error; err != nil {
		s.t.Fatal(err)
	}
	s.as("manager@acme.example").Get("/t/acme/runs/"+id).Press("Undo…", nil).Follow().Submit(nil).Follow().Ends("Completed")
}

// serveOrders gives the orders 1 and 3 known items, and no order a refund.
func serveOrders(t *testing.T) shopPages {
	s := servePages(t)
	s.exec("DELETE FROM refunds")
	s.exec("DELETE FROM order_items WHERE order_id IN (1, 3) OR product_id = 10")
	s.exec("INSERT INTO order_items VALUES (1, 1, 1, 3), (1, 2, 1, 4), (1, 3, 2, 1), (3, 1, 1, 10)")
	return s
}

var broken = url.Values{"reason": {"broken"}}

func TestARefundPutsStockBackAndItsUndoKeepsLaterSales(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	s.exec("UPDATE products SET stock = 1 WHERE id = 1")
	afterOneSale := s.tables()
	s.exec("UPDATE products SET stock = 2 WHERE id = 1")

	s.bulk("Refund", "1 3", broken).Ends("Completed")
	s.wantRows("SELECT concat_ws(' ', tenant_id, order_id, amount) FROM refunds ORDER BY order_id", "1 1 10.00, 1 3 10.00")
	s.wantRows("SELECT stock FROM products WHERE id <= 3 ORDER BY id", "19, 3, 2")
	viewer := s.as("viewer@acme.example")
	viewer.Get("/t/acme/orders/1/refunds").Has(1, "tbody tr").Says("tbody", "10.00")
	s.as("manager@acme.example").Get("/t/acme/refunds").Has(2, "tbody tr").Omits("/actions/")
	s.as("staff@globex.example").Get("/t/globex/refunds").Has(0, "tbody tr")

	s.exec("UPDATE products SET stock = stock - 1 WHERE id = 1")
	s.undoLatest()
	s.wantTables(afterOneSale)
	s.bulk("Refund", "1", broken).Ends("Completed")
}

func TestAnOrderCannotBeRefundedTwice(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	choose := func() *webtest.Page {
		return s.as("manager@acme.example").Get("/t/acme/orders").Press("Refund", url.Values{"ids": {"1", "5"}}).Follow()
	}
	openedBefore := choose()
	s.bulk("Refund", "1", broken).Ends("Completed")
	choose().Says("#action", "already been refunded")
	openedBefore.Submit(broken).Follow().Ends("Completed with errors").Says("#failures", "already been refunded")

	// The shop's other programs may set a status that these actions would not.
	s.exec("UPDATE orders SET status = 'paid' WHERE id = 1")
	before := s.tables()
	s.bulk("Refund", "1", broken).Ends("Completed with errors").Says("#failures", "already been refunded")
	s.wantTables(before)
	s.bulk("Archive", "1", broken).Ends("Completed")
	s.exec("UPDATE orders SET status = 'open' WHERE id = 5")
	choose().Says("#action", "is archived").Submit(broken).Follow().Ends("Completed with errors")
	s.wantRows("SELECT order_id FROM refunds ORDER BY 1", "1, 5")
}

func TestEverySeededRefundHasItsRow(t *testing.T) {
	t.Parallel()
	servePages(t).wantRows(`SELECT count(*) > 0 AND bool_and(amount IS NOT DISTINCT FROM total) FROM orders LEFT JOIN refunds ON order_id = orders.id
		WHERE status = 'refunded'`, "true")
}

func TestAManagerDeletesOrdersWithAllThatGoesWithThemAndUndoesIt(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	s.bulk("Refund", "1", broken).Ends("Completed")
	s.bulk("Archive", "3", broken).Ends("Completed")
	before, ids := s.tables(), url.Values{"ids": {"1", "3"}}
	s.as("staff@acme.example").Post("/t/acme/orders/actions/delete/select", ids).Want(http.StatusForbidden)
	s.as("manager@acme.example").Get("/t/acme/orders").Press("Delete", ids).Follow().Says("#cascade", "Also deletes 4 order items and 1 refund.").
		Submit(nil).Follow().Ends("Completed")
	if gone := len(before) - len(s.tables()); gone != 7 {
		t.Errorf("%d rows have gone, want 2 orders, 4 items and a refund", gone)
	}
	s.undoLatest()
	s.wantTables(before)
}

func TestAProductIsAddedEditedAndDeletedAndEachIsUndone(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := serveOrders(t)
	before, manager := s.tables(), s.as("manager@acme.example")
	for want, change := range map[string]func() *webtest.Page{
		"NEW 2.50 0, SKU-00010 1.50 2": func() *webtest.Page {
			return manager.Get("/t/acme/products").Click("Add product").Submit(url.Values{"sku": {"NEW"}, "name": {"Kettle"}, "price": {"2.5"}})
		},
		"SKU-00010 9.00 2": func() *webtest.Page {
			return manager.Get("/t/acme/products/10").Click("Edit").Submit(url.Values{"price": {"9"}})
		},
		"": func() *webtest.Page { return manager.Get("/t/acme/products/10").Click("Delete").Submit(nil) },
	} {
		change().Want(http.StatusSeeOther)
		s.wantRows("SELECT concat_ws(' ', sku, price, stock) FROM products WHERE tenant_id = 1 AND id >= 10 ORDER BY sku", want)
		s.undoLatest()
		s.wantTables(before)
	}
	form := manager.Get("/t/acme/products/1").Click("Delete")
	if warning := form.Words("#cascade"); !strings.Contains(warning, "order items in the way") {
		t.Errorf("the form says %q", warning)
	}
	form.Submit(nil).Want(http.StatusUnprocessableEntity)
	s.wantTables(before)
}
