package main

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestAnOrdersPageEditsItsItems(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := servePages(t)
	s.exec("DELETE FROM order_items WHERE order_id IN (1, 3)")
	s.exec("INSERT INTO order_items (order_id, line_no, product_id, quantity) VALUES (1, 1, 1, 1), (1, 2, 2, 1), (3, 1, 1, 1)")

	order := s.as("staff@acme.example").Get("/t/acme/orders/1").Has(2, "#related-order-items tbody tr")
	order.Click("Edit").Submit(url.Values{"quantity": {"7"}}).LeadsTo("/t/acme/orders/1")
	s.wantRows("SELECT quantity FROM order_items WHERE order_id IN (1, 3) ORDER BY order_id, line_no", "7, 1, 1")

	s.as("staff@acme.example").Get("/t/acme/order-items/1~2").Want(http.StatusOK)
	s.as("staff@globex.example").Get("/t/globex/order-items/1~2").Want(http.StatusNotFound)
}

func TestACustomersPageShowsTheirOrdersAndTotal(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	s := servePages(t)
	s.as("viewer@acme.example").Get("/t/acme/customers/1").Says("#details", "Total ordered", "€1,000.00").
		Says("#related-orders", "10 of 100").Has(10, "#related-orders tbody tr").Has(0, ".row-actions")
}
