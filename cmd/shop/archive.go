package main

import (
	"context"

	ix "github.com/rundesk/rundesk/interactions"
)

type archiving struct {
	Reason string `form:"reason,required,max=200" help:"Added to each order's note."`
}

var archive = ix.PerRecord("orders.archive",
	func(_ context.Context, r *ix.Run[archiving], o *Order) error {
		if o.Status == "disputed" {
			return errDisputed
		}
		return r.DB.Model(o).Updates(Order{Status: "archived", Note: o.noteWith(r.Input.Reason)}).Error
	}, ix.OnFailure(ix.Continue), ix.Lanes(4))

type fraudCase struct {
	Case string `form:"case,required,max=100" help:"The fraud case's number."`
}

// The same run type, with a form and a rule of its own.
var archiveFraudAction = ix.Action[Order]{
	Name: "archive-fraud", Label: "Archive {} as fraud", Icon: "shield", Danger: true, Allow: managers,
	Do: ix.AsyncWith(archive, func(f fraudCase) archiving { return archiving{Reason: "Fraud case " + f.Case} }),
}
