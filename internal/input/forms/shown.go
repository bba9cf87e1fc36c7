package forms

import (
	"slices"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Shown is a filled-in field as the run's page shows it. It is stored as JSON. A secret has no Text.
type Shown struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	// Text has each value in English. A page reads Values, which can be translated.
	Text []string `json:"text,omitempty"`
	// Messages has a message for each of Text. It is left out where they are all
	// literal, and a release that does not know it stores none.
	Messages []message.Text `json:"messages,omitempty"`
	Secret   bool           `json:"secret,omitempty"`
	Files    []FileInfo     `json:"files,omitempty"`
	// Restricted is set if some people may not see the input. It is then hidden from all once its action is gone.
	Restricted bool `json:"restricted,omitempty"`
	// Default is set for a restricted input that was left at the default in its tag, which anyone may leave it at.
	Default bool `json:"default,omitempty"`
}

// Values returns a message for each of the field's values.
func (s Shown) Values() []message.Text {
	if len(s.Messages) > 0 {
		return s.Messages
	}
	values := make([]message.Text, len(s.Text))
	for i, text := range s.Text {
		values[i] = message.Literal(text)
	}
	return values
}

// show makes the Shown of a field that has those values.
func (f *Field) show(values ...message.Text) Shown {
	shown := Shown{Name: f.Name, Label: f.FullLabel(), Secret: f.Secret, Restricted: f.Restricted}
	for _, value := range values {
		shown.Text = append(shown.Text, value.String())
	}
	if slices.ContainsFunc(values, func(value message.Text) bool { return !value.IsLiteral() }) {
		shown.Messages = values
	}
	return shown
}
