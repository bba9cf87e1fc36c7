package main

import (
	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

// Customer is someone who places orders with a tenant.
type Customer struct {
	ID       int64
	TenantID int64
	Name     string
	Email    string
}

func customers(policy ix.Policy) ix.Resource[Customer] {
	return ix.Resource[Customer]{
		Name: "customers", Icon: "users", Policy: policy, Order: "name",
		Title:   func(c *Customer) string { return c.Name },
		Columns: []ix.Column[Customer]{{Name: "name", Sort: true}, {Name: "email", Sort: true}, {Name: "id", Sort: true}},
		Search:  []string{"id", "name", "email"},
		Bulk:    []ix.Action[Customer]{giveVoucherAction, ix.Export[Customer](staff)},
	}
}

var tenants = ix.Resource[models.Tenant]{
	Name: "tenants", Icon: "shield", Order: "name",
	Policy:  ix.Policy{Name: "all-tenants", Scope: ix.Everything},
	Title:   func(t *models.Tenant) string { return t.Name },
	Columns: []ix.Column[models.Tenant]{{Name: "name", Sort: true}, {Name: "slug"}},
	Search:  []string{"name", "slug"},
}
