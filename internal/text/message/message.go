// Package message holds what staff are told as an id with arguments, so that
// its language can be chosen when it is shown. The id is the English format.
package message

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rundesk/rundesk/internal/text/words"
)

// Text is a message that has not been put into words yet. The zero Text is no message.
// Its JSON form is stored in the database.
type Text struct {
	ID   string `json:"id"`
	Args []Arg  `json:"args,omitempty"`
	// Counted is set if the wording agrees with a number.
	Counted *Counted `json:"counted,omitempty"`
	// Label is set for words that an application may have declared, and so translated in its own way.
	Label bool `json:"label,omitempty"`
	// Action is set for an action's label without its targets. It tells the verb "Refund" from the noun.
	Action bool `json:"action,omitempty"`
}

// Counted is what a language needs in order to choose among its own plural forms.
type Counted struct {
	N int64 `json:"n"`
	// Many is the English format for any number but 1, under which the forms are found.
	Many string `json:"many"`
}

// New returns a message with a format of package fmt as its id. An argument may be another
// Text. If the arguments cannot be stored so that they print the same, the result is a [Literal].
func New(format string, args ...any) Text {
	text := Text{ID: format}
	if onlyNests(format, args) {
		for _, value := range args {
			text.Args = append(text.Args, argOf(value))
		}
		return text
	}
	printed := fmt.Sprintf(format, args...)
	for _, value := range args {
		arg := argOf(value)
		// A format such as %.4s shows a part on purpose. The rest must not be stored.
		if arg.String != nil && !shows(printed, *arg.String) {
			return Literal(printed)
		}
		text.Args = append(text.Args, arg)
	}
	if text.String() != printed {
		return Literal(printed)
	}
	return text
}

// onlyNests reports whether a format has just a %s for each argument, and those are all messages. It then prints the
// same once stored, which spares most of a page's messages the trial.
func onlyNests(format string, args []any) bool {
	isOther := func(value any) bool {
		_, isText := value.(Text)
		return !isText
	}
	return strings.Count(format, "%") == len(args) && strings.Count(format, "%s") == len(args) && !slices.ContainsFunc(args, isOther)
}

// Plural is like [New], with the format that agrees with n. n is no argument unless it is given again:
//
//	Plural(n, "%s was left alone.", "%s were left alone.", Number(n))
func Plural[N int | int64](n N, one, many string, args ...any) Text {
	format := words.Agree(n, one, many)
	text := New(format, args...)
	if text.ID == format {
		text.Counted = &Counted{N: int64(n), Many: many}
	}
	return text
}

// shows reports whether the whole of value appears in printed, quoted or not.
func shows(printed, value string) bool {
	return strings.Contains(printed, value) || strings.Contains(printed, strconv.Quote(value))
}

// Literal returns text that is never translated, such as what a person typed.
func Literal(text string) Text {
	if text == "" {
		return Text{}
	}
	return Text{ID: "%s", Args: []Arg{{String: &text}}}
}

// Label returns a message with no arguments, such as the name that an application gives to an action.
func Label(label string) Text {
	return Text{ID: strings.ReplaceAll(label, "%", "%%"), Label: label != ""}
}

// Join puts a separator between messages, and leaves out the empty ones.
func Join(separator string, parts ...Text) Text {
	parts = slices.DeleteFunc(slices.Clone(parts), Text.IsZero)
	if len(parts) == 1 {
		return parts[0]
	}
	var joined Text
	for i := range parts {
		if i > 0 {
			joined.ID += Label(separator).ID
		}
		joined.ID += "%s"
		joined.Args = append(joined.Args, Arg{Text: &parts[i]})
	}
	return joined
}

// Or lists alternatives: a or b or c.
func Or(parts ...Text) Text {
	parts = slices.DeleteFunc(slices.Clone(parts), Text.IsZero)
	if len(parts) < 2 {
		return Join("", parts...)
	}
	// In halves, so that a long list is not nested deeply.
	half := len(parts) / 2
	return New("%s or %s", Or(parts[:half]...), Or(parts[half:]...))
}

// IsZero reports whether there is no message.
func (t Text) IsZero() bool { return t.ID == "" }

// IsLiteral reports whether the message is what [Literal] makes, and so has nothing to translate.
func (t Text) IsLiteral() bool {
	return t.IsZero() || t.ID == "%s" && len(t.Args) == 1 && t.Args[0].String != nil && !t.Args[0].Decimal && t.Args[0].Span == nil
}

// String returns the message in English.
func (t Text) String() string { return t.Render(english{}) }

// Rewrite passes a message through an edit such as redaction. No argument keeps what was taken out: unless
// editing the arguments alone gives the same words, the result is a [Literal], which cannot be translated.
func (t Text) Rewrite(edit func(string) string) Text {
	if !t.changedBy(edit) {
		return t
	}
	whole := edit(t.String())
	if edited := t.withEditedArgs(edit); edited.String() == whole && !edited.changedBy(edit) {
		return edited
	}
	return Literal(whole)
}

func (t Text) withEditedArgs(edit func(string) string) Text {
	t.Args = slices.Clone(t.Args)
	for i, arg := range t.Args {
		switch {
		case arg.String != nil:
			// A span would still show what was taken out.
			if edited := edit(*arg.String); edited != *arg.String {
				t.Args[i] = Arg{String: &edited}
			}
		case arg.Text != nil:
			t.Args[i].Text = new(arg.Text.withEditedArgs(edit))
		}
	}
	return t
}

// changedBy reports whether edit would change the message, its id or any of its arguments.
func (t Text) changedBy(edit func(string) string) bool {
	changes := func(text string) bool { return edit(text) != text }
	return changes(t.String()) || changes(t.ID) || slices.ContainsFunc(t.Args, func(arg Arg) bool {
		return arg.String != nil && changes(*arg.String) || arg.Text != nil && arg.Text.changedBy(edit)
	})
}

// Strings returns each of some messages in English, under the same keys.
func Strings(texts map[string]Text) map[string]string {
	if texts == nil {
		return nil
	}
	printed := make(map[string]string, len(texts))
	for name, text := range texts {
		printed[name] = text.String()
	}
	return printed
}
