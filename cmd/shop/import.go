package main

import (
	"context"
	"database/sql"
	"time"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

type productRow struct {
	SKU         string          `form:"sku,required,unique,max=100" aliases:"code|product code|item number"`
	Name        string          `form:"name,required,max=500" aliases:"product|product name|title"`
	Price       decimal.Decimal `form:"price,required,min=0,max=9999999999.99" aliases:"unit price"`
	Stock       *int32          `form:"stock" aliases:"quantity|qty|in stock"`
	AvailableOn *time.Time      `form:"available_on,date" aliases:"available|available from"`
}

// Validate refuses a price that the column would round. 12.500 is fine, so the scale tag would not do.
func (p productRow) Validate(context.Context, ix.Form) error {
	if !p.Price.Equal(p.Price.Round(2)) {
		return ix.Invalid("price", "must have at most 2 decimal places")
	}
	return nil
}

var importAction = ix.Action[ix.NoTarget]{
	Name: "import", Icon: "upload",
	// A new product needs a tenant, which an admin has only inside one.
	Allow:       func(a ix.Actor) bool { return staff(a) && a.TenantID != "" },
	Description: "Adds products, and updates those whose SKU is known. An empty stock or date leaves a product's as it is.",
	Do:          ix.Async(ix.PerRow("products.import", importProduct, ix.OnFailure(ix.Continue))),
}

func importProduct(_ context.Context, r *ix.Run[ix.Upload], row productRow) error {
	return r.DB.Exec(`
		INSERT INTO products AS p (tenant_id, sku, name, price, stock, available_on)
		VALUES (@tenant, @sku, @name, @price, coalesce(@stock, 0), @on)
		ON CONFLICT (tenant_id, sku) DO UPDATE
		SET name = excluded.name, price = excluded.price, stock = coalesce(@stock, p.stock), available_on = coalesce(@on, p.available_on)
		WHERE (p.name, p.price, p.stock, p.available_on)
			IS DISTINCT FROM (excluded.name, excluded.price, coalesce(@stock, p.stock), coalesce(@on, p.available_on))`,
		sql.Named("tenant", r.Actor.TenantID), sql.Named("sku", row.SKU), sql.Named("name", row.Name), sql.Named("price", row.Price),
		sql.Named("stock", row.Stock), sql.Named("on", row.AvailableOn)).Error
}
