package interactions_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

func ExamplePortal() {
	shopPortal := ix.Portal{
		Name: "shop", Path: "/t/{tenant}", Allow: ix.Members,
		Resources: []ix.Registration{
			ix.Resource[Order]{Name: "orders", Policy: ix.Policy{Name: "orders-by-tenant", Scope: ix.InTenant("tenant_id")}},
			ix.Runs(),
		},
	}
	adminPortal := ix.Portal{
		Name: "admin", Path: "/admin", Allow: ix.Admins,
		Resources: []ix.Registration{
			ix.Resource[Order]{Name: "orders", Policy: ix.Policy{Name: "all-orders", Scope: ix.Everything}},
			ix.Runs(),
		},
	}

	s := openPortals(shopPortal, adminPortal)
	defer s.Close()
	s.look("staff", "/t/1/orders", cells)
	s.look("staff", "/admin/orders", cells)
	s.look("admin", "/admin/orders", cells)
	// Output:
	// 3 | 2 | 1
	// 403 Forbidden
	// 4 | 3 | 2 | 1
}

func ExamplePolicy_Narrow() {
	byTenant := ix.Policy{Name: "orders-by-tenant", Scope: ix.InTenant("tenant_id"), Allow: ix.Roles("staff", "manager")}

	bySize := byTenant.Narrow("orders-by-size", func(db *gorm.DB, a ix.Actor) *gorm.DB {
		if a.HasRole("manager") {
			return ix.Everything(db, a)
		}
		return db.Where("total < 1000")
	})

	s := openShop(ix.Resource[Order]{Name: "orders", Policy: bySize})
	defer s.Close()
	for _, role := range []string{"manager", "staff", "viewer"} {
		s.look(role, "/t/1/orders", cells)
	}
	// Output:
	// 3 | 2 | 1
	// 2 | 1
	// 403 Forbidden
}

var shipping = ix.PerRecord("orders.ship", ship)

func ExampleAction_when() {
	ship := ix.Action[Order]{
		Name: "ship", Do: ix.Async(shipping),
		Allow: ix.Roles("staff", "manager"),
		When: func(a ix.Actor, o *Order) error {
			if o.Status != "paid" {
				return ix.Failf("Only a paid order can be shipped.")
			}
			return nil
		},
	}

	s := openShop(onOrders(ship))
	defer s.Close()
	s.submit(call{Action: "orders.ship", As: person("viewer"), IDs: []string{"1"}})
	s.submit(call{Action: "orders.ship", IDs: []string{"2"}})
	s.submit(call{Action: "orders.ship", IDs: []string{"1"}})
	// Output:
	// refused: viewer does not have permission for “Ship”.
	// refused: “Ship” cannot run on Order 2. Only a paid order can be shipped.
	// completed
}

func ExampleColumn_allow() {
	columns := []ix.Column[Customer]{{Name: "name"}, {Name: "email", Allow: ix.Roles("manager")}}

	s := openShop(ix.Resource[Customer]{Name: "customers", Policy: byTenant, Columns: columns})
	defer s.Close()
	s.look("manager", "/t/1/customers", cells)
	s.look("staff", "/t/1/customers", cells)
	// Output:
	// Bo | bo@example.com | Ada | ada@example.com
	// Bo | Ada
}

type refundForm struct {
	Goodwill bool `form:"goodwill"`
}

var refunding = ix.PerRecord("orders.refund", func(_ context.Context, r *ix.Run[refundForm], o *Order) error {
	return r.DB.Model(o).Update("status", "refunded").Error
})

func ExampleAction_allowInputs() {
	refund := ix.Action[Order]{
		Name: "refund", Allow: staff, Do: ix.Async(refunding),
		AllowInputs: map[string]func(ix.Actor) bool{"goodwill": ix.Roles("manager")},
	}

	s := openShop(onOrders(refund))
	defer s.Close()
	for _, role := range []string{"staff", "manager"} {
		s.submit(call{Action: "orders.refund", As: person(role), IDs: []string{"1"}, Input: url.Values{"goodwill": {"true"}}})
	}
	// Output:
	// refused: goodwill is not an input of this action
	// completed
}

func ExampleAction_shareWith() {
	export := ix.Export[Order](staff)
	export.ShareWith = ix.Roles("manager")

	s := openShop(ix.Resource[Order]{Name: "orders", Policy: byTenant, Bulk: []ix.Action[Order]{export}})
	defer s.Close()
	run, err := s.desk.Submit(call{Action: "orders.export", As: person("staff"), All: true})
	s.must(err)
	for _, role := range []string{"manager", "viewer"} {
		fmt.Println(role, "has the file:", s.visit(role, "/t/1/runs/"+run.ID).Want(http.StatusOK).Find("a[href*='/files/']").Length() > 0)
	}
	// Output:
	// manager has the file: true
	// viewer has the file: false
}

func ExampleApproval() {
	refund := ix.Action[Order]{
		Name: "refund", Allow: staff, Do: ix.Async(refunding),
		Approval: &ix.Approval{
			Approvers:   ix.Roles("manager"),
			ByActor:     func(a ix.Actor) bool { return !a.HasRole("manager") },
			OverTargets: 500,
			ByInput:     ix.WhenInput(func(_ ix.Actor, in refundForm) bool { return in.Goodwill }),
		},
	}

	s := openShop(onOrders(refund))
	defer s.Close()
	s.submit(call{Action: "orders.refund", IDs: []string{"1"}})
	s.submit(call{Action: "orders.refund", IDs: []string{"1"}, ApprovedBy: new(person("manager"))})
	// Output:
	// refused: the call needs approval
	// completed
}

func ExampleAction_summary() {
	refund := ix.Action[Order]{
		Name: "refund", Allow: staff, Do: ix.Async(refunding),
		Summary: func(ctx context.Context, orders *gorm.DB, reader ix.Actor) (string, error) {
			var total decimal.Decimal
			err := orders.Select("sum(total)").Scan(&total).Error
			return total.StringFixed(2) + " €", err
		},
	}

	s := openShop(onOrders(refund))
	defer s.Close()
	fmt.Println(s.visit("staff", "/t/1/orders").Press("Refund", url.Values{"ids": {"1", "2"}}).Follow().Words("h1"))
	// Output:
	// Refund 2 orders, 36.00 €
}
