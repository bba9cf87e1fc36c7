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
	return c.render(http.StatusOK, views.LoginPage(withRefusal(c, ui.Login{App: c.Name, ReturnTo: returnTo})))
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
			Notice: ui.Notice{Tone: "bad", Text: refusal.Text.String()},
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
		http.Error(c.W, "Sign in to continue.", http.StatusUnauthorized)
		return
	}
	_ = c.redirect(signInURL(c))
}

// signInURL leads back to this page afterwards. For a form that was posted, that is the form.
// It is "" if the application's own identity names no place.
func signInURL(c *request) string {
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
	target.RawQuery = withParam(target.Query(), "return_to", c.R.URL.RequestURI()).Encode()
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
