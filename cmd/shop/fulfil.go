package main

import (
	"context"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
)

type shipping struct {
	ShipOn time.Time `form:"ship_on,required,date" default:"today"`
}

var shipAction = ix.Action[Order]{
	Name: "ship", Icon: "truck", Allow: staff,
	Description: "Orders are shipped one after another. The run stops at the first that is disputed, and those before it stay shipped.",
	Do: ix.Async(ix.PerRecord("orders.ship", func(_ context.Context, r *ix.Run[shipping], o *Order) error {
		if o.Status == "disputed" {
			return errDisputed
		}
		return r.DB.Model(o).Updates(Order{Status: "shipped", ShipOn: &r.Input.ShipOn}).Error
	})),
}

type reassignment struct {
	CustomerID int64 `form:"customer_id,required,pick=customers" label:"New customer"`
}

var reassignAction = ix.Action[Order]{
	Name: "reassign", Icon: "swap", Allow: staff,
	Description: "Moves the orders to another customer: all of them or, if one is disputed, none.",
	Do:          ix.Async(ix.PerRecord("orders.reassign", reassign, ix.OnFailure(ix.Transactional))),
}

func reassign(_ context.Context, r *ix.Run[reassignment], o *Order) error {
	if o.Status == "disputed" {
		return errDisputed
	}
	// An admin can pick any tenant's customer.
	moved := r.DB.Model(o).
		Where("tenant_id = (SELECT tenant_id FROM customers WHERE id = ?)", r.Input.CustomerID).
		Update("customer_id", r.Input.CustomerID)
	if moved.Error == nil && moved.RowsAffected == 0 {
		return ix.Failf("The customer belongs to another tenant.")
	}
	return moved.Error
}
