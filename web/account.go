package web

import (
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// This file is where people change their own password and time zone.

func (c *request) accountURL() string {
	if c.Identity != nil {
		return ""
	}
	return c.root + "/-/account"
}

func showAccount(c *request) error { return c.renderAccount(attempt{}) }

func (c *request) renderAccount(tried attempt) error {
	user, err := c.accounts.UserByID(c.ctx, c.actor.ID)
	if err != nil {
		return err
	}
	zone := ui.Field{Name: "zone", Label: "Time zone", Type: "text", Help: "Such as Europe/Lisbon. Left empty, it follows your browser when you sign in."}
	if user.ZoneChosen {
		zone.Value = user.TimeZone
	}
	page := ui.Settings{Panels: []ui.Panel{
		{
			ID: "time-zone", Title: "Time zone", Text: "You read and type times in " + c.actor.Zone.String() + ".",
			Fields: []ui.Field{zone}, Submit: ui.Link{Label: "Save time zone", URL: c.accountURL() + "/zone"},
		},
		{
			ID: "password", Title: "Password", Text: "You sign in as " + user.Email + ". A new password signs you out everywhere else.",
			Fields: []ui.Field{
				{Name: "current", Label: "Current password", Type: "password", Required: true, Autocomplete: "current-password"},
				{Name: "new", Label: "New password", Type: "password", Required: true, Help: "At least 8 characters."},
				{Name: "again", Label: "New password again", Type: "password", Required: true},
			},
			Submit: ui.Link{Label: "Change password", URL: c.accountURL() + "/password"},
		},
	}}
	if page.Frame, err = c.frame("Your account", ""); err != nil {
		return err
	}
	return c.showPanels(page, tried)
}

// changingAccount serves a panel's form. change returns what to tell the user.
func changingAccount(panel string, change func(*request, accounts.User, attempt) (string, error)) handler {
	return func(c *request) (err error) {
		tried := attempt{panel: panel}
		if tried.typed, err = c.readForm(maxSmallForm); err != nil {
			return err
		}
		user, err := c.accounts.UserByID(c.ctx, c.actor.ID)
		if err != nil {
			return err
		}
		done, err := change(c, user, tried)
		if tried.problem = err; mendable(err) {
			return c.renderAccount(tried)
		}
		if err != nil {
			return err
		}
		c.flash("good", done)
		return c.redirect(c.accountURL())
	}
}

func chooseOwnZone(c *request, user accounts.User, tried attempt) (string, error) {
	return "Your time zone is saved.", c.accounts.ChooseZone(c.ctx, user, strings.TrimSpace(tried.typed.Get("zone")))
}

func changeOwnPassword(c *request, user accounts.User, tried attempt) (string, error) {
	if tried.typed.Get("new") != tried.typed.Get("again") {
		return "", fault.New(fault.Invalid, "The new password was not typed the same way twice.")
	}
	// As a sign-in, so that someone at an open session cannot guess without limit.
	_, err := c.accounts.SignIn(c.ctx, user.Email, tried.typed.Get("current"), c.network(c.r))
	if fault.Is(err, fault.Invalid) {
		return "", fault.New(fault.Invalid, "The current password is not right.")
	}
	if err == nil {
		err = c.accounts.SetPassword(c.ctx, user.Email, tried.typed.Get("new"))
	}
	if err == nil {
		user, err = c.accounts.UserByID(c.ctx, c.actor.ID)
	}
	if err != nil {
		return "", err
	}
	return "Your password is changed.", c.beginSession(user)
}
