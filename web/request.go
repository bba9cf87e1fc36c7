package web

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/rundesk/rundesk/internal/frontend/httpbase"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// request is one request for a page, with as much as is known of who makes it.
type request struct {
	*server
	httpbase.Exchange
	ctx   context.Context
	query url.Values

	// caller is set once they have been identified, and place once a portal has admitted them.
	caller *service.Caller
	place
	// draft is what was typed into this page before its reader had to sign in again, or nil.
	draft url.Values
	// replyAt is set if the reply to a POST is another form than the one that was posted.
	replyAt string
}

func (s *server) newRequest(w http.ResponseWriter, r *http.Request) *request {
	ctx := ui.WithBrand(ui.WithPrefix(r.Context(), s.Prefix()), s.Brand)
	c := &request{server: s, Exchange: s.Begin(w, r), ctx: ctx, query: r.URL.Query()}
	c.chooseLanguage("")
	return c
}

// chooseLanguage writes in the language that the reader has chosen, or else in their browser's.
func (c *request) chooseLanguage(chosen string) {
	c.lang = c.Service.Catalog.Languages.Choose(chosen, c.R.Header.Get("Accept-Language"))
	c.ctx = locale.With(c.ctx, c.lang)
}

// keyParam returns a record's key from a segment of the path, without the tilde that may guard it.
func (c *request) keyParam(name string) string { return strings.TrimPrefix(c.Param(name), "~") }

// isFragment reports whether the script made the request.
func (c *request) isFragment() bool { return c.R.Header.Get("Rundesk-Fragment") != "" }

func (c *request) redirect(to string) error {
	http.Redirect(c.W, c.R, to, http.StatusSeeOther)
	return nil
}

func (c *request) render(status int, page templ.Component) error {
	if status >= http.StatusBadRequest {
		return c.renderKept(status, page)
	}
	var body bytes.Buffer
	if err := page.Render(c.ctx, &body); err != nil {
		return err
	}
	c.Send(status, htmlType, &body)
	return nil
}

// renderFragment answers 304 when a poll would change nothing.
func (c *request) renderFragment(fragment templ.Component) error {
	var body bytes.Buffer
	if err := fragment.Render(c.ctx, &body); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	etag := `"` + hex.EncodeToString(sum[:12]) + `"`
	c.W.Header().Set("ETag", etag)
	if strings.Contains(c.R.Header.Get("If-None-Match"), etag) {
		c.W.WriteHeader(http.StatusNotModified)
		return nil
	}
	c.Send(http.StatusOK, htmlType, &body)
	return nil
}

const htmlType = "text/html; charset=utf-8"
