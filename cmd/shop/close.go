package main

import (
	"context"

	"gorm.io/gorm"

	ix "github.com/rundesk/rundesk/interactions"
)

var closing = ix.InSQL[Order]("orders.close",
	func(_ context.Context, _ *ix.Run[ix.NoInput], orders *gorm.DB) error {
		return orders.Update("status", "archived").Error
	}, ix.OnFailure(ix.Continue), ix.Lanes(2))

var closeAction = ix.Action[Order]{
	Name: "close", Icon: "archive", Danger: true, Allow: staff, Do: ix.Async(closing),
	Description: "Archives orders with no reason given, and is the quickest way. Disputed orders are left out.",
	WhenSQL:     func(db *gorm.DB, _ ix.Actor) *gorm.DB { return db.Where("status NOT IN ('archived', 'disputed')") },
	// WhenSQL is the rule. This only says why.
	When: func(_ ix.Actor, o *Order) error {
		switch o.Status {
		case "archived":
			return errArchived
		case "disputed":
			return errDisputed
		}
		return nil
	},
}
