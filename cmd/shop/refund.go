package main

import (
	"context"

	ix "github.com/rundesk/rundesk/interactions"
)

type refunding struct {
	Reason string `form:"reason,required,max=200" help:"Kept as each order's note."`
}

var refundAction = ix.Action[Order]{
	Name: "refund", Icon: "money", Danger: true, Allow: staff,
	Approval: &ix.Approval{Approvers: managers, ByActor: func(a ix.Actor) bool { return !managers(a) }},
	Do: ix.Async(ix.PerRecord("orders.refund", func(_ context.Context, r *ix.Run[refunding], o *Order) error {
		return r.DB.Model(o).Updates(Order{Status: "refunded", Note: r.Input.Reason}).Error
	}, ix.OnFailure(ix.Continue))),
}
