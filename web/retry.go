package web

import (
	"cmp"

	"github.com/rundesk/rundesk/models"
)

// onRetry serves a step of a retry. Its scope is the query's, unless the route has one of its own.
func onRetry(own models.RetryScope, handle func(*actionRequest) error) handler {
	return onRun(func(c *request, run *models.Run) error {
		scope := cmp.Or(own, models.RetryScope(c.query.Get("scope")), models.RetryUnfinished)
		grant, retry, err := c.Dispatcher.AuthorizeRetry(c.ctx, c.actor, run.ID, scope)
		if err != nil {
			return err
		}
		from, step := c.runURL(run.ID), "/retry/form"
		if scope == models.RetryUndo {
			step = "/undo/form"
		}
		return handle(&actionRequest{
			request: c, grant: grant, retry: retry, token: c.query.Get("form"), path: from + step, from: from,
		})
	})
}

// startRetry starts a retry at one press, unless there is something to ask or to announce.
func startRetry(a *actionRequest) error {
	earlier, err := a.Dispatcher.Earlier(a.ctx, a.actor.ID, "", a.retry)
	if err != nil {
		return err
	}
	if earlier.Request() != nil {
		return a.redirect(a.madeURL(earlier))
	}
	var ask bool
	if a.token, ask, err = a.Dispatcher.OpenRetry(a.ctx, a.grant, a.retry); err != nil {
		return a.backWith(err)
	}
	if ask {
		return a.redirect(a.formURL())
	}
	values, err := a.Dispatcher.Defaults(a.ctx, a.grant, nil, a.retry)
	if err != nil {
		return err
	}
	return a.submit(values)
}
