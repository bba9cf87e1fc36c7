package web

import (
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/message"
)

// This file is for words that are written down before their reader is known.

// badge is a state in words, with its colour.
type badge struct {
	text message.Text
	tone string
}

func (p place) badge(b badge) ui.Cell { return ui.Cell{Text: p.lang.Text(b.text), Tone: b.tone} }

// namedValue is a choice of a menu.
type namedValue struct {
	value string
	name  message.Text
}

func (p place) menuOf(values []namedValue) []forms.Choice {
	choices := make([]forms.Choice, len(values))
	for i, named := range values {
		choices[i] = forms.Choice{Value: named.value, Label: p.lang.Text(named.name)}
	}
	return choices
}

// nameOf returns the name of one of some values, or "" if it is not among them.
func (p place) nameOf(values []namedValue, value string) string {
	for _, named := range values {
		if named.value == value {
			return p.lang.Text(named.name)
		}
	}
	return ""
}

// capital translates a noun for the start of a line.
func (p place) capital(noun string) string {
	return p.lang.Text(message.Capitalize(message.Label(noun)))
}

// person writes the stored name of whoever did something.
func (p place) person(name string) string { return p.lang.Text(service.NameText(name)) }
