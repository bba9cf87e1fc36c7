package web

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
)

// A form that is sent after its session has ended does nothing. What was typed is kept as a draft, which a cookie leads to,
// and is put back when its page is next opened. Nobody is signed in to say which inputs are secret, so the form lists the others.

const (
	draftCookie = "rundesk_draft"
	// keepName lists the inputs that a draft keeps, and typistName has the id of whom the form was shown to.
	keepName   = "_keep"
	typistName = "_typist"
)

// keptInDraft returns the hidden inputs of a form whose draft is to keep some inputs.
func (c *request) keptInDraft(names ...string) []ui.Hidden {
	return []ui.Hidden{{Name: keepName, Value: strings.Join(names, " ")}, {Name: typistName, Value: c.actor.ID}}
}

// keepDraft keeps what a signed-out browser has posted, and returns the page to come back to.
func (c *request) keepDraft() string {
	posted := c.readText()
	// The bulk form of a list names that list, with its search and filters.
	address := withoutReply(cmp.Or(
		c.ownURL(c.R.URL.RequestURI(), formRoute), c.ownURL(posted.Get("return_to"), pageRoute), c.referrer(pageRoute, formRoute), c.Prefix()+"/"))
	draft := url.Values{}
	for _, name := range append(strings.Fields(posted.Get(keepName)), keepName, typistName) {
		draft[name] = posted[name]
	}
	id, err := c.Service.KeepDraft(c.ctx, c.Proxies.Network(c.R), address, draft.Encode())
	if err != nil {
		c.Log.Warn("could not keep a draft", "error", err)
		return address
	}
	c.setCookie(draftCookie, c.cookiePath(), id, service.DraftLifetime)
	return address
}

// readText reads the text of any form, up to its first file. A form that is too large for a draft gives none.
func (c *request) readText() url.Values {
	c.R.Body = http.MaxBytesReader(c.W, c.R.Body, maxFormBytes)
	parts, err := c.R.MultipartReader()
	if err != nil {
		values, _ := c.readForm(maxFormBytes) // Signing in matters more.
		return values
	}
	values := url.Values{}
	for range maxParts {
		part, err := parts.NextPart()
		if err != nil || part.FileName() != "" {
			break
		}
		text, err := io.ReadAll(part)
		if err != nil {
			return nil
		}
		values.Add(part.FormName(), string(text))
	}
	// Many clients read no reply until they have sent everything.
	_, _ = io.Copy(io.Discard, c.R.Body)
	return values
}

// takeDraft finds the draft of the page that is asked for, if the browser has one, and tells the reader what has happened.
func (c *request) takeDraft() error {
	cookie, noCookie := c.R.Cookie(draftCookie)
	if noCookie != nil || c.R.Method != http.MethodGet || c.isFragment() {
		return nil //nolint:nilerr // Most requests have none.
	}
	encoded, found, err := c.caller.TakeDraft(cookie.Value, withoutReply(c.R.URL.RequestURI()))
	if !found {
		return err
	}
	c.dropCookie(draftCookie, c.cookiePath())
	draft, _ := url.ParseQuery(encoded) // keepDraft encoded it.
	if draft.Get(typistName) == c.actor.ID {
		c.draft = draft
	}
	c.flash("warn", c.lang.Say("Your session had ended, so nothing was done. Try it again."))
	return nil
}

// announceDraft is for a page that shows its draft. One that has gone meanwhile, as a selection does, must not say so.
func (c *request) announceDraft() {
	if c.draft != nil {
		c.flash("warn", c.lang.Say("Your session had ended, so nothing was done. What you typed is below, except for any file or secret: check it, and submit it again."))
	}
}

// draftInputs names what a draft keeps of an action's form.
func (f *formPage) draftInputs() []string {
	names := []string{zoneField, typedInField, service.VersionField, service.SeenField, service.StartAtField, service.TryFirstField}
	if f.Service.OffersRepeat() {
		names = append(names, repeatInputs()...)
	}
	for _, field := range f.form.Action.Form.Fields {
		if !field.Secret && field.Kind != forms.File {
			names = append(names, field.Name)
		}
	}
	return names
}

// restoreDraft puts a draft's values, if there is one, in place of those that the form opens with.
func (f *formPage) restoreDraft() {
	if f.Earlier == nil {
		f.announceDraft()
	}
	kept := strings.Fields(f.draft.Get(keepName))
	for _, name := range f.draftInputs() {
		if slices.Contains(kept, name) {
			f.values[name] = f.draft[name]
		}
	}
}
