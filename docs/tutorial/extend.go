package main

import (
	"context"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
)

type extension struct {
	Days int `form:"days,required,min=1,max=366" default:"30" help:"Added to the date they are paid until."`
}

var extending = ix.PerRecord("members.extend",
	func(_ context.Context, r *ix.Run[extension], m *Member) error {
		if m.Owes {
			return ix.Failf("The member has an unpaid bill.")
		}
		return r.DB.Model(m).Update("paid_until", m.PaidUntil.AddDate(0, 0, r.Input.Days)).Error
	}, ix.OnFailure(ix.Continue), ix.Previewable(), ix.Undoable(24*time.Hour))

var extend = ix.Action[Member]{
	Name: "extend", Allow: ix.Roles("staff", "treasurer"), When: paying, Do: ix.Async(extending),
}

func paying(_ ix.Actor, m *Member) error {
	if m.Plan == "honorary" {
		return ix.Failf("An honorary membership does not run out.")
	}
	return nil
}

func (e extension) Validate(_ context.Context, f ix.Form) error {
	if e.Days > 90 && !f.Actor.HasRole("treasurer") {
		return ix.Invalid("days", "can be more than 90 only for the treasurer")
	}
	return nil
}

var giftYear = ix.Action[Member]{
	Name: "gift-year", Label: "Give {} a free year", Danger: true, Confirm: "The club loses a year's fees. Go on?",
	Allow: ix.Roles("treasurer"), When: paying,
	Do: ix.AsyncWith(extending, func(ix.NoInput) extension { return extension{Days: 365} }),
}
