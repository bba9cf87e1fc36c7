package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// actionRequest is a request about an action that the actor may run.
type actionRequest struct {
	*request
	form *service.Form
	// path is the form's. Its query holds the form's token, so that Back shows the same form.
	path string
	// from is where the form's Cancel leads, and where inline work returns to.
	from string
	// misread has the inputs that could not be read in the notation of the form that was sent.
	misread map[string]misreading
}

// onAction serves a route about the action that its path names, in the first of the placements that has it.
func (at location) onAction(handle func(*actionRequest) error, placements ...catalog.Placement) handler {
	return at.onList(func(c *request, view *catalog.View) error {
		form, err := c.caller.Records(view).Form(c.Param("action"), placements...)
		if err != nil {
			return err
		}
		form.Token = c.formToken()
		a := &actionRequest{request: c, form: form, from: listURL(view)}
		if form.Action.Placement == catalog.OnRecord {
			form.Key = new(c.keyParam("key"))
			a.from = recordURL(view, *form.Key)
		}
		a.path = a.from + "/actions/" + form.Action.Name
		a.returnTo(c.query.Get("return_to"))
		return handle(a)
	})
}

// returnTo follows an address only to a page of this application's: never off the site, or to a form.
func (a *actionRequest) returnTo(address string) {
	a.from = cmp.Or(a.ownURL(address, pageRoute), a.from)
}

// formURL is the address that shows this very form again.
func (a *actionRequest) formURL() string { return a.addressWith(tokenParam) }

// addressWith is the form's address, with its token in a parameter.
func (a *actionRequest) addressWith(param string) string {
	query := url.Values{param: {a.form.Token}}
	switch scope := a.form.RetryScope(); scope {
	case "":
		query.Set("return_to", a.from)
	case models.RetryUndo:
	default:
		query.Set("scope", string(scope))
	}
	return withQuery(a.path, query)
}

// isFollowUp reports whether the form is that of a retry or an undo.
func (a *actionRequest) isFollowUp() bool { return a.form.RetryScope() != "" }

// backWith returns to where the action was chosen, if err is one that choosing again can put right.
func (a *actionRequest) backWith(err error) error {
	if !fault.Is(err, fault.Invalid) {
		return err
	}
	a.flash("warn", a.lang.Text(fault.Describe(a.Log, err)))
	return a.redirect(a.from)
}

// freezeSelection takes the ticks from an index, and opens the action's form on them.
func freezeSelection(a *actionRequest) error {
	form, err := a.readForm(maxFormBytes)
	if err != nil {
		return err
	}
	a.returnTo(form.Get("return_to"))
	choice := readChoice(form)
	choice.Sort = a.listSort(form)
	if err := a.form.Freeze(choice); err != nil {
		return a.backWith(err)
	}
	return a.redirect(a.withListColumns(a.formURL(), form))
}

// readChoice reads an index's bulk form: the ticked records, or all that match but for those unticked.
func readChoice(form url.Values) service.Choice {
	if form.Get("all") != "1" {
		return service.Choice{Ticked: form["ids"]}
	}
	match := matching.Match{Words: form.Get(matchPrefix + "q"), Filters: map[string][]string{}}
	for name := range form {
		if filter, ok := strings.CutPrefix(name, matchPrefix); ok && filter != "q" {
			match.Filters[filter] = form[name]
		}
	}
	// Without the script, an unticked row is one that was shown and not sent back.
	ticked := map[string]bool{}
	for _, key := range form["ids"] {
		ticked[key] = true
	}
	unticked := slices.DeleteFunc(form["shown"], func(key string) bool { return ticked[key] })
	return service.Choice{Match: &match, Unticked: append(form["except"], unticked...)}
}

func showForm(a *actionRequest) error {
	if err := a.form.CheckAvailable(); err != nil {
		return err
	}
	needsToken := a.form.Token == "" && !a.isFollowUp()
	if needsToken && a.form.Action.Placement == catalog.InBulk {
		return a.backWith(fault.New(fault.Invalid, "Tick some %s first, then choose “%s”.",
			message.Label(a.form.Resource.Nouns), a.form.Action.LabelText()))
	}
	if needsToken {
		a.form.Token = uuid.NewString()
	}
	a.form.ReadTimesIn(a.draft.Get(zoneField))
	if err := a.readNotation(forms.Values(a.draft)); err != nil {
		return err
	}
	page, err := a.openForm()
	switch {
	case err != nil:
		return err
	case needsToken:
		return a.redirect(a.formURL())
	case a.query.Has(checkParam):
		return page.showChecking(a.query.Get(checkParam))
	case a.query.Has(templateParam):
		return page.sendTemplate(a.query.Get(templateParam))
	case a.query.Has(pickParam):
		return page.renderPicker(a.query.Get(pickParam), a.query.Get(findParam))
	}
	if page.values, err = a.form.Defaults(page.Record); err != nil {
		return err
	}
	page.tickColumns()
	if seen := a.form.Seen(page.Record); seen != nil && !a.isFollowUp() {
		page.values[service.SeenField] = seen
	}
	page.restoreDraft()
	// An undo has nothing to fill in first. A preview that does the work, and takes its locks, still waits to be asked for.
	if a.form.Subject().Undo && a.form.Action.Work.Traits().PreviewsBySimulation && page.Earlier == nil {
		return a.preview(page.values)
	}
	if a.draft != nil {
		return page.showTyped(nil)
	}
	return page.show(nil)
}
