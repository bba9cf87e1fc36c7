package web

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/frontend/ui"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/text/locale"
	"github.com/rundesk/rundesk/internal/text/message"
)

// 1.234 is a thousand times as much in German as in English. So a form or a list's address names the language that it was
// typed in, and is read in that, whoever reads it and whatever they have chosen since. One that names none is in English.

const typedInField = matching.TypedIn

// notation is how the reader writes numbers and dates.
func (p place) notation() forms.Notation { return forms.NotationOf(p.lang) }

// typedIn returns the hidden input by which a form names its language, unless that is written as English is.
func (p place) typedIn() []ui.Hidden {
	if p.notation() == (forms.Notation{}) {
		return nil
	}
	return []ui.Hidden{{Name: typedInField, Value: p.lang.Tag.String()}}
}

// notationOf returns the notation that a form or an address names.
func (c *request) notationOf(values url.Values) (forms.Notation, error) {
	lang, known := c.Service.Catalog.Languages.Find(values.Get(typedInField))
	if !known {
		return forms.Notation{}, matching.ErrTypedIn
	}
	return forms.NotationOf(lang), nil
}

const (
	tokenParam = "form"
	// newTokenParam takes its place where a form is posted that the release before would misread during a deploy, such as
	// one with decimal commas. That release refuses a form in which it finds no token.
	newTokenParam = "new_form"
)

// formToken returns the token in the address of an action's form.
func (c *request) formToken() string {
	return cmp.Or(c.query.Get(tokenParam), c.query.Get(newTokenParam))
}

// postURL is where the form is sent. It also shows the form again.
func (a *actionRequest) postURL() string {
	if a.notation().HasDecimalComma() && slices.ContainsFunc(a.form.Action.Form.Whole().Fields, (*forms.Field).HasDecimalMark) {
		return a.addressWith(newTokenParam)
	}
	return a.formURL()
}

// misreading is an input that means nothing in its form's notation.
type misreading struct {
	written []string
	problem message.Text
}

// unreadable takes the place of such an input, so that dispatch refuses it along with any others.
const unreadable = "?"

var (
	startAtInput  = forms.Single(service.StartAtField, forms.Time)
	tryFirstInput = forms.Single(service.TryFirstField, forms.Integer)
)

// readNotation rewrites a form's numbers and dates as the service takes them.
func (a *actionRequest) readNotation(values forms.Values) error {
	typedIn, err := a.notationOf(url.Values(values))
	// Even English is checked if it will be shown again in another notation.
	if err != nil || typedIn == (forms.Notation{}) && typedIn == a.notation() {
		return err
	}
	a.misread = map[string]misreading{}
	for _, field := range slices.Concat(a.form.Action.Form.Whole().Fields, []*forms.Field{startAtInput, tryFirstInput}) {
		written := values[field.Name]
		if len(written) == 0 {
			continue
		}
		typed, problem := typedIn.Read(field, written)
		if !problem.IsZero() {
			if typedIn != a.notation() {
				problem = message.New("could not be read, and your language has changed since: type it again")
			}
			a.misread[field.Name], typed = misreading{written, problem}, []string{unreadable}
		}
		values[field.Name] = typed
	}
	return nil
}

// written returns an input's values as the reader would write them, and what is wrong with them.
func (f *formPage) written(field *forms.Field) (values []string, problem message.Text) {
	if misread, is := f.misread[field.Name]; is {
		return misread.written, misread.problem
	}
	values = slices.Clone(f.values[field.Name])
	// The browser's control for one date shows it in the browser's own way.
	if field.Kind != forms.Date || field.List {
		notation := f.notation()
		for i, typed := range values {
			values[i] = notation.Write(field, typed)
		}
	}
	return values, f.problems[field.Name]
}

// keepTypedIn adds to a list's search and filters the language that they were typed in, if that matters to any of them.
func keepTypedIn(view *catalog.View, match, query url.Values) {
	typed := match.Get("q")
	for _, filter := range view.Filters() {
		typed += match.Get(filter.Name+catalog.FromSuffix) + match.Get(filter.Name+catalog.ToSuffix)
	}
	if tag := query.Get(typedInField); tag != "" && matching.HasMarks(typed) {
		match.Set(typedInField, tag)
	}
}

// inReadersNotation rewrites the ends of a range of numbers, which may come from a colleague's address.
func (l list) inReadersNotation(ends *ui.Range) {
	typedIn, _ := locale.ForNumbers(l.match.Get(typedInField)) // The list says so if it is no language.
	reader := forms.NotationOf(l.lang)
	// A browser's control for numbers takes a point for a decimal mark, whatever the page's language.
	ends.AsText = reader.HasDecimalComma()
	for _, end := range []*ui.Hidden{&ends.From, &ends.To} {
		bound := forms.Single(end.Name, forms.Decimal)
		if typed, problem := forms.NotationOf(typedIn).Read(bound, []string{end.Value}); problem.IsZero() {
			end.Value = reader.Write(bound, strings.Join(typed, ""))
		}
	}
}
