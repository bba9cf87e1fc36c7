package web

import (
	"cmp"
	"errors"
	"net/url"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// This file is what happens when an action's form is posted.

func submitForm(a *actionRequest) error {
	if err := a.form.CheckAvailable(); err != nil {
		return err
	}
	if err := a.form.CheckToken(); err != nil {
		return err
	}
	values, err := a.readInputs()
	if values == nil {
		return err
	}
	if a.form.Action.Form.Field("return_to") == nil {
		a.returnTo(url.Values(values).Get("return_to"))
	}
	a.form.ReadTimesIn(url.Values(values).Get(zoneField))
	switch button := url.Values(values).Get("_do"); {
	case err == nil && button == "refresh":
		return a.refreshChoices(values)
	case err != nil, button == "find":
		return a.showAgain(values, err)
	case button == "preview":
		return a.preview(values)
	case asksToRepeat(values):
		return a.makeSchedule(values)
	}
	return a.submit(values)
}

func submissionOf(values forms.Values) service.Submission {
	sheet, checked := sheetChoices(values)
	typed := url.Values(values)
	return service.Submission{
		Input: values, StartAt: typed.Get(service.StartAtField), TryFirst: typed.Get(service.TryFirstField), Sheet: sheet, Checked: checked,
	}
}

// preview shows the form again, with what submitting it would do.
func (a *actionRequest) preview(values forms.Values) error {
	page, err := a.openForm()
	if err != nil {
		return err
	}
	page.values = values
	if page.Earlier != nil {
		return page.showTyped(nil)
	}
	made, problem := a.form.Preview(submissionOf(values))
	if fault.Is(problem, fault.Conflict) {
		return a.showAgain(values, problem)
	}
	if problem == nil {
		page.previewed = made
		page.preview, problem = previewTable(a.request, made)
	}
	return page.show(problem)
}

func (a *actionRequest) submit(values forms.Values) error {
	submission := submissionOf(values)
	var err error
	if submission.RequestHash, err = a.hashEntries(values); err != nil {
		return err
	}
	receipt, err := a.form.Submit(submission)
	if errors.Is(err, service.ErrTokenUsed) {
		return a.showChangedEntries(values)
	}
	if fault.Is(err, fault.Forbidden) {
		return err
	}
	if queued, ok := errors.AsType[*service.CheckQueued](err); ok {
		return a.redirect(a.checkingURL(queued.CheckID, url.Values(values)))
	}
	if err != nil {
		return a.showAgain(values, err)
	}
	if receipt.Run != nil {
		a.LogSubmitted(receipt.Run.ID, "")
	} else {
		a.LogSubmitted("", receipt.Approval.ID)
	}
	if a.form.Action.Placement == catalog.InBulk && !a.isFollowUp() && !receipt.Repeat {
		a.sessions.Put(a.ctx, usedSelectionKey, selectionName(a.form.View))
	}
	a.forgetReplies()
	next := a.receiptURL(receipt)
	switch {
	case receipt.Repeat:
		a.flash("info", a.lang.Say("This had already been submitted, so nothing new was started. Here is what it did."))
	case receipt.Run != nil && receipt.Run.Mode == models.InRequest:
		next = a.afterInline(receipt.Run)
	}
	if next == a.receiptURL(receipt) {
		a.setWayBack(next, a.listLeft())
	}
	return a.redirect(next)
}

// afterInline tells the reader that inline work is done, and returns where they go next.
func (a *actionRequest) afterInline(run *service.Run) string {
	result, err := run.ReadResult()
	if err != nil {
		// The work has committed, so this must not read as its failure. The run's page has the result.
		a.Log.Warn("could not read a result", "run", run.ID, "error", err)
		return a.runURL(run.ID)
	}
	result = cmp.Or(result, &service.Result{})
	// With more to show than the file, the run's page offers it.
	if result.File != nil && result.Content == nil {
		return a.portal.RunFilePath(a.actor.TenantSlug, run.ID, result.File.ID)
	}
	label := a.form.Action.LabelText()
	done := message.New("“%s” is done.", label)
	if run.Total > 0 {
		done = message.New("“%s” is done for %s.", label, message.Count(run.Total, run.Noun, run.Nouns))
	}
	a.flash("good", cmp.Or(a.lang.Text(result.Text), a.lang.Text(done)))
	if to := resolveRedirect(a.root, result.Redirect); to != "" {
		return to
	}
	// These have nowhere else to be shown.
	if result.Value != nil || result.Content != nil {
		return a.runURL(run.ID)
	}
	// The work may have taken the record out of sight, as deleting it does.
	if key, view := a.form.Key, a.form.View; key != nil && a.from == recordURL(view, *key) {
		if _, err := a.caller.Records(view).Get(*key); err != nil {
			return a.listLeft().URL
		}
	}
	return a.from
}

// showAgain shows the form as it was filled in, with what went wrong, so that nothing typed is lost.
func (a *actionRequest) showAgain(values forms.Values, problem error) error {
	page, err := a.openForm()
	if err != nil {
		return err
	}
	page.values = values
	if fault.Is(problem, fault.Conflict) {
		// Asked again, so that the form's new version is that of the values which it reports.
		if rebased, conflict := a.form.Rebase(values); conflict != nil {
			if len(conflict.Fields) > 0 {
				conflict.Message = message.New("%s Check what is marked, and save again.", conflict.Message)
			} else {
				conflict.Message = message.New("%s What you entered is below: change it if need be, and submit it again.", conflict.Message)
			}
			page.values, problem = rebased, conflict
		}
	}
	return page.showTyped(problem)
}
