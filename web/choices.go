package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/views"
)

// choiceField makes a menu of an input's choices, or checkboxes for a list.
func (f *formPage) choiceField(field *forms.Field, shown ui.Field, typed []string) (ui.Field, error) {
	choices, others := field.Choices, &forms.Others{}
	if field.Dynamic {
		var err error
		if choices, others, err = f.form.Choices(field, f.values); err != nil {
			return shown, err
		}
	}
	choices = slices.Clone(choices)
	if field.TranslatesChoices() {
		choices = translated(f.lang, choices)
	}
	for _, value := range f.Stored[field.Name] {
		if !others.Changed && !slices.ContainsFunc(choices, func(c forms.Choice) bool { return c.Value == value }) {
			choices = append(choices, forms.Choice{Value: value, Label: f.lang.Say("%s (no longer offered)", value)})
		}
	}
	shown.Control = ui.Checkboxes
	if !field.List {
		shown.Control, choices = ui.Menu, append([]forms.Choice{{Label: f.lang.Say("Choose…")}}, choices...)
	}
	shown.Options = options(choices, typed)
	return asDependent(f.lang, shown, others, typed), nil
}

// asDependent says which inputs a control's choices depend on, if any, and whether what was chosen is no longer among them.
func asDependent(lang *locale.Language, shown ui.Field, others *forms.Others, chosen []string) ui.Field {
	if len(others.Inputs) == 0 {
		return shown
	}
	var labels []message.Text
	for _, input := range others.Inputs {
		shown.DependsOn = append(shown.DependsOn, input.Name)
		labels = append(labels, message.Label(input.Label))
	}
	note := message.New("The choices depend on %s.", message.Join(", ", labels...))
	isGone := func(value string) bool {
		return !slices.ContainsFunc(shown.Options, func(option ui.Option) bool { return option.Value == value })
	}
	if shown.Problem == "" && slices.ContainsFunc(chosen, isGone) {
		note = message.New("What was chosen does not go with what is now entered for %s. Choose again.", message.Join(", ", labels...))
	}
	shown.Help = strings.TrimSpace(shown.Help + " " + lang.Text(note))
	return shown
}

// refreshChoices answers the script with the menus and pickers that may depend on other inputs, for the form as it is filled in.
func (a *actionRequest) refreshChoices(values forms.Values) error {
	page, err := a.openForm()
	if err != nil {
		return err
	}
	page.values = values
	var fields []ui.Field
	for _, field := range a.form.Action.Form.Fields {
		if !field.Dynamic && !field.Scoped {
			continue
		}
		shown, err := page.field(field)
		if err != nil {
			return err
		}
		fields = append(fields, shown)
	}
	return a.render(http.StatusOK, views.FieldsFragment(fields))
}
