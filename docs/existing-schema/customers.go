package main

import (
	ix "github.com/rundesk/rundesk/interactions"
)

// Customer is a row of the table customer.
type Customer struct {
	CustomerID int32 `gorm:"primaryKey"`
	FirstName  string
	LastName   string
	Email      *string
	AddressID  int32
	Activebool bool
}

// TableName implements GORM's Tabler.
func (Customer) TableName() string { return "customer" }

var customers = ix.Resource[Customer]{
	Name: "customers", Icon: "users", Policy: everything, Order: "last_name",
	Title: func(c *Customer) string { return c.FirstName + " " + c.LastName },
	Columns: []ix.Column[Customer]{
		{Name: "first_name", Sort: true},
		{Name: "last_name", Sort: true},
		{Name: "email", Allow: managers},
		{Name: "address_id", Link: "addresses", DetailOnly: true},
		{Name: "address.city.city", Sort: true},
		{Name: "total_paid", Currency: "USD", Sort: true,
			SQL: "SELECT coalesce(sum(amount), 0) FROM payment WHERE customer_id = customer.customer_id"},
	},
	Search: []string{"first_name", "last_name", "email", "address.city.city"},
	Filters: []ix.Filter{
		{Name: "address.city_id", Label: "City", Pick: "cities"},
		{Name: "activebool", Label: "Active"},
		{Name: "total_paid", Range: true},
	},
	Record: []ix.Action[Customer]{ix.Update[Customer, contact](staff)},
	Bulk:   []ix.Action[Customer]{ix.Export[Customer](staff)},
}

type contact struct {
	FirstName string  `form:"first_name,required"`
	LastName  string  `form:"last_name,required"`
	Email     *string `form:"email"`
	Address   postal  `form:"address,group"`
}
