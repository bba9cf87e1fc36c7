package interactions_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/interactions/interactiontest"
	"github.com/rundesk/rundesk/internal/testkit/exampletest"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
	"github.com/rundesk/rundesk/internal/testkit/webtest"
)

// The examples share a small shop. Each ends by opening one of its own, and printing what its declarations do there.

type Customer struct {
	ID, TenantID int64
	Name, Email  string
	AddressID    *int64
}

type Address struct {
	ID, TenantID int64
	Street, City string
}

type Order struct {
	ID, TenantID, CustomerID int64
	Status, Note             string
	Total                    decimal.Decimal
	PlacedAt                 time.Time
}

type Product struct {
	ID, TenantID int64
	SKU, Name    string
	Price        decimal.Decimal
	Stock        int
}

type Refund struct {
	ID, OrderID int64
	Amount      decimal.Decimal
}

const shopSQL = `
CREATE TABLE addresses (id bigserial PRIMARY KEY, tenant_id bigint, street text, city text);
CREATE TABLE customers (id bigserial PRIMARY KEY, tenant_id bigint, name text, email text, address_id bigint REFERENCES addresses);
CREATE TABLE orders (id bigserial PRIMARY KEY, tenant_id bigint, customer_id bigint REFERENCES customers, status text, total numeric(10, 2),
	note text NOT NULL DEFAULT '', placed_at timestamptz NOT NULL DEFAULT '2030-01-01 23:30Z');
CREATE TABLE products (id bigserial PRIMARY KEY, tenant_id bigint, sku text, name text, price numeric(10, 2), stock integer, UNIQUE (tenant_id, sku));
CREATE TABLE order_items (order_id bigint REFERENCES orders ON DELETE CASCADE, line_no integer, product_id bigint, quantity integer, PRIMARY KEY (order_id, line_no));
CREATE TABLE refunds (id bigserial PRIMARY KEY, order_id bigint REFERENCES orders, amount numeric(10, 2));
CREATE TABLE favourites (customer_id bigint REFERENCES customers, product_id bigint REFERENCES products, PRIMARY KEY (customer_id, product_id));
CREATE TABLE outbox (order_id bigint);
CREATE VIEW status_totals AS SELECT tenant_id, status, sum(total) AS total FROM orders GROUP BY 1, 2;

INSERT INTO addresses (tenant_id, street, city) VALUES (1, '1 High Street', 'Leeds');
INSERT INTO customers (tenant_id, name, email, address_id) VALUES (1, 'Ada', 'ada@example.com', 1), (1, 'Bo', 'bo@example.com', NULL), (2, 'Cy', 'cy@example.com', NULL);
INSERT INTO orders (tenant_id, customer_id, status, total) VALUES (1, 1, 'paid', 16), (1, 1, 'disputed', 20), (1, 2, 'paid', 1250.50), (2, 3, 'paid', 5);
INSERT INTO products (tenant_id, sku, name, price, stock) VALUES (1, 'MUG', 'Mug', 8, 10), (1, 'TEA', 'Tea', 4, 0);
INSERT INTO order_items VALUES (1, 1, 1, 2), (3, 1, 1, 1), (3, 2, 2, 3)`

var (
	staff    = ix.Roles("staff", "manager")
	managers = ix.Roles("manager")
	byTenant = ix.Policy{Name: "by-tenant", Scope: ix.InTenant("tenant_id")}
)

// plainResources have no actions. An example's own resource takes the place of the one for its model.
var plainResources = []ix.Registration{
	ix.Resource[Order]{Name: "orders", Policy: byTenant},
	ix.Resource[Customer]{Name: "customers", Policy: byTenant, Title: func(c *Customer) string { return c.Name },
		Columns: []ix.Column[Customer]{{Name: "name"}, {Name: "address_id", Link: "addresses"}}},
	ix.Resource[Address]{Name: "addresses", Policy: byTenant, Columns: []ix.Column[Address]{{Name: "city"}}},
	ix.Resource[Product]{Name: "products", Policy: byTenant},
}

// onOrders offers actions on an order and on a selection of them.
func onOrders(actions ...ix.Action[Order]) ix.Resource[Order] {
	return ix.Resource[Order]{Name: "orders", Policy: byTenant, Record: actions, Bulk: actions}
}

// besideOrders offers actions that have no targets.
func besideOrders(actions ...ix.Action[ix.NoTarget]) ix.Resource[Order] {
	return ix.Resource[Order]{Name: "orders", Policy: byTenant, Resource: actions}
}

// person returns someone of the first tenant, who is named for their one role.
func person(role string) ix.Actor {
	zone, _ := time.LoadLocation("Europe/Berlin")
	return ix.Actor{ID: role, Name: role, Roles: []string{role}, Admin: role == "admin", TenantID: "1", Zone: zone}
}

// call is what the examples submit. With no actor it is made by staff.
type call = interactiontest.Call

type shop struct {
	*exampletest.T
	desk   *interactiontest.Desk
	config rundesk.Config
}

// openShop has one portal, with the entries and the plain resources.
func openShop(entries ...ix.Registration) *shop {
	for _, plain := range plainResources {
		if !slices.ContainsFunc(entries, func(entry ix.Registration) bool { return reflect.TypeOf(entry) == reflect.TypeOf(plain) }) {
			entries = append(entries, plain)
		}
	}
	return openPortals(ix.Portal{Name: "shop", Path: "/t/{tenant}", Allow: ix.Members, Resources: append(entries, ix.Runs())})
}

func openPortals(portals ...ix.Portal) *shop {
	s := &shop{T: exampletest.New()}
	s.config = rundesk.Config{
		DatabaseURL: pgtest.URL(s), Portals: portals, Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Migrate: func(_ context.Context, db *gorm.DB) error { return db.Exec(shopSQL).Error },
	}
	s.desk = interactiontest.New(s, s.config)
	return s
}

func (s *shop) must(err error) {
	if err != nil {
		s.Fatal(err)
	}
}

// submit performs a call, and prints how it ended.
func (s *shop) submit(c call) *interactiontest.Run {
	if c.As.ID == "" {
		c.As = person("staff")
	}
	return report(s.desk.Submit(c))
}

// undo has whoever started a run take it back, and prints how that ended.
func (s *shop) undo(run *interactiontest.Run, role string) {
	fmt.Print("undo: ")
	report(s.desk.Undo(run, call{As: person(role)}))
}

func report(run *interactiontest.Run, err error) *interactiontest.Run {
	if err != nil {
		fmt.Println("refused:", err)
		return nil
	}
	fmt.Println(strings.Join(strings.Fields(fmt.Sprintln(run.Outcome, run.Error, run.Message, string(run.Value))), " "))
	for _, failure := range run.Failures {
		fmt.Println(failure.Key+":", failure.Reason)
	}
	if run.File != nil {
		fmt.Print(strings.NewReplacer("\r", "", "\ufeff", "").Replace(string(run.File.Content)))
	}
	return run
}

// print prints the rows of a query on one line.
func (s *shop) print(query string) {
	var rows []string
	s.must(s.desk.DB.Raw("SELECT found::text FROM (" + query + ") AS found").Scan(&rows).Error)
	fmt.Println(strings.Join(rows, " "))
}

// visit opens a page as the person with a role.
func (s *shop) visit(role, path string) *webtest.Page {
	config := s.config
	config.Identity = &rundesk.Identity{
		Current: func(*http.Request) (string, error) { return role, nil },
		Load:    func(_ context.Context, _ *gorm.DB, id, _ string) (*ix.Actor, error) { return new(person(id)), nil },
		Tenants: func(context.Context, *gorm.DB, string) ([]string, error) { return []string{"1"}, nil },
	}
	app, err := rundesk.New(s.Context(), config)
	s.must(err)
	server := httptest.NewServer(app.Handler())
	s.Cleanup(func() {
		server.Close()
		s.must(app.Close())
	})
	return webtest.NewVisitor(s, server.URL).Get(path)
}

// look prints the text of each part of a page that a selector finds, or the status of a page that is refused.
func (s *shop) look(role, path, selector string) {
	page := s.visit(role, path)
	if page.Status != http.StatusOK {
		fmt.Println(page.Status, http.StatusText(page.Status))
		return
	}
	var parts []string
	for _, part := range page.Find(selector).EachIter() {
		if words := strings.Fields(part.Text()); len(words) > 0 {
			parts = append(parts, strings.Join(words, " "))
		}
	}
	fmt.Println(strings.Join(parts, " | "))
}

// cells selects the values in a list.
const cells = "tbody th, tbody td:not(:has(input, details, button))"
