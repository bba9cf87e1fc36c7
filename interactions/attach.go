package interactions

import (
	"context"

	"github.com/rundesk/rundesk/internal/text/message"
)

// attaching is the input of [Attach].
type attaching struct {
	Keys []string `form:"ids,required,pick=."`
}

// Attach returns the resource action "attach". It is offered where a resource is listed
// under a [Parent] with Through, and adds a row to the join table for each record picked,
// unless there is one. The rows must be within the policy of the join table's resource.
//
// A join table with columns of its own to fill in takes [Create] instead.
//
// A row of the join table outside its policy joins nothing, and someone who may not open that table sees no relation.
// For a resource that is joined to itself, one column is the join table's Parent and the other a Link.
func Attach(allow func(Actor) bool) Action[NoTarget] {
	do := ExecuteResource(func(_ context.Context, r *Run[attaching]) (Result, error) {
		added, err := writerOf(r).Attach(r.Input.Keys)
		view := r.env.View
		return Flash("%s attached to %s.", message.Count(added, view.Resource.Noun, view.Resource.Nouns), view.ParentTitle()), err
	})
	do.work.Joins = true
	return Action[NoTarget]{Name: "attach", Icon: "plus", Allow: allow, Do: do}
}

// Detach returns the action "detach", for a record or for up to 1,000 in bulk. It is offered where
// [Attach] is, and deletes the rows of the join table, through its resource's policy. The records stay.
func Detach[T any](allow func(Actor) bool) Action[T] {
	do := ExecuteBulk(func(_ context.Context, r *Run[NoInput], records []*T) (Result, error) {
		view := r.env.View
		keys := make([]string, len(records))
		for i, record := range records {
			keys[i] = view.Resource.Table.Key(record)
		}
		done := Flash("%s detached from %s.", message.Count(len(keys), view.Resource.Noun, view.Resource.Nouns), view.ParentTitle())
		return done, writerOf(r).Detach(keys)
	})
	do.work.Joins = true
	return Action[T]{Name: "detach", Icon: "x", Danger: true, Allow: allow, Do: do}
}
