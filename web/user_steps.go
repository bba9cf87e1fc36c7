package web

import (
	"errors"
	"net/url"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// userStep is one of the forms on a user's page. change returns what to tell the admin, with any secret.
type userStep struct {
	name, panel string
	change      func(p userPage, typed url.Values) (ui.Secret, error)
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
	told, err := step.change(p, typed)
	if belongsInForm(err) && !errors.Is(err, service.ErrOwnAccount) {
		return p.show(attempt{panel: step.panel, typed: typed, problem: err})
	}
	if err != nil {
		return err
	}
	p.Log.Info("an admin changed an account", "admin", p.actor.Email, "user", p.user.Email, "change", step.name)
	if told.Value != "" {
		return p.show(attempt{secret: told})
	}
	p.flash("good", told.Text)
	if step.name == removeStep {
		return p.redirect(p.usersURL())
	}
	return p.redirect(p.userURL(p.user.ID))
}

func grantRole(p userPage, typed url.Values) (ui.Secret, error) {
	return ui.Secret{Text: "The role is given."}, p.user.Grant(strings.TrimSpace(typed.Get("tenant")), strings.TrimSpace(typed.Get("role")))
}

func revokeRole(p userPage, typed url.Values) (ui.Secret, error) {
	return ui.Secret{Text: "The role is revoked."}, p.user.Revoke(typed.Get("tenant"), "", typed.Has(endTokensName))
}

func saveProfile(p userPage, typed url.Values) (ui.Secret, error) {
	return ui.Secret{Text: "The profile is saved."}, p.accounts.Atomically(func(tx service.Accounts) error {
		user, err := tx.WithEmail(p.user.Email)
		if err != nil {
			return err
		}
		if err := user.SetAdmin(typed.Get("admin") != "", typed.Has(endTokensName)); err != nil {
			return err
		}
		return user.Rename(strings.TrimSpace(typed.Get("name")))
	})
}

func makeToken(p userPage, typed url.Values) (ui.Secret, error) {
	token, err := p.user.MakeToken(strings.TrimSpace(typed.Get("within")), strings.TrimSpace(typed.Get("purpose")))
	return ui.Secret{Text: "Copy the token. It is shown only now.", Value: token}, err
}

func revokeToken(p userPage, typed url.Values) (ui.Secret, error) {
	return ui.Secret{Text: "The token is revoked."}, p.user.RevokeToken(typed.Get("token"))
}

func resetPassword(p userPage, typed url.Values) (ui.Secret, error) {
	password := service.NewPassword()
	return passwordSecret(password), p.user.SetPassword(password, typed.Has(endTokensName))
}

func removeUser(p userPage, typed url.Values) (ui.Secret, error) {
	// The box is not asked for where the service would refuse anyway.
	if typed.Get("sure") == "" && !p.user.IsMine() {
		return ui.Secret{}, fault.New(fault.Invalid, "Tick the box to remove the account.")
	}
	return ui.Secret{Text: p.user.Name + " is removed."}, p.user.Remove()
}
