package web

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/api"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/views"
)

var (
	errSignedOut = errors.New("not signed in")
	errMethod    = errors.New("method not allowed")
)

type refusal struct {
	status int
	title  string
}

var refusals = map[fault.Code]refusal{
	fault.BadRequest:  {http.StatusBadRequest, "That request is not valid"},
	fault.Invalid:     {http.StatusUnprocessableEntity, "That could not be done"},
	fault.Forbidden:   {http.StatusForbidden, "Not permitted"},
	fault.NotFound:    {http.StatusNotFound, "Not found"},
	fault.Conflict:    {http.StatusConflict, "That cannot be done now"},
	fault.Gone:        {http.StatusGone, "No longer available"},
	fault.TooLarge:    {http.StatusRequestEntityTooLarge, "Too large"},
	fault.Unavailable: {http.StatusServiceUnavailable, "Not available yet"},
}

// classify maps an error to its status, and to words that are safe to show.
func (c *request) classify(err error) (refusal, string) {
	if safe := fault.Merge(err); safe != nil {
		return refusals[safe.Code], fault.Describe(c.Log, safe).String()
	}
	switch {
	case errors.Is(err, accounts.ErrThrottled):
		c.w.Header().Set("Retry-After", strconv.Itoa(int(accounts.ThrottleWindow.Seconds())))
		return refusal{http.StatusTooManyRequests, "Too many tries"}, "There have been too many wrong passwords. Try again in 15 minutes."
	case errors.Is(err, errSignedOut):
		return refusal{http.StatusUnauthorized, "Not signed in"}, "Sign in, and then come back to this page."
	case errors.Is(err, errBadToken):
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return refusal{status: http.StatusUnauthorized}, "Send a valid token in the header Authorization: Bearer TOKEN."
	case errors.Is(err, errMethod):
		return refusal{http.StatusMethodNotAllowed, "That request is not valid"}, "This address does not take " + c.r.Method + " requests."
	case c.tookTooLong(err):
		c.Log.Warn("a query took too long", "path", c.r.URL.Path, "error", err)
		return refusal{http.StatusServiceUnavailable, "That took too long"}, tooSlow
	case database.Transient(err):
		c.Log.Warn("the database did not serve a request", "path", c.r.URL.Path, "error", err)
		c.w.Header().Set("Retry-After", "2")
		return refusal{http.StatusServiceUnavailable, "Briefly unavailable"},
			"The database is not answering. Try again in a moment: a form, or a call with an idempotency key, never runs twice."
	}
	return refusal{http.StatusInternalServerError, "Something went wrong"}, fault.Describe(c.Log.With("path", c.r.URL.Path), err).String()
}

// fail answers with an error page.
func (c *request) fail(err error) {
	// A body that breaks off ends the context too, but its sender may still be listening.
	if c.ctx.Err() != nil && !fault.Is(err, fault.BadRequest) {
		return
	}
	if errors.Is(err, errCutShort) {
		c.Log.Error("a download failed", "path", c.r.URL.Path, "error", err)
		panic(http.ErrAbortHandler) // Breaks the connection, so that the part is not taken for the whole.
	}
	isJSON := strings.HasPrefix(c.r.URL.Path, c.prefix+jsonPrefix)
	if errors.Is(err, errSignedOut) && !isJSON && c.signInURL() != "" {
		c.askToSignIn()
		return
	}
	r, text := c.classify(err)
	if isJSON {
		_ = c.replyJSON(r.status, api.Refusal(err, text), nil) // Text always encodes.
		return
	}
	if c.isFragment() {
		http.Error(c.w, text, r.status)
		return
	}
	page := ui.Problem{
		App: c.AppName, Title: r.title, Text: text, SignOut: c.signOutURL(),
		Back: ui.Link{Label: "Go to the start page", URL: c.prefix + "/"},
	}
	if c.portal != nil && r.status != http.StatusServiceUnavailable {
		if frame, err := c.frame(r.title, ""); err == nil {
			page.Frame, page.Back.URL = &frame, c.root
		}
	}
	if runID := c.param("run"); c.portal != nil && r.status == http.StatusConflict && runID != "" {
		page.Back = ui.Link{Label: "Back to the run", URL: c.runURL(runID)}
	}
	if id := c.param("approval"); c.portal != nil && r.status == http.StatusConflict && id != "" {
		page.Back = ui.Link{Label: "Back to the request", URL: c.approvalURL(id)}
	}
	if err := c.render(r.status, views.ProblemPage(page)); err != nil {
		http.Error(c.w, text, r.status)
	}
}

func (c *request) askToSignIn() {
	if c.isFragment() {
		http.Error(c.w, "Sign in to continue.", http.StatusUnauthorized)
		return
	}
	_ = c.redirect(c.signInURL())
}

// signInURL leads back to this page afterwards. For a form that was posted, that is the form.
// It is "" if the application's own identity names no place.
func (c *request) signInURL() string {
	address := c.prefix + "/login"
	if c.Identity != nil {
		address = c.Identity.SignInURL
	} else if c.r.URL.Path == c.prefix+"/" {
		return address
	}
	target, err := url.Parse(address)
	if err != nil || address == "" {
		return ""
	}
	target.RawQuery = changed(target.Query(), "return_to", c.r.URL.RequestURI()).Encode()
	return target.String()
}

// signOutURL is "" if there is nobody to sign out, or no way to.
func (c *request) signOutURL() string {
	switch {
	case c.userID == "":
		return ""
	case c.Identity != nil:
		return c.Identity.SignOutURL
	}
	return c.prefix + "/logout"
}
