package web

import (
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// userStep is one of the forms on a user's page. change returns what to tell the admin, with any secret.
type userStep struct {
	name, panel string
	change      func(c *request, user accounts.User, typed url.Values) (ui.Secret, error)
}

const removeStep = "remove"

var userSteps = []userStep{
	{"grant", "roles", func(c *request, user accounts.User, typed url.Values) (ui.Secret, error) {
		return ui.Secret{Text: "The role is given."},
			c.accounts.Grant(c.ctx, user.Email, strings.TrimSpace(typed.Get("tenant")), strings.TrimSpace(typed.Get("role")))
	}},
	{"revoke", "roles", func(c *request, user accounts.User, typed url.Values) (ui.Secret, error) {
		return ui.Secret{Text: "The role is revoked."}, c.accounts.Revoke(c.ctx, user.Email, typed.Get("tenant"), "")
	}},
	{"profile", "profile", saveProfile},
	{"token", "tokens", makeToken},
	{"revoke-token", "tokens", revokeToken},
	{"password", "password", func(c *request, user accounts.User, _ url.Values) (ui.Secret, error) {
		if c.isSelf(user) {
			return ui.Secret{}, errOwnAccount
		}
		password := accounts.NewPassword()
		return passwordSecret(password), c.accounts.SetPassword(c.ctx, user.Email, password)
	}},
	{removeStep, removeStep, func(c *request, user accounts.User, typed url.Values) (ui.Secret, error) {
		switch {
		case c.isSelf(user):
			return ui.Secret{}, errOwnAccount
		case typed.Get("sure") == "":
			return ui.Secret{}, fault.New(fault.Invalid, "Tick the box to remove the account.")
		}
		return ui.Secret{Text: user.Name + " is removed."}, c.accounts.Remove(c.ctx, user)
	}},
}

// errOwnAccount keeps the last admin from locking everyone out.
var errOwnAccount = fault.New(fault.Forbidden, "Only another admin can do that to your account.")

func (step userStep) serve(c *request, user accounts.User) error {
	typed, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	told, err := step.change(c, user, typed)
	if mendable(err) && !errors.Is(err, errOwnAccount) {
		return c.renderUser(user, attempt{panel: step.panel, typed: typed, problem: err})
	}
	if err != nil {
		return err
	}
	c.Log.Info("an admin changed an account", "admin", c.actor.Email, "user", user.Email, "change", step.name)
	if told.Value != "" {
		return c.renderUser(user, attempt{secret: told})
	}
	if c.flash("good", told.Text); step.name == removeStep {
		return c.redirect(c.usersURL())
	}
	return c.redirect(c.userURL(user))
}

func saveProfile(c *request, user accounts.User, typed url.Values) (ui.Secret, error) {
	admin := typed.Get("admin") != ""
	if c.isSelf(user) && !admin {
		return ui.Secret{}, errOwnAccount
	}
	err := c.accounts.Rename(c.ctx, user.Email, strings.TrimSpace(typed.Get("name")))
	if err == nil {
		err = c.accounts.SetAdmin(c.ctx, user.Email, admin)
	}
	return ui.Secret{Text: "The profile is saved."}, err
}

func makeToken(c *request, user accounts.User, typed url.Values) (ui.Secret, error) {
	actor, err := c.accounts.ActorByEmail(c.ctx, user.Email, strings.TrimSpace(typed.Get("within")))
	if err == nil && c.Dispatcher.Access.Home(actor) == nil {
		err = fault.New(fault.Invalid, "%s can enter no portal there, so a token could do nothing. Give them a role, or choose their tenant.", user.Name)
	}
	if err != nil {
		return ui.Secret{}, err
	}
	token, err := c.accounts.CreateToken(c.ctx, actor, strings.TrimSpace(typed.Get("purpose")))
	return ui.Secret{Text: "Copy the token. It is shown only now.", Value: token}, err
}

func revokeToken(c *request, user accounts.User, typed url.Values) (ui.Secret, error) {
	tokens, err := c.accounts.Tokens(c.ctx, user.Email)
	if err != nil {
		return ui.Secret{}, err
	}
	id := typed.Get("token")
	if !slices.ContainsFunc(tokens, func(t accounts.TokenListing) bool { return strconv.FormatInt(t.ID, 10) == id }) {
		return ui.Secret{}, fault.New(fault.NotFound, "%s has no such token, or it is already revoked.", user.Name)
	}
	return ui.Secret{Text: "The token is revoked."}, c.accounts.RevokeToken(c.ctx, id)
}
