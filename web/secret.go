package web

import (
	"net/url"
	"time"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// A new password or token is shown once, and is stored nowhere but as a hash. A browser carries it to the user's page in a
// cookie, so that reloading that page sends no form again. A flash would leave it in the session's row.

const (
	secretCookie = "rundesk_secret"
	// formIDName is the hidden input by which a form that is sent twice makes one secret.
	formIDName = "form"
)

func newFormID() []ui.Hidden { return []ui.Hidden{{Name: formIDName, Value: uuid.NewString()}} }

func passwordSecret(lang *locale.Language, password string) ui.Secret {
	return ui.Secret{Kind: "password", Text: lang.Say("Pass this password on to them. It is shown only now."), Value: password}
}

func tokenSecret(lang *locale.Language, token string) ui.Secret {
	return ui.Secret{Kind: "token", Text: lang.Say("Copy the token. It is shown only now."), Value: token}
}

// showSecret answers the form that has made a secret.
func (p userPage) showSecret(secret ui.Secret) error {
	if !p.isBrowserPost() {
		return p.show(attempt{secret: secret})
	}
	p.setCookie(secretCookie, p.userURL(p.user.ID), url.Values{secret.Kind: {secret.Value}}.Encode(), time.Minute)
	return p.redirect(p.userURL(p.user.ID))
}

// takeSecret returns the secret that the browser has carried here, if there is one, and has the browser forget it.
func (p userPage) takeSecret() ui.Secret {
	cookie, err := p.R.Cookie(secretCookie)
	if err != nil {
		return ui.Secret{}
	}
	p.dropCookie(secretCookie, p.userURL(p.user.ID))
	carried, _ := url.ParseQuery(cookie.Value) // What does not parse is no secret of ours.
	if carried.Has("token") {
		return tokenSecret(p.lang, carried.Get("token"))
	}
	return passwordSecret(p.lang, carried.Get("password"))
}
