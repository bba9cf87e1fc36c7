package web

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// field chooses the control for an input, and fills it in.
func (f *formPage) field(field *forms.Field) (ui.Field, error) {
	var typed []string
	written, problem := f.written(field)
	for _, value := range written {
		if !field.Secret && value != "" {
			typed = append(typed, storable.Clean(value, maxFormBytes))
		}
	}
	label := f.lang.Label(field.Label)
	shown := ui.Field{
		Name: field.Name, Label: label, Help: f.lang.Label(field.Help), Required: field.Required, Multiple: field.List,
		Problem: problemSentence(f.lang, label, problem), Value: strings.Join(typed, "\n"), Type: "text",
	}
	help := func(text string) { shown.Help = strings.TrimSpace(shown.Help + " " + text) }
	switch {
	case field.Kind == forms.File:
		help(f.lang.Say("At most %s.", message.Size(field.MaxSize)))
		return f.uploadField(field, shown, typed)
	case field.Kind == forms.Pick:
		return f.pickerField(field, shown, typed, url.Values(f.values).Get(findParam+"."+field.Name))
	case field.Kind == forms.Select:
		return f.choiceField(field, shown, typed)
	case field.List:
		shown.Control = ui.TextArea
		help(f.lang.Say("One on each line."))
	// A one-line box would drop the line breaks of a value that a record already has.
	case field.Kind == forms.LongText, field.Kind == forms.Text && strings.Contains(shown.Value, "\n"):
		shown.Control = ui.TextArea
	case field.Kind == forms.Boolean && field.Nullable:
		shown.Control = ui.Menu
		shown.Options = options([]forms.Choice{{}, {Value: "true", Label: f.lang.Say("Yes")}, {Value: "false", Label: f.lang.Say("No")}}, typed)
	case field.Kind == forms.Boolean:
		shown.Control = ui.Checkbox
		if shown.Value == "false" {
			shown.Value = ""
		}
	case field.Secret:
		shown.Type = "password"
	case field.Kind == forms.Integer, field.Kind == forms.Decimal:
		// Not type=number, which drops what it cannot read. Phone keypads have no minus.
		shown.Short = true
		if field.Min != "" && !strings.HasPrefix(field.Min, "-") {
			shown.InputMode = "decimal"
		}
	case field.Kind == forms.Date:
		shown.Type, shown.Short = "date", true
	case field.Kind == forms.Time:
		shown = f.asTime(shown)
	}
	return shown, nil
}

// asTime makes a field a control for a date and a time of day.
func (f *formPage) asTime(shown ui.Field) ui.Field {
	shown.Type, shown.Short = "datetime-local", true
	shown.Help = strings.TrimSpace(shown.Help + " " + f.lang.Say("In your time zone, %s.", f.form.Actor.Zone))
	// The browser's control can neither show nor take an offset, which a repeated hour needs, nor microseconds.
	_, minuteErr := time.Parse("2006-01-02T15:04", shown.Value)
	_, secondErr := time.Parse("2006-01-02T15:04:05", shown.Value)
	if shown.Value != "" && (minuteErr != nil && secondErr != nil || strings.Contains(shown.Value, ".") || forms.IsRepeatedTime(shown.Value, f.form.Actor.Zone)) {
		shown.Type = "text"
	}
	return shown
}

func (f *formPage) startAtField() ui.Field {
	label := f.lang.Say("Start at")
	written, problem := f.written(startAtInput)
	return f.asTime(ui.Field{
		Name: service.StartAtField, Label: label, Problem: problemSentence(f.lang, label, problem),
		Value: storable.Clean(strings.Join(written, " "), forms.DefaultTextLength),
		Help:  f.lang.Say("Permissions are checked again then."),
	})
}

func (f *formPage) tryFirstField() ui.Field {
	label := f.lang.Say("Pause after")
	written, problem := f.written(tryFirstInput)
	return ui.Field{
		Name: service.TryFirstField, Label: label, Problem: problemSentence(f.lang, label, problem),
		Value:   storable.Clean(strings.Join(written, " "), forms.DefaultTextLength),
		Control: ui.Input, Type: "text", InputMode: "numeric", Short: true,
		Help: f.lang.Say("This many are done for real. You can then look at them, and go on or cancel."),
	}
}

// translated returns choices that an application has declared, with their labels in a language.
func translated(lang *locale.Language, declared []forms.Choice) []forms.Choice {
	choices := make([]forms.Choice, len(declared))
	for i, choice := range declared {
		choices[i] = forms.Choice{Value: choice.Value, Label: lang.Label(choice.Label)}
	}
	return choices
}

// options turns choices into a menu's entries, with the chosen ones selected.
func options(choices []forms.Choice, chosen []string) []ui.Option {
	list := make([]ui.Option, len(choices))
	for i, choice := range choices {
		list[i] = ui.Option{Value: choice.Value, Label: choice.Label, Selected: slices.Contains(chosen, choice.Value)}
	}
	return list
}

func (f *formPage) uploadField(field *forms.Field, shown ui.Field, ids []string) (ui.Field, error) {
	shown.Control, shown.Accept = ui.Upload, strings.Join(field.Accept, ",")
	shown.MaxSize, shown.TooLarge = field.MaxSize, f.lang.Say("%s is larger than %s.", ui.Blank, message.Size(field.MaxSize))
	for _, id := range ids[:min(len(ids), 2*field.MaxItems)] {
		file, found, err := f.form.Uploaded(field, id)
		if err != nil {
			return shown, err
		}
		if found && field.CheckFile(file.Name, file.ContentType, file.Size).IsZero() {
			shown.Options = append(shown.Options,
				ui.Option{Value: id, Label: f.lang.Say("Keep %s (%s)", file.Name, message.Size(file.Size)), Selected: true})
		}
	}
	return shown, nil
}
