package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"

	"github.com/rundesk/rundesk/internal/service"
)

// The keys of a session.
const (
	userKey          = "user"
	stampKey         = "stamp"
	flashKey         = "flash"
	flashToneKey     = "flash_tone"
	usedSelectionKey = "used_selection"
)

const (
	sessionCookie   = "rundesk_session"
	sessionLifetime = 7 * 24 * time.Hour
)

func (s *server) newSessions() *scs.SessionManager {
	// Not scs.New, whose default store starts a goroutine that would outlive the handler.
	return &scs.SessionManager{
		Store: s.Service.Sessions(), Codec: textCodec{}, Lifetime: sessionLifetime, ErrorFunc: s.sessionFailed,
		Cookie: scs.SessionCookie{
			Name: sessionCookie, Path: s.cookiePath(), HttpOnly: true, Persist: true, SameSite: http.SameSiteLaxMode,
		},
	}
}

// cookiePath covers every page.
func (s *server) cookiePath() string { return cmp.Or(s.Prefix(), "/") }

// setCookie gives the browser a cookie for the pages under a path.
func (c *request) setCookie(name, path, value string, lifetime time.Duration) {
	http.SetCookie(c.W, &http.Cookie{ //nolint:gosec // It is Secure wherever the site is.
		Name: name, Path: path, Value: value, MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.Proxies.IsHTTPS(c.R),
	})
}

func (c *request) dropCookie(name, path string) { c.setCookie(name, path, "", -time.Second) }

func (c *request) hasCookie(name string) bool { return len(c.R.CookiesNamed(name)) > 0 }

// textCodec stores a session, all of whose values are text, as JSON. scs's own builds a gob decoder for each request.
type textCodec struct{}

// storedSession is a session's row as JSON.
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

// sessionWriter is what scs writes to. scs has one cookie setting for all requests, and
// carries on with the handler's answer after failing to save the session.
type sessionWriter struct {
	http.ResponseWriter
	https bool
	// replaced is set once an error page has been sent, and the handler's answer is to be dropped.
	replaced bool
}

func (r *sessionWriter) WriteHeader(status int) {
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

func (r *sessionWriter) Write(body []byte) (int, error) {
	if r.replaced {
		return len(body), nil
	}
	return r.ResponseWriter.Write(body)
}

func (r *sessionWriter) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// sessionFailed answers in place of the handler when the session cannot be loaded or saved.
func (s *server) sessionFailed(w http.ResponseWriter, r *http.Request, err error) {
	w.Header().Del("Location")
	s.fail(w, r, err)
	if answered, ok := w.(*sessionWriter); ok {
		answered.replaced = true
	}
}

// identify finds who is signed in, in the tenant with that slug if they belong there.
func (c *request) identify(tenant string) (err error) {
	if c.Service.Identity() != nil {
		c.caller, err = c.Service.AsHostUser(c.R, service.FromForm, tenant)
	} else {
		login := service.Login{UserID: c.sessions.GetString(c.ctx, userKey), Stamp: c.sessions.GetString(c.ctx, stampKey)}
		c.caller, err = c.Service.AsSignedIn(c.ctx, login, tenant)
	}
	if c.caller != nil {
		c.chooseLanguage(c.caller.Actor.Language)
		c.caller.ReadIn(c.lang)
	}
	return err
}

// beginSession takes a new id and carries nothing over, whoever had the session before.
func (c *request) beginSession(login service.Login) error {
	if err := c.sessions.Destroy(c.ctx); err != nil {
		return err
	}
	c.sessions.Put(c.ctx, userKey, login.UserID)
	c.sessions.Put(c.ctx, stampKey, login.Stamp)
	return nil
}

// flash leaves a message for the next page.
func (c *request) flash(tone, text string) {
	c.sessions.Put(c.ctx, flashKey, text)
	c.sessions.Put(c.ctx, flashToneKey, tone)
}
