package interactions_test

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/a-h/templ"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

func ExampleResource() {
	orders := ix.Resource[Order]{
		Name:   "orders",
		Policy: ix.Policy{Name: "orders-by-tenant", Scope: ix.InTenant("tenant_id")},
		Columns: []ix.Column[Order]{
			{Name: "id", Sort: true},
			{Name: "customer_id", Link: "customers"},
			{Name: "status", Tones: map[string]ix.Tone{"paid": ix.Good, "disputed": ix.Bad}},
			{Name: "total", Currency: "EUR", Sort: true},
			{Name: "note", DetailOnly: true},
		},
		Order:  "-total",
		Search: []string{"note", "customers.name"},
	}

	s := openShop(orders)
	defer s.Close()
	s.look("staff", "/t/1/orders", cells)
	s.look("staff", "/t/1/orders?q=bo", cells)
	// Output:
	// 3 | Bo | Paid | €1,250.50 | 2 | Ada | Disputed | €20.00 | 1 | Ada | Paid | €16.00
	// 3 | Bo | Paid | €1,250.50
}

func ExampleColumn_joinedAndComputed() {
	columns := []ix.Column[Customer]{
		{Name: "name"},
		{Name: "address_id", Link: "addresses", DetailOnly: true},
		{Name: "address.city", Sort: true},
		{Name: "spent", Currency: "EUR", Sort: true,
			SQL: "SELECT sum(total) FROM orders WHERE orders.customer_id = customers.id"},
	}

	s := openShop(ix.Resource[Customer]{Name: "customers", Policy: byTenant, Columns: columns})
	defer s.Close()
	s.look("staff", "/t/1/customers", cells)
	// Output:
	// Bo | — | €1,250.50 | Ada | Leeds | €36.00
}

func ExampleFilter() {
	filters := []ix.Filter{
		{Name: "status", Choices: ix.Choices("open", "paid", "disputed"), Multiple: true},
		{Name: "customer_id", Pick: "customers"},
		{Name: "total", Range: true},
		{Name: "note", Empty: true},
	}

	s := openShop(ix.Resource[Order]{Name: "orders", Policy: byTenant, Filters: filters})
	defer s.Close()
	for _, query := range []string{"status=paid", "customer_id=1", "total.from=18&note.empty=true"} {
		s.look("staff", "/t/1/orders?"+query, cells)
	}
	// Output:
	// 3 | 1
	// 2 | 1
	// 3 | 2
}

func ExampleParent() {
	orders := ix.Resource[Order]{
		Name: "orders", Policy: byTenant,
		Parents: []ix.Parent{{Resource: "customers", Column: "customer_id"}},
	}

	s := openShop(orders)
	defer s.Close()
	s.look("staff", "/t/1/customers/1/orders", cells)
	// Output:
	// 2 | 1
}

func ExampleAttach() {
	type Favourite struct {
		CustomerID int64 `gorm:"primaryKey;autoIncrement:false"`
		ProductID  int64 `gorm:"primaryKey;autoIncrement:false"`
	}

	favourites := ix.Resource[Favourite]{
		Name: "favourites",
		Policy: ix.Policy{Name: "favourites-by-tenant", Scope: func(db *gorm.DB, a ix.Actor) *gorm.DB {
			return db.Where("customer_id IN (SELECT id FROM customers WHERE tenant_id = ?)", a.TenantID)
		}},
		Parents: []ix.Parent{{Resource: "customers", Column: "customer_id"}, {Resource: "products", Column: "product_id"}},
	}

	products := ix.Resource[Product]{
		Name: "products", Policy: byTenant,
		Parents:  []ix.Parent{{Resource: "customers", Through: "favourites"}},
		Resource: []ix.Action[ix.NoTarget]{ix.Attach(staff)},
		Record:   []ix.Action[Product]{ix.Detach[Product](staff)},
	}

	s := openShop(favourites, products)
	defer s.Close()
	s.submit(call{Action: "products.attach", Parent: "customers/1", Input: url.Values{"ids": {"1", "2"}}})
	s.submit(call{Action: "products.detach", Parent: "customers/1", IDs: []string{"1"}})
	s.print("TABLE favourites")
	// Output:
	// completed 2 products attached to Ada.
	// completed 1 product detached from Ada.
	// (1,2)
}

func ExampleResource_keyOfSeveralColumns() {
	type OrderItem struct {
		OrderID  int64 `gorm:"primaryKey"`
		LineNo   int32 `gorm:"primaryKey"`
		Quantity int
	}

	items := ix.Resource[OrderItem]{
		Name: "order-items",
		Policy: ix.Policy{Name: "items-by-tenant", Scope: func(db *gorm.DB, a ix.Actor) *gorm.DB {
			return db.Where("order_id IN (SELECT id FROM orders WHERE tenant_id = ?)", a.TenantID)
		}},
		Record: []ix.Action[OrderItem]{ix.Delete[OrderItem](staff)},
	}

	s := openShop(items)
	defer s.Close()
	s.submit(call{Action: "order-items.delete", IDs: []string{"3~2"}})
	s.print("SELECT order_id, line_no FROM order_items ORDER BY 1, 2")
	// Output:
	// completed
	// (1,1) (3,1)
}

func ExampleResource_view() {
	type StatusTotal struct {
		TenantID int64
		Status   string
		Total    decimal.Decimal
	}

	totals := ix.Resource[StatusTotal]{
		Name: "status-totals", Keyless: true, Policy: byTenant, Order: "total",
		Columns: []ix.Column[StatusTotal]{{Name: "status"}, {Name: "total", Currency: "EUR", Sort: true}},
		Bulk:    []ix.Action[StatusTotal]{ix.Export[StatusTotal](staff)},
	}

	s := openShop(totals)
	defer s.Close()
	s.look("staff", "/t/1/status-totals", cells)
	// Output:
	// disputed | €20.00 | paid | €1,266.50
}

func ExampleColumn_cell() {
	// In an application, templ generates this from a .templ file.
	stockCell := func(p *Product) templ.Component {
		return templ.Raw(fmt.Sprintf(`<meter max="100" value="%d">%[1]d of 100</meter>`, p.Stock))
	}
	columns := []ix.Column[Product]{{Name: "name"}, {Name: "stock", Sort: true, Cell: stockCell}}

	s := openShop(ix.Resource[Product]{Name: "products", Policy: byTenant, Columns: columns})
	defer s.Close()
	s.look("staff", "/t/1/products", "meter")
	// Output:
	// 0 of 100 | 10 of 100
}

func ExampleWidget() {
	revenue := ix.Widget{Name: "revenue", Allow: managers,
		Show: func(ctx context.Context, r *ix.Reader) (templ.Component, error) {
			figure := ix.Figure{Currency: "EUR", URL: "orders"}
			err := r.Scoped("orders").Where("status = 'paid'").Select("coalesce(sum(total), 0)").Scan(&figure.Value).Error
			return figure, err
		}}

	portal := ix.Portal{
		Name: "shop", Path: "/t/{tenant}", Allow: ix.Members,
		Widgets: []ix.Widget{revenue}, Resources: plainResources,
	}

	s := openPortals(portal)
	defer s.Close()
	s.look("manager", "/t/1?wait=1", ".widget h2, .figure")
	// Output:
	// Revenue | €1,266.50
}

func ExamplePage() {
	type day struct {
		Day     time.Time `gorm:"type:date"`
		Takings decimal.Decimal
	}

	takings := ix.Page{Name: "takings", Icon: "chart", Allow: managers,
		Show: func(ctx context.Context, r *ix.Reader) (templ.Component, error) {
			chart := ix.Chart[day]{Kind: ix.Lines, Columns: []ix.Column[day]{{Name: "day"}, {Name: "takings", Currency: "EUR"}}}
			err := r.Scoped("orders").Select("? AS day, sum(total) AS takings", r.Actor.DateOf("placed_at")).
				Group("day").Order("day").Scan(&chart.Rows).Error
			return templ.Join(chart, ix.List{Label: "Latest orders", Resource: "orders"}), err
		}}

	s := openShop(takings)
	defer s.Close()
	s.look("manager", "/t/1/takings", "h1, main h2, main details tbody th, main details tbody td")
	// Output:
	// Takings | 2 Jan 2030 | €1,286.50 | Latest orders
}

func ExampleResult_Show() {
	disputes := ix.Opaque("orders.disputes", func(ctx context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
		table := ix.Table[Order]{Columns: []ix.Column[Order]{{Name: "id", Link: "orders"}, {Name: "total", Currency: "EUR"}}}
		err := r.Scoped("orders").Where("status = 'disputed'").Find(&table.Rows).Error
		return ix.Flash("These orders are in dispute.").Show(table), err
	})

	s := openShop(besideOrders(ix.Action[ix.NoTarget]{Name: "disputes", Allow: staff, Do: ix.Async(disputes)}))
	defer s.Close()
	run := s.submit(call{Action: "orders.disputes"})
	s.look("staff", "/t/1/runs/"+run.ID, cells)
	// Output:
	// completed These orders are in dispute.
	// Order 2 | €20.00
}

func ExampleActor_Days() {
	santiago, _ := time.LoadLocation("America/Santiago")
	day := time.Date(2026, time.September, 6, 0, 0, 0, 0, time.UTC) // as a date input gives it
	start, end := ix.Actor{Zone: santiago}.Days(day, day)
	fmt.Println(start.Format(time.RFC3339), end.Sub(start))
	// Output: 2026-09-06T01:00:00-03:00 23h0m0s
}
