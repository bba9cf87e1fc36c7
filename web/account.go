package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// This file is where people change their own password and time zone.

func showAccount(c *request) error { return renderAccount(c, attempt{}) }

func renderAccount(c *request, tried attempt) error {
	account, err := c.caller.OwnAccount()
	if err != nil {
		return err
	}
	zone := ui.Field{
		Name: "zone", Label: c.lang.Say("Time zone"), Type: "text", Value: account.ChosenZone,
		Help: c.lang.Say("Such as Europe/Lisbon. Left empty, it follows your browser."),
	}
	page := ui.Settings{Panels: []ui.Panel{
		{
			ID: "time-zone", Title: c.lang.Say("Time zone"), Text: c.lang.Say("You read and type times in %s.", c.actor.Zone),
			Fields: []ui.Field{zone}, Hidden: []ui.Hidden{{Name: "time_zone"}},
			Submit: ui.Link{Label: c.lang.Say("Save time zone"), URL: c.accountURL() + "/zone"},
		},
		{
			ID: "password", Title: c.lang.Say("Password"), Text: c.lang.Say("You sign in as %s. A new password signs you out everywhere else.", account.Email),
			Fields: []ui.Field{
				{Name: "current", Label: c.lang.Say("Current password"), Type: "password", Required: true, Autocomplete: "current-password"},
				{Name: "new", Label: c.lang.Say("New password"), Type: "password", Required: true, Help: c.lang.Say("At least 8 characters.")},
				{Name: "again", Label: c.lang.Say("New password again"), Type: "password", Required: true},
				endTokensField(c.lang.Say("Revoke your API tokens too")),
			},
			Submit: ui.Link{Label: c.lang.Say("Change password"), URL: c.accountURL() + "/password"},
		},
	}}
	mail, err := mailPanels(c)
	if err != nil {
		return err
	}
	page.Panels = slices.Concat(languagePanels(c), mail, page.Panels)
	if page.Frame, err = frameOf(c, c.lang.Say("Your account"), ""); err != nil {
		return err
	}
	return showPanels(c, page, tried)
}

// changingAccount serves a panel's form. change returns what to tell the user.
func changingAccount(panel string, change func(*request, *service.OwnAccount, url.Values) (string, error)) handler {
	return func(c *request) error {
		typed, err := c.readForm(maxSmallForm)
		if err != nil {
			return err
		}
		account, err := c.caller.OwnAccount()
		if err != nil {
			return err
		}
		done, err := change(c, account, typed)
		if belongsInForm(err) {
			return renderAccount(c, attempt{panel: panel, typed: typed, problem: err})
		}
		if err != nil {
			return err
		}
		c.flash("good", done)
		return c.redirect(c.accountURL())
	}
}

func chooseOwnZone(c *request, account *service.OwnAccount, typed url.Values) (string, error) {
	return c.lang.Say("Your time zone is saved."), account.ChooseZone(strings.TrimSpace(typed.Get("zone")), typed.Get("time_zone"))
}

func changeOwnPassword(c *request, account *service.OwnAccount, typed url.Values) (string, error) {
	if typed.Get("new") != typed.Get("again") {
		return "", fault.New(fault.Invalid, "The new password was not typed the same way twice.")
	}
	login, err := account.ChangePassword(typed.Get("current"), typed.Get("new"), c.Proxies.Network(c.R), typed.Has(endTokensName))
	if err != nil {
		return "", err
	}
	return c.lang.Say("Your password is changed."), c.beginSession(login)
}
