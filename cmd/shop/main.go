// Command shop is a sample back office, written against Rundesk's public API alone.
package main

import (
	"embed"
	"errors"
	"log"
	"slices"
	"time"

	"github.com/rundesk/rundesk"
	ix "github.com/rundesk/rundesk/interactions"
)

func main() {
	shop := config()
	if err := errors.Join(addMail(&shop), addS3(&shop)); err != nil {
		log.Fatal(err)
	}
	rundesk.Main(shop)
}

//go:embed brand
var brandFiles embed.FS

//go:embed languages
var languages embed.FS

func config() rundesk.Config {
	return rundesk.Config{
		Name:           "Shop",
		Brand:          rundesk.Brand{Accent: "#0e7490", Files: brandFiles, Logo: "brand/logo.svg", Stylesheet: "brand/shop.css"},
		Languages:      languages,
		Portals:        []ix.Portal{tenantPortal(), adminPortal()},
		Migrate:        migrate,
		FirstStart:     firstStart,
		MCP:            true,
		Commands:       []rundesk.Command{seedCommand()},
		StaffSchedules: true,
		Schedules:      []rundesk.Schedule{weeklySales},
		Roles: []rundesk.Role{
			{Name: "viewer", Description: "Reads orders, customers and products."},
			{Name: "staff", Description: "Also acts on them. A refund needs a manager's approval."},
			{Name: "manager", Description: "Also approves, and deletes orders."},
		},
	}
}

var (
	staff    = ix.Roles("staff", "manager")
	managers = ix.Roles("manager")
	inTenant = ix.InTenant("tenant_id")
)

// staffOfTenant is the rule of work that makes sense only within one tenant, which an admin must enter first.
func staffOfTenant(a ix.Actor) bool { return staff(a) && a.TenantID != "" }

const (
	currency = "EUR"
	// week is for how long a run can be undone.
	week = 7 * 24 * time.Hour
)

func tenantPortal() ix.Portal {
	return ix.Portal{
		Name: "tenant", Path: "/t/{tenant}", Allow: ix.Members, Widgets: widgets,
		Resources: []ix.Registration{
			orders(ix.Policy{Name: "orders-by-tenant", Scope: inTenant}),
			orderItems(ix.Policy{Name: "order-items-by-tenant", Scope: ofTenantsOrders}),
			refunds(ix.Policy{Name: "refunds-by-tenant", Scope: inTenant}),
			withCreate(customers(ix.Policy{Name: "customers-by-tenant", Scope: inTenant}), ix.Create[Customer, contact](staff)),
			withCreate(products(ix.Policy{Name: "products-by-tenant", Scope: inTenant}), createProductAction),
			vouchers(ix.Policy{Name: "vouchers-by-tenant", Scope: inTenant}),
			bestCustomers,
			ix.Runs(),
		},
	}
}

// adminPortal shows the same resources across every tenant, each with a column that says whose a record is.
func adminPortal() ix.Portal {
	return ix.Portal{
		Name: "admin", Label: "All tenants", Path: "/admin", Allow: ix.Admins, Widgets: widgets,
		Resources: []ix.Registration{
			withTenant(orders(ix.Policy{Name: "all-orders", Scope: ix.Everything})),
			orderItems(ix.Policy{Name: "all-order-items", Scope: ix.Everything}),
			withTenant(refunds(ix.Policy{Name: "all-refunds", Scope: ix.Everything})),
			withTenant(customers(ix.Policy{Name: "all-customers", Scope: ix.Everything})),
			withTenant(products(ix.Policy{Name: "all-products", Scope: ix.Everything})),
			withTenant(vouchers(ix.Policy{Name: "all-vouchers", Scope: ix.Everything})),
			tenants,
			bestCustomers,
			ix.Runs(),
		},
	}
}

// withCreate is for a portal with tenants, since a new record needs one.
func withCreate[T any](resource ix.Resource[T], create ix.Action[ix.NoTarget]) ix.Resource[T] {
	resource.Resource = slices.Insert(resource.Resource, 0, create)
	return resource
}

func withTenant[T any](resource ix.Resource[T]) ix.Resource[T] {
	resource.Columns = slices.Insert(resource.Columns, 1, ix.Column[T]{Name: "tenant_id", Link: "tenants"})
	resource.Parents = append(resource.Parents, ix.Parent{Resource: "tenants", Column: "tenant_id"})
	return resource
}
