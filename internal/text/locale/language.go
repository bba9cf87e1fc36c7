// Package locale puts messages, numbers and dates into a reader's language.
// A language is one file of phrases, each under its English wording.
package locale

import (
	"context"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"

	"github.com/rundesk/rundesk/internal/text/message"
)

// Language writes for the readers of one language. What it has no phrase for stays in English.
type Language struct {
	Tag language.Tag
	// Name is what the language calls itself.
	Name string
	// labels are an application's. They are apart from phrases, since its "Cancel" is not that of a form.
	phrases, labels phrasebook
	numbers         numbers
}

// phrasebook has translations under their English.
type phrasebook map[string]forms

// forms holds a phrase's wording for each plural form. Every phrase has plural.Other.
type forms map[plural.Form]string

// English is the language that phrases are written in.
var English = newLanguage(language.English, "English")

func newLanguage(tag language.Tag, name string) *Language {
	return &Language{Tag: tag, Name: name, phrases: phrasebook{}, labels: phrasebook{}, numbers: numbersOf(tag)}
}

// Text puts a message into words.
func (l *Language) Text(t message.Text) string { return t.Render(l) }

// Say translates a whole phrase, and fills in its arguments. An argument may be a [message.Text].
func (l *Language) Say(format string, args ...any) string {
	return l.Text(message.New(format, args...))
}

// Plural is like Say, with the wording that agrees with n. See [message.Plural].
func (l *Language) Plural(n int64, one, many string, args ...any) string {
	return l.Text(message.Plural(n, one, many, args...))
}

// Label translates words that an application has declared, such as the name of a column.
func (l *Language) Label(label string) string {
	if len(l.phrases)+len(l.labels) == 0 {
		return label
	}
	return l.Text(message.Label(label))
}

// Count writes n with the noun that agrees: 1 order, 1,204 orders.
func (l *Language) Count(n int64, one, many string) string {
	return l.Text(message.Count(n, one, many))
}

// Translation returns the language's format for a message, if it has one.
func (l *Language) Translation(t message.Text) (string, bool) {
	books := [...]phrasebook{l.phrases, l.labels}
	if t.Label {
		books[0], books[1] = books[1], books[0]
	}
	for _, book := range books {
		if format, found := l.lookUp(book, t); found {
			return format, true
		}
	}
	if format, found := l.composed(t.ID); found {
		return format, true
	}
	return l.labelWithTargets(t)
}

func (l *Language) lookUp(book phrasebook, t message.Text) (string, bool) {
	if t.Action && book[t.ID+bareSuffix] != nil {
		t.ID += bareSuffix
	}
	if t.Counted == nil {
		format, found := book[t.ID][plural.Other]
		return format, found
	}
	// The plural rules take no sign, and look at no more than seven digits.
	n := max(t.Counted.N, -t.Counted.N)
	if n >= 10_000_000 {
		n = 1_000_000 + n%1_000_000
	}
	form := plural.Cardinal.MatchPlural(l.Tag, int(n), 0, 0, 0, 0)
	many := book[t.Counted.Many]
	if format, found := many[form]; found {
		return format, true
	}
	// A file may give a noun's singular and plural as two phrases.
	if format, found := book[t.ID][plural.Other]; found && form == plural.One {
		return format, true
	}
	format, found := many[plural.Other]
	return format, found
}

// PluralForms has a number of each of the language's plural forms, by the form's name.
func (l *Language) PluralForms() map[string]int64 {
	// In some languages only fractions are "other", but every phrase has that form.
	samples := map[string]int64{otherForm: 2}
	for _, n := range []int{1_000_000, 100, 21, 11, 7, 6, 5, 4, 3, 0, 2, 1} {
		form := plural.Cardinal.MatchPlural(l.Tag, n, 0, 0, 0, 0)
		for name := range pluralForms {
			if pluralForms[name] == form {
				samples[name] = int64(n)
			}
		}
	}
	return samples
}

var nameInLayout = regexp.MustCompile(`January|Jan|Monday|Mon`)

// Time writes t by an English layout of package time. The layout is a phrase, as are the names of months and days.
func (l *Language) Time(t time.Time, layout string) string {
	if len(l.phrases) == 0 {
		return t.Format(layout)
	}
	layout = l.Label(layout)
	var written strings.Builder
	from := 0
	for _, at := range nameInLayout.FindAllStringIndex(layout, -1) {
		written.WriteString(t.Format(layout[from:at[0]]))
		written.WriteString(l.Label(t.Format(layout[at[0]:at[1]])))
		from = at[1]
	}
	return written.String() + t.Format(layout[from:])
}

type contextKey struct{}

// With returns the context in which to write for a reader of l.
func With(ctx context.Context, l *Language) context.Context {
	return context.WithValue(ctx, contextKey{}, l)
}

// From returns the language of a context, or English.
func From(ctx context.Context) *Language {
	if l, found := ctx.Value(contextKey{}).(*Language); found {
		return l
	}
	return English
}
