package main

import (
	"context"
	"net/mail"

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
		Title:    func(c *Customer) string { return c.Name },
		Subtitle: func(c *Customer) string { return c.Email },
		Columns: []ix.Column[Customer]{
			{Name: "name", Sort: true}, {Name: "email", Sort: true}, {Name: "id", Sort: true},
			{Name: "total", Label: "Total ordered", Currency: currency, Sort: true,
				SQL: "SELECT coalesce(sum(total), 0) FROM orders WHERE customer_id = customers.id"},
		},
		Search: []string{"id", "name", "email"},
		Record: []ix.Action[Customer]{ix.Update[Customer, contact](staff), ix.Delete[Customer](managers)},
		Bulk:   []ix.Action[Customer]{giveVoucherAction, ix.Export[Customer](staff)},
	}
}

type contact struct {
	Name  string `form:"name,required,max=200"`
	Email string `form:"email,required,max=254"`
}

// Validate takes a bare address only.
func (c contact) Validate(context.Context, ix.Form) error {
	if address, err := mail.ParseAddress(c.Email); err != nil || address.Address != c.Email {
		return ix.Invalid("email", "is not an email address")
	}
	return nil
}

var tenants = ix.Resource[models.Tenant]{
	Name: "tenants", Icon: "shield", Order: "name",
	Policy:  ix.Policy{Name: "all-tenants", Scope: ix.Everything},
	Title:   func(t *models.Tenant) string { return t.Name },
	Columns: []ix.Column[models.Tenant]{{Name: "name", Sort: true}, {Name: "slug"}},
	Search:  []string{"name", "slug"},
}
