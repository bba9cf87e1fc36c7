package web

import (
	"errors"
	"net/url"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// userStep is one of the forms on a user's page. change returns what to tell the admin, with any secret.
type userStep struct {
	name, panel string
	change      func(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error)
}

const removeStep = "remove"

var userSteps = []userStep{
	{"grant", "roles", grantRole},
	{"revoke", "roles", revokeRole},
	{"profile", "profile", saveProfile},
	{"token", "tokens", makeToken},
	{"revoke-token", "tokens", revokeToken},
	{"password", "password", resetPassword},
	{removeStep, removeStep, removeUser},
}

func (step userStep) serve(p userPage) error {
	typed, err := p.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	told, err := step.changeOnce(p, typed)
	if errors.Is(err, service.ErrFormUsed) {
		p.flash("info", p.lang.Say("This had already been done, so nothing was made a second time. A password or a token is shown only once: if you missed it, make another."))
		return p.redirect(p.userURL(p.user.ID))
	}
	if belongsInForm(err) && !errors.Is(err, service.ErrOwnAccount) {
		return p.show(attempt{panel: step.panel, typed: typed, problem: err})
	}
	if err != nil {
		return err
	}
	p.Log.Info("an admin changed an account", "admin", p.actor.Email, "user", p.user.Email, "change", step.name)
	if told.Value != "" {
		return p.showSecret(told)
	}
	p.flash("good", told.Text)
	if step.name == removeStep {
		return p.redirect(p.usersURL())
	}
	return p.redirect(p.userURL(p.user.ID))
}

// changeOnce makes the change, unless the form has an id that has been used.
func (step userStep) changeOnce(p userPage, typed url.Values) (told ui.Secret, err error) {
	err = p.accounts.Once(typed.Get(formIDName), func(tx service.Accounts) error {
		user, err := tx.WithEmail(p.user.Email)
		if err != nil {
			return err
		}
		told, err = step.change(p.lang, user, typed)
		return err
	})
	return told, err
}

func grantRole(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error) {
	return ui.Secret{Text: lang.Say("The role is given.")}, user.Grant(strings.TrimSpace(typed.Get("tenant")), strings.TrimSpace(typed.Get("role")))
}

func revokeRole(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error) {
	return ui.Secret{Text: lang.Say("The role is revoked.")}, user.Revoke(typed.Get("tenant"), "", typed.Has(endTokensName))
}

func saveProfile(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error) {
	if err := user.SetAdmin(typed.Get("admin") != "", typed.Has(endTokensName)); err != nil {
		return ui.Secret{}, err
	}
	return ui.Secret{Text: lang.Say("The profile is saved.")}, user.Rename(strings.TrimSpace(typed.Get("name")))
}

func makeToken(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error) {
	limits, err := readTokenLimits(typed)
	if err != nil {
		return ui.Secret{}, err
	}
	token, err := user.MakeToken(strings.TrimSpace(typed.Get("within")), strings.TrimSpace(typed.Get("purpose")), limits)
	return tokenSecret(lang, token), err
}

func revokeToken(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error) {
	return ui.Secret{Text: lang.Say("The token is revoked.")}, user.RevokeToken(typed.Get("token"))
}

func resetPassword(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error) {
	password := service.NewPassword()
	return passwordSecret(lang, password), user.SetPassword(password, typed.Has(endTokensName))
}

func removeUser(lang *locale.Language, user *service.Account, typed url.Values) (ui.Secret, error) {
	// The box is not asked for where the service would refuse anyway.
	if typed.Get("sure") == "" && !user.IsMine() {
		return ui.Secret{}, fault.New(fault.Invalid, "Tick the box to remove the account.")
	}
	return ui.Secret{Text: lang.Say("%s is removed.", user.Name)}, user.Remove()
}
