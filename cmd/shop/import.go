package main

import (
	"time"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

type productRow struct {
	SKU         string          `form:"sku,required,unique,max=100" aliases:"code|product code|item number"`
	Name        string          `form:"name,required,max=500" aliases:"product|product name|title"`
	Price       decimal.Decimal `form:"price,required,min=0,max=9999999999.99" aliases:"unit price"`
	Stock       *int32          `form:"stock,min=0" aliases:"quantity|qty|in stock"`
	AvailableOn *time.Time      `form:"available_on,date" aliases:"available|available from"`
}

var importAction = ix.Action[ix.NoTarget]{
	Name: "import", Icon: "upload",
	// A new product needs a tenant, which an admin has only inside one.
	Allow:       staffOfTenant,
	Description: "Adds products, and updates those whose SKU is known. An empty cell, or a column that the file lacks, leaves a product's value as it is.",
	Do:          ix.Async(ix.Import[Product, productRow]("products.import", ix.MatchBy("sku"), ix.Undoable(week), ix.Lanes(2))),
}
