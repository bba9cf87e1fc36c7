package main

import (
	"context"

	ix "github.com/rundesk/rundesk/interactions"
)

var markPaidAction = ix.Action[Order]{
	Name: "mark-paid", Label: "Mark {} paid", Icon: "check", Allow: staff,
	Description: "Disputed orders are left as they are, and listed on the run's page.",
	Do:          ix.Async(ix.PerBatch("orders.mark-paid", markPaid, ix.OnFailure(ix.Continue), ix.Previewable())),
}

func markPaid(_ context.Context, r *ix.Run[ix.NoInput], orders []*Order) error {
	ids := make([]int64, len(orders))
	for i, o := range orders {
		if ids[i] = o.ID; o.Status == "disputed" {
			return errDisputed
		}
	}
	return r.DB.Model(&Order{}).Where("id IN ?", ids).Update("status", "paid").Error
}
