package web

import (
	"net/url"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
)

// languagePanels offers the languages, each by its own name, if there is more than one.
func languagePanels(c *request) []ui.Panel {
	languages := c.Service.Catalog.Languages.All
	if len(languages) == 1 {
		return nil
	}
	choices := []forms.Choice{{Label: c.lang.Say("As in your browser")}}
	for _, language := range languages {
		choices = append(choices, forms.Choice{Value: language.Tag.String(), Label: language.Name})
	}
	title := c.lang.Say("Language")
	return []ui.Panel{{
		ID: "language", Title: title, Text: c.lang.Say("You read in %s, and type numbers as in %s.", c.lang.Name, c.lang.Grouped("1234.5")),
		Fields: []ui.Field{{Control: ui.Menu, Name: "language", Label: title, Plain: true, Options: options(choices, []string{c.actor.Language})}},
		Submit: ui.Link{Label: c.lang.Say("Save language"), URL: c.accountURL() + "/language"},
	}}
}

func chooseOwnLanguage(c *request, account *service.OwnAccount, typed url.Values) (string, error) {
	if err := account.ChooseLanguage(typed.Get("language"), c.R.Header.Get("Accept-Language")); err != nil {
		return "", err
	}
	c.chooseLanguage(typed.Get("language"))
	// Their labels are in the language before.
	c.sessions.Remove(c.ctx, waysBackKey)
	return c.lang.Say("Your language is saved."), nil
}
