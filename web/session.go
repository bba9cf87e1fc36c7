package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// The keys of a session.
const (
	userKey          = "user"
	stampKey         = "stamp"
	flashKey         = "flash"
	flashToneKey     = "flash_tone"
	usedSelectionKey = "used_selection"
)

// textCodec stores a session, all of whose values are text, as JSON. scs's own builds a gob decoder for each request.
type textCodec struct{}

type storedSession struct {
	Deadline time.Time      `json:"deadline"`
	Values   map[string]any `json:"values"`
}

func (textCodec) Encode(deadline time.Time, values map[string]any) ([]byte, error) {
	return json.Marshal(storedSession{deadline, values})
}

func (textCodec) Decode(data []byte) (time.Time, map[string]any, error) {
	var stored storedSession
	err := json.Unmarshal(data, &stored)
	return stored.Deadline, stored.Values, err
}

// reply is what scs writes to. scs has one cookie setting for all requests, and
// carries on with the handler's answer after failing to save the session.
type reply struct {
	http.ResponseWriter
	https, replaced bool
}

func (r *reply) WriteHeader(status int) {
	cookies := r.Header()["Set-Cookie"]
	for i, cookie := range cookies {
		if r.https && !r.replaced && strings.HasPrefix(cookie, sessionCookie+"=") {
			cookies[i] += "; Secure"
		}
	}
	if !r.replaced {
		r.ResponseWriter.WriteHeader(status)
	}
}

func (r *reply) Write(body []byte) (int, error) {
	if r.replaced {
		return len(body), nil
	}
	return r.ResponseWriter.Write(body)
}

func (r *reply) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (s *server) sessionFailed(w http.ResponseWriter, r *http.Request, err error) {
	w.Header().Del("Location")
	s.newRequest(w, r).fail(err)
	if answered, ok := w.(*reply); ok {
		answered.replaced = true
	}
}

// identify loads the signed-in actor, in the tenant with that slug if they belong there.
func (c *request) identify(tenantSlug string) (err error) {
	if c.Identity != nil {
		if c.userID, c.actor, err = c.Identity.Visitor(c.r, c.db, tenantSlug); err == nil && c.userID == "" {
			return errSignedOut
		}
		return err
	}
	userID := c.sessions.GetString(c.ctx, userKey)
	if userID == "" {
		return errSignedOut
	}
	actor, signedIn, err := c.accounts.Visitor(c.ctx, userID, c.sessions.GetString(c.ctx, stampKey), tenantSlug)
	if err == nil && !signedIn {
		return errSignedOut
	}
	c.actor, c.userID = actor, actor.ID
	return err
}

// flash leaves a message for the next page.
func (c *request) flash(tone, text string) {
	c.sessions.Put(c.ctx, flashKey, text)
	c.sessions.Put(c.ctx, flashToneKey, tone)
}

func showLogin(c *request) error {
	returnTo := c.ownURL(c.query.Get("return_to"), pageRoute, formRoute)
	if c.identify("") == nil {
		return c.redirect(cmp.Or(returnTo, c.prefix+"/"))
	}
	return c.render(http.StatusOK, views.LoginPage(ui.Login{App: c.AppName, ReturnTo: returnTo}))
}

func signIn(c *request) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	returnTo := c.ownURL(cmp.Or(form.Get("return_to"), c.query.Get("return_to")), pageRoute, formRoute)
	user, err := c.accounts.SignIn(c.ctx, form.Get("email"), form.Get("password"), c.network(c.r))
	if fault.Is(err, fault.Invalid) || errors.Is(err, accounts.ErrThrottled) {
		refusal, text := c.classify(err)
		return c.render(refusal.status, views.LoginPage(ui.Login{
			App: c.AppName, Email: storable.Clean(form.Get("email"), 254), ReturnTo: returnTo,
			Notice: ui.Notice{Tone: "bad", Text: text},
		}))
	}
	if err != nil {
		return err
	}
	if err := c.accounts.SetZone(c.ctx, user, form.Get("time_zone")); err != nil {
		return err
	}
	if err := c.beginSession(user); err != nil {
		return err
	}
	return c.redirect(cmp.Or(returnTo, c.prefix+"/"))
}

// beginSession takes a new id and carries nothing over, whoever had the session before.
func (c *request) beginSession(user accounts.User) error {
	if err := c.sessions.Destroy(c.ctx); err != nil {
		return err
	}
	c.sessions.Put(c.ctx, userKey, strconv.FormatInt(user.ID, 10))
	c.sessions.Put(c.ctx, stampKey, accounts.Stamp(user))
	return nil
}

func signOut(c *request) error {
	if err := c.sessions.Destroy(c.ctx); err != nil {
		return err
	}
	return c.redirect(c.prefix + "/login")
}
