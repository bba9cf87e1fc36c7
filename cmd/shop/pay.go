package main

import (
	"context"

	ix "github.com/rundesk/rundesk/interactions"
)

var markPaidAction = ix.Action[Order]{
	Name: "mark-paid", Label: "Mark {} paid", Icon: "check", Allow: staff,
	Do: ix.Async(ix.PerBatch("orders.mark-paid", markPaid, ix.OnFailure(ix.Continue), ix.Previewable())),
}

func markPaid(_ context.Context, r *ix.Run[ix.NoInput], orders []*Order) error {
	return r.DB.Model(&Order{}).Where("id IN ?", idsOf(orders)).Update("status", "paid").Error
}

func idsOf(orders []*Order) []int64 {
	ids := make([]int64, len(orders))
	for i, o := range orders {
		ids[i] = o.ID
	}
	return ids
}
