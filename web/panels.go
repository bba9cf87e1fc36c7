package web

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/accounts"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/views"
)

// attempt is what became of a panel's form. The zero attempt is a page that was only opened.
type attempt struct {
	panel   string
	typed   url.Values
	problem error
	secret  ui.Secret
}

// mendable reports whether an error belongs in the form that caused it.
func mendable(err error) bool {
	return fault.Merge(err) != nil || errors.Is(err, accounts.ErrThrottled)
}

// showPanels renders a page of panels. One that was refused comes back with its reason, and as it was filled in.
func (c *request) showPanels(page ui.Settings, tried attempt) error {
	status := http.StatusOK
	page.Secret = tried.secret
	for i, panel := range page.Panels {
		if panel.ID != tried.panel || tried.problem == nil {
			continue
		}
		refused, text := c.classify(tried.problem)
		status, page.Panels[i].Problem = refused.status, strings.TrimSuffix(words.Capitalize(text), ".")+"."
		for j, field := range panel.Fields {
			typed := storable.Clean(tried.typed.Get(field.Name), forms.DefaultTextLength)
			for k, option := range field.Options {
				field.Options[k].Selected = option.Value == typed
			}
			if field.Type != "password" {
				panel.Fields[j].Value = typed
			}
		}
	}
	return c.render(status, views.SettingsPage(page))
}

func textField(name, label, value, help string) ui.Field {
	return ui.Field{Name: name, Label: label, Value: value, Help: help, Type: "text", Required: true}
}
