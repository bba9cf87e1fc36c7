package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/dispatch"
	"github.com/rundesk/rundesk/models"
)

// actionRequest is a request about an action that the actor may run.
type actionRequest struct {
	*request
	grant *access.Grant
	// path is the form's. Its query holds the token, so that Back shows the same form.
	path  string
	token string
	// key is a record action's target; retry is set on a retry's form.
	key   *string
	retry *dispatch.Retry
	// from is where the form's Cancel leads, and where inline work returns to.
	from string
}

func (at location) onAction(handle func(*actionRequest) error, placements ...catalog.Placement) handler {
	return at.onList(func(c *request, view *catalog.View) error {
		var action *catalog.Action
		for _, placement := range placements {
			action = cmp.Or(action, view.Resource.Action(c.param("action"), placement))
		}
		if action == nil {
			return errNoPage
		}
		grant, err := access.Allow(view, action)
		if err != nil {
			return err
		}
		a := &actionRequest{request: c, grant: grant, token: c.query.Get("form"), from: listURL(view)}
		if action.Placement == catalog.OnRecord {
			a.key = new(c.keyParam("key"))
			a.from = recordURL(view, *a.key)
		}
		a.path = a.from + "/actions/" + action.Name
		a.returnTo(c.query.Get("return_to"))
		return handle(a)
	})
}

// returnTo follows an address only to a page of this application's: never off the site, or to a form.
func (a *actionRequest) returnTo(address string) {
	a.from = cmp.Or(a.ownURL(address, pageRoute), a.from)
}

func (a *actionRequest) formURL() string {
	if a.retry != nil && a.retry.Scope == models.RetryUndo {
		return withQuery(a.path, url.Values{"form": {a.token}})
	}
	if a.retry != nil {
		return withQuery(a.path, url.Values{"form": {a.token}, "scope": {string(a.retry.Scope)}})
	}
	return withQuery(a.path, url.Values{"form": {a.token}, "return_to": {a.from}})
}

// backWith returns to where the action was chosen, if err is one that choosing again can mend.
func (a *actionRequest) backWith(err error) error {
	if !fault.Is(err, fault.Invalid) {
		return err
	}
	a.flash("warn", fault.Describe(a.Log, err).String())
	return a.redirect(a.from)
}

// freezeSelection takes the ticks from an index, and opens the action's form on them.
func freezeSelection(a *actionRequest) error {
	form, err := a.readForm(maxFormBytes)
	if err != nil {
		return err
	}
	a.returnTo(form.Get("return_to"))
	choice := dispatch.Choice{Ticked: form["ids"]}
	if form.Get("all") == "1" {
		match := matching.Match{Filters: map[string]string{}}
		for name := range form {
			if filter, ok := strings.CutPrefix(name, matchPrefix); ok && filter == "q" {
				match.Search = form.Get(name)
			} else if ok {
				match.Filters[filter] = form.Get(name)
			}
		}
		// Without the script, an unticked row is one that was shown and not sent back.
		ticked := map[string]bool{}
		for _, key := range form["ids"] {
			ticked[key] = true
		}
		unticked := slices.DeleteFunc(form["shown"], func(key string) bool { return ticked[key] })
		choice = dispatch.Choice{Match: &match, Unticked: append(form["except"], unticked...)}
	}
	selection, err := a.Dispatcher.Freeze(a.ctx, a.grant, choice)
	if err != nil {
		return a.backWith(err)
	}
	a.token = selection.ID
	return a.redirect(a.formURL())
}

func showForm(a *actionRequest) error {
	if err := a.Dispatcher.Available(a.grant); err != nil {
		return err
	}
	needsToken := a.token == "" && a.retry == nil
	if needsToken && a.grant.Action.Placement == catalog.InBulk {
		return a.backWith(fault.New(fault.Invalid, "Tick some %s first, then choose “%s”.", a.grant.Resource.Nouns, a.grant.Action.Label))
	}
	if needsToken {
		a.token = uuid.NewString()
	}
	form, err := a.openForm()
	switch {
	case err != nil:
		return err
	case needsToken:
		return a.redirect(a.formURL())
	case a.query.Has(templateParam):
		return form.sendTemplate(a.query.Get(templateParam))
	case a.query.Has(pickParam):
		return form.renderPicker(a.query.Get(pickParam), a.query.Get(findParam))
	}
	if form.values, err = a.Dispatcher.Defaults(a.ctx, a.grant, form.record, a.retry); err != nil {
		return err
	}
	// An undo has nothing to fill in first.
	if a.grant.Subject().Undo && form.earlier.Request() == nil {
		return a.preview(form.values)
	}
	return form.show(nil)
}

func submitForm(a *actionRequest) error {
	if err := a.Dispatcher.Available(a.grant); err != nil {
		return err
	}
	var err error
	if a.token, err = dispatch.ParseToken(a.token); err != nil {
		return err
	}
	values, err := a.readInputs()
	if values == nil {
		return err
	}
	if a.grant.Action.Form.Field("return_to") == nil {
		a.returnTo(url.Values(values).Get("return_to"))
	}
	if err != nil || url.Values(values).Get("_do") == "find" {
		return a.showAgain(values, err)
	}
	if url.Values(values).Get("_do") == "preview" {
		return a.preview(values)
	}
	return a.submit(values)
}

func (a *actionRequest) submission(values forms.Values) dispatch.Submission {
	sheet, checked := sheetChoices(values)
	return dispatch.Submission{
		Sheet: sheet, Checked: checked,
		Subject: a.grant.Subject(), Origin: "form", Token: a.token, Record: a.key, Retry: a.retry,
		Input: values, StartAt: url.Values(values).Get(dispatch.StartAtField),
	}
}

func (a *actionRequest) submit(values forms.Values) error {
	receipt, err := a.Dispatcher.Submit(a.ctx, a.submission(values))
	if fault.Is(err, fault.Forbidden) {
		return err
	}
	if err != nil {
		return a.showAgain(values, err)
	}
	if receipt.Run != nil {
		a.logMade(receipt.Run.ID, "")
	} else {
		a.logMade("", receipt.Approval.ID)
	}
	if a.grant.Action.Placement == catalog.InBulk && a.retry == nil && !receipt.Repeat {
		a.sessions.Put(a.ctx, usedSelectionKey, selectionName(a.grant.View))
	}
	switch {
	case receipt.Repeat:
		a.flash("info", "This had already been submitted, so nothing new was started. Here is what it did.")
	case receipt.Run != nil && receipt.Run.Mode == models.InRequest:
		return a.redirect(a.afterInline(receipt.Run))
	}
	return a.redirect(a.madeURL(receipt.Made))
}

func (c *request) madeURL(made runstore.Made) string {
	if made.Run == nil {
		return c.approvalURL(made.Approval.ID)
	}
	return c.runURL(made.Run.ID)
}

func (a *actionRequest) afterInline(run *models.Run) string {
	result := cmp.Or(run.Result, &models.Result{})
	if result.File != nil {
		return a.portal.RunFilePath(a.actor.TenantSlug, run.ID, result.File.ID)
	}
	done := "“" + a.grant.Action.Label + "” is done"
	if run.Total > 0 {
		done += " for " + words.Count(run.Total, run.Noun, run.Nouns)
	}
	a.flash("good", cmp.Or(result.Message, done+"."))
	if to := resolveRedirect(a.root, result.Redirect); to != "" {
		return to
	}
	// A value has nowhere else to be shown.
	if result.Value != nil {
		return a.runURL(run.ID)
	}
	// The work may have taken the record out of sight, as deleting it does.
	if a.key != nil && a.from == recordURL(a.grant.View, *a.key) {
		if _, err := a.grant.Find(a.db, *a.key); err != nil {
			return listURL(a.grant.View)
		}
	}
	return a.from
}

// showAgain shows the form as it was filled in, with what went wrong, so that nothing typed is lost.
func (a *actionRequest) showAgain(values forms.Values, problem error) error {
	form, err := a.openForm()
	if err != nil {
		return err
	}
	form.values = values
	if fault.Is(problem, fault.Conflict) && a.grant.Action.Work.Current != nil && form.record != nil {
		// Asked again, so that the form's new version is that of the values which it reports.
		rebased, stale := crud.CheckVersion(a.grant, form.record, values)
		if conflict := fault.Merge(stale); conflict != nil {
			conflict.Message = message.New("%s Check what is marked, and save again.", conflict.Message)
			form.values, problem = rebased, conflict
		}
	}
	return form.show(problem)
}
