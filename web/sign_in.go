package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

func showLogin(c *request) error {
	returnTo := c.ownURL(c.query.Get("return_to"), pageRoute, formRoute)
	if c.identify("") == nil {
		return c.redirect(cmp.Or(returnTo, c.Prefix()+"/"))
	}
	page := ui.Login{App: c.Name, ReturnTo: returnTo}
	switch {
	case returnTo != "" && c.hasCookie(draftCookie):
		page.Notice = ui.Notice{Tone: "info", Text: c.lang.Say("Your session has ended, so nothing was done. Sign in to go on where you were.")}
	case c.sessions.Exists(c.ctx, userKey) || returnTo != "" && c.hasCookie(sessionCookie):
		page.Notice = ui.Notice{Tone: "info", Text: c.lang.Say("Your session has ended. Sign in again to go on.")}
	}
	return c.render(http.StatusOK, views.LoginPage(withRefusal(c, page)))
}

func signIn(c *request) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	returnTo := c.ownURL(cmp.Or(form.Get("return_to"), c.query.Get("return_to")), pageRoute, formRoute)
	login, err := c.Service.SignIn(c.ctx, form.Get("email"), form.Get("password"), c.Proxies.Network(c.R), form.Get("time_zone"))
	if fault.Is(err, fault.Invalid) || errors.Is(err, service.ErrThrottled) {
		refusal := c.Refuse(err)
		return refuseSignIn(c, refusal.Status, ui.Login{
			App: c.Name, Email: storable.Clean(form.Get("email"), 254), ReturnTo: returnTo,
			Notice: ui.Notice{Tone: "bad", Text: c.lang.Text(refusal.Text)},
		})
	}
	if err != nil {
		return err
	}
	if err := c.beginSession(login); err != nil {
		return err
	}
	return c.redirect(cmp.Or(returnTo, c.Prefix()+"/"))
}

func signOut(c *request) error {
	if err := c.sessions.Destroy(c.ctx); err != nil {
		return err
	}
	return c.redirect(c.Prefix() + "/login")
}

// askToSignIn leads to the sign-in page, or for a poll answers 401.
func askToSignIn(c *request) {
	if c.isFragment() {
		http.Error(c.W, c.lang.Say("Sign in to continue."), http.StatusUnauthorized)
		return
	}
	if c.isBrowserPost() {
		_ = c.redirect(signInURLBackTo(c, c.keepDraft()))
		return
	}
	_ = c.redirect(signInURL(c))
}

// signInURL leads back to this page afterwards. It is "" if the application's own identity names no place.
func signInURL(c *request) string { return signInURLBackTo(c, c.R.URL.RequestURI()) }

func signInURLBackTo(c *request, page string) string {
	address := c.Prefix() + "/login"
	if c.Service.Identity() != nil {
		address = c.Service.Identity().SignInURL
	} else if c.R.URL.Path == c.Prefix()+"/" {
		return address
	}
	target, err := url.Parse(address)
	if err != nil || address == "" {
		return ""
	}
	target.RawQuery = withParam(target.Query(), "return_to", page).Encode()
	return target.String()
}

// signOutURL is "" if there is nobody to sign out, or no way to.
func signOutURL(c *request) string {
	switch {
	case c.caller == nil:
		return ""
	case c.Service.Identity() != nil:
		return c.Service.Identity().SignOutURL
	}
	return c.Prefix() + "/logout"
}
