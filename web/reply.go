package web

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// A browser cannot go back to the reply to a POST that it may not cache, and shows an error of its own. So such a page is
// kept for a while, and the browser is led to an address that shows it. Other clients are answered directly.

const replyParam = "_reply"

// isBrowserPost reports whether a browser has posted a form, and will put the reply in its history.
func (c *request) isBrowserPost() bool {
	// Browsers send Sec-Fetch-Mode only over HTTPS and to localhost.
	navigates := c.R.Header.Get("Sec-Fetch-Mode") == "navigate" || c.R.Header.Get("Upgrade-Insecure-Requests") != ""
	return c.R.Method == http.MethodPost && navigates && !c.isFragment()
}

// renderKept answers with a page that Back and Reload can show again. It must hold no secret.
func (c *request) renderKept(status int, page templ.Component) error {
	var body bytes.Buffer
	if err := page.Render(c.ctx, &body); err != nil {
		return err
	}
	if c.isBrowserPost() && c.portal != nil && body.Len() <= service.MaxReplyBytes && status != http.StatusServiceUnavailable {
		address := c.replyAddress()
		id, err := c.caller.KeepReply(address, service.Reply{Status: status, Body: body.Bytes()})
		if err == nil {
			return c.redirect(withReply(address, id))
		}
		c.Log.Warn("could not keep a reply", "error", err)
	}
	c.Send(status, htmlType, &body)
	return nil
}

// replyAddress is where the reply to a POST is shown, and so what is shown once it has expired: the form itself, or
// else the page of this portal that had the form.
func (c *request) replyAddress() string {
	from := c.referrer(pageRoute, formRoute)
	if !strings.HasPrefix(from, c.root+"/") {
		from = c.root
	}
	return withoutReply(cmp.Or(c.replyAt, c.ownURL(c.R.URL.RequestURI(), pageRoute, formRoute), from, "/"))
}

func withReply(address, id string) string {
	if strings.Contains(address, "?") {
		return address + "&" + replyParam + "=" + id
	}
	return address + "?" + replyParam + "=" + id
}

// withoutReply also puts an address's parameters in one order.
func withoutReply(address string) string {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery) // What does not parse is left out.
	query.Del(replyParam)
	return withQuery(path, query)
}

// showKeptReply answers a request that names a kept reply.
func showKeptReply(c *request) error {
	address := withoutReply(c.R.URL.RequestURI())
	reply, err := c.caller.KeptReply(address, c.query.Get(replyParam))
	if err != nil {
		return err
	}
	if reply == nil {
		return c.redirect(address)
	}
	c.Send(reply.Status, htmlType, bytes.NewBuffer(reply.Body))
	return nil
}

// forgetReplies is for a form that has been submitted: Back then shows it as it is now.
func (c *request) forgetReplies() {
	if !c.isBrowserPost() {
		return
	}
	if err := c.caller.ForgetReplies(c.replyAddress()); err != nil {
		c.Log.Warn("could not delete kept replies", "error", err)
	}
}

// refusalCookie carries a refused sign-in across a redirect, since there is nobody yet to keep a reply for.
const refusalCookie = "rundesk_refusal"

// refuseSignIn shows the sign-in page again.
func refuseSignIn(c *request, status int, page ui.Login) error {
	if !c.isBrowserPost() {
		return c.render(status, views.LoginPage(page))
	}
	const seconds = 60
	c.setCookie(refusalCookie, c.Prefix()+"/login", url.Values{"email": {page.Email}, "why": {page.Notice.Text}}.Encode(), seconds*time.Second)
	return c.redirect(withQuery(c.Prefix()+"/login", url.Values{"return_to": {page.ReturnTo}}))
}

// withRefusal adds to the sign-in page, once, why the last try was refused.
func withRefusal(c *request, page ui.Login) ui.Login {
	cookie, none := c.R.Cookie(refusalCookie)
	if none != nil {
		return page
	}
	c.dropCookie(refusalCookie, c.Prefix()+"/login")
	refused, _ := url.ParseQuery(cookie.Value) // What does not parse is left out.
	const longest = 254
	page.Email, page.Notice = storable.Clean(refused.Get("email"), longest), ui.Notice{Tone: "bad", Text: storable.Clean(refused.Get("why"), longest)}
	return page
}
