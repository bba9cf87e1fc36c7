package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/views"
)

// attempt is what became of a panel's form. The zero attempt is a page that was only opened.
type attempt struct {
	panel   string
	typed   url.Values
	problem error
	secret  ui.Secret
}

// belongsInForm reports whether an error is one to show in the form that caused it, and not on a page of its own.
func belongsInForm(err error) bool {
	return fault.Merge(err) != nil || errors.Is(err, service.ErrThrottled)
}

// showPanels renders a page of panels. One that was refused comes back with its reason, and as it was filled in.
func showPanels(c *request, page ui.Settings, tried attempt) error {
	status := http.StatusOK
	page.Secret = tried.secret
	for i, panel := range page.Panels {
		if panel.ID != tried.panel || tried.problem == nil {
			continue
		}
		refusal := c.Refuse(tried.problem)
		status = refusal.Status
		// The command line shows the same messages, as clauses.
		page.Panels[i].Problem = c.lang.Text(message.Capitalize(message.Sentence(message.Text{}, refusal.Text)))
		for j, field := range panel.Fields {
			panel.Fields[j].Focus = j == 0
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

// endTokensName is the checkbox that has a change to an account revoke its tokens too.
const endTokensName = "end_tokens"

// endTokensField starts ticked.
func endTokensField(label string) ui.Field {
	return ui.Field{Name: endTokensName, Label: label, Control: ui.Checkbox, Value: "true"}
}
