package main

import (
	"context"

	ix "github.com/rundesk/rundesk/interactions"
)

var census = ix.Action[ix.NoTarget]{
	Name: "census", Allow: ix.Members,
	Do: ix.Async(ix.Opaque("members.census", func(ctx context.Context, r *ix.Run[ix.NoInput]) (ix.Result, error) {
		plans, counts := []string{"basic", "full", "honorary"}, map[string]int64{}
		for i, plan := range plans {
			if err := r.Heartbeat(ctx); err != nil {
				return ix.Result{}, err
			}
			var n int64
			if err := r.Scoped("members").Where("plan = ?", plan).Count(&n).Error; err != nil {
				return ix.Result{}, err
			}
			counts[plan] = n
			r.Progress(int64(i+1), int64(len(plans)))
		}
		return ix.Value(counts), nil
	}, ix.Repeatable())),
}
