package web

import (
	"cmp"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/models"
)

// onFollowUp serves a step of a retry or an undo. Its scope is the query's, unless the route has one of its own.
func onFollowUp(routeScope models.RetryScope, handle func(*actionRequest) error) handler {
	return onRun(func(c *request, run *service.Run) error {
		scope := cmp.Or(routeScope, models.RetryScope(c.query.Get("scope")), models.RetryUnfinished)
		form, err := run.FollowUpForm(scope)
		if err != nil {
			return err
		}
		form.Token = c.formToken()
		from, step := c.runURL(run.ID), "/retry/form"
		if scope == models.RetryUndo {
			step = "/undo/form"
		}
		return handle(&actionRequest{request: c, form: form, path: from + step, from: from})
	})
}

// chosenParam marks the undo of the ticked records, so that ticking none is not taken for all.
const chosenParam = "chosen"

// startUndo opens the form of an undo, for all that is left or for the ticked records.
func startUndo(a *actionRequest) error {
	if a.query.Has(chosenParam) {
		form, err := a.readForm(maxFormBytes)
		if err != nil {
			return err
		}
		if err := a.form.UndoOnly(form["ids"]); err != nil {
			return a.backWith(err)
		}
	}
	return startFollowUp(a)
}

// startFollowUp starts a retry at one press, unless there is something to ask or to announce.
func startFollowUp(a *actionRequest) error {
	earlier, confirm, err := a.form.BeginFollowUp()
	switch {
	case err != nil:
		return a.backWith(err)
	case earlier != nil:
		return a.redirect(a.receiptURL(earlier))
	case confirm:
		return a.redirect(a.formURL())
	}
	values, err := a.form.Defaults(nil)
	if err != nil {
		return err
	}
	return a.submit(values)
}
