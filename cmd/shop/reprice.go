package main

import (
	"context"

	"github.com/shopspring/decimal"

	ix "github.com/rundesk/rundesk/interactions"
)

var repriceAction = ix.Action[Product]{
	Name: "reprice", Icon: "pencil", Allow: staff, Description: "New prices are rounded to the cent.",
	Do: ix.Async(ix.Edit("products.reprice", reprice, ix.OnFailure(ix.Continue), ix.Undoable(week))),
}

type repricing struct {
	Percent decimal.Decimal `form:"percent,required,min=-100,max=1000,scale=2" help:"Negative to lower the prices."`
}

func reprice(_ context.Context, r *ix.EditRun[repricing], p *Product) error {
	p.Price = p.Price.Add(p.Price.Mul(r.Input.Percent).Shift(-2)).Round(2)
	return nil
}
