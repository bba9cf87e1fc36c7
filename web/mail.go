package web

import (
	"github.com/rundesk/rundesk/internal/frontend/ui"
)

// This file is the switch for the mail of one's notices.

// mailPanels is the switch, or nothing if the application sends no mail.
func mailPanels(c *request) ([]ui.Panel, error) {
	if !c.Service.HasMail() {
		return nil, nil
	}
	wants, err := c.caller.WantsMail()
	panel := ui.Panel{
		ID: "mail", Title: c.lang.Say("Mail"), Text: c.lang.Say("You are sent no mail. Your notices are still shown here."),
		Hidden: []ui.Hidden{{Name: "mail", Value: "on"}}, Submit: ui.Link{Label: c.lang.Say("Turn mail on"), URL: c.accountURL() + "/mail"},
	}
	if wants {
		panel.Text = c.lang.Say("A notice that you have not read here is mailed to %s.", c.actor.Email)
		panel.Hidden[0].Value, panel.Submit.Label = "off", c.lang.Say("Turn mail off")
	}
	if c.actor.Email == "" {
		panel.Text = c.lang.Say("Your account has no email address, so you are sent no mail.")
	}
	return []ui.Panel{panel}, err
}

func switchMail(c *request) error {
	form, err := c.readForm(maxSmallForm)
	if err != nil {
		return err
	}
	wants, done := form.Get("mail") != "off", c.lang.Say("Mail is turned on.")
	if !wants {
		done = c.lang.Say("Mail is turned off.")
	}
	if err := c.caller.SetWantsMail(wants); err != nil {
		return err
	}
	c.flash("good", done)
	return c.redirect(c.accountURL())
}

// showHostAccount is the account page under an application's own identity, which keeps all else about its users.
func showHostAccount(c *request) (err error) {
	var page ui.Settings
	if page.Panels, err = mailPanels(c); err != nil {
		return err
	}
	if page.Frame, err = frameOf(c, c.lang.Say("Your account"), ""); err != nil {
		return err
	}
	return showPanels(c, page, attempt{})
}
