package main

import (
	"context"

	ix "github.com/rundesk/rundesk/interactions"
)

type planChange struct {
	Plan string `form:"plan,required,choices=basic|full|honorary"`
}

var changePlan = ix.Action[Member]{
	Name: "change-plan", Label: "Change plan {of}", Allow: ix.Roles("staff", "treasurer"),
	Do: ix.Execute(func(_ context.Context, r *ix.Run[planChange], m *Member) (ix.Result, error) {
		if m.Plan == r.Input.Plan {
			return ix.Result{}, ix.Invalid("plan", "is the one they already have")
		}
		err := r.DB.Model(m).Update("plan", r.Input.Plan).Error
		return ix.Flash("%s is now on the %s plan.", m.Email, r.Input.Plan), err
	}),
}
