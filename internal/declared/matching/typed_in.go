package matching

import (
	"maps"
	"strings"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/locale"
)

// TypedIn is the parameter, among a Match's Filters, that has the tag of the language in which its numbers are written.
// It goes wherever they go, so an address, a saved view and a selection mean the same to every reader.
const TypedIn = "_typed_in"

// ErrTypedIn refuses numbers of which it is not known how they are written.
var ErrTypedIn = fault.New(fault.BadRequest, "%s must be the tag of a language, such as de.", TypedIn)

// HasMarks reports whether a text could mean another number in another language.
func HasMarks(text string) bool { return strings.ContainsAny(notation.Normalize(text), ".,") }

// cutTypedIn takes TypedIn out of a match's filters. Alone it is left, to be refused as any unknown filter is.
func cutTypedIn(match Match) (filters map[string][]string, typedIn forms.Notation, err error) {
	given := match.Filters
	tags, named := given[TypedIn]
	if !named || len(given) == 1 && match.Words == "" {
		return given, typedIn, nil
	}
	lang, known := locale.ForNumbers(strings.Join(tags, " "))
	if !known {
		return nil, typedIn, ErrTypedIn
	}
	filters = maps.Clone(given)
	delete(filters, TypedIn)
	return filters, forms.NotationOf(lang), nil
}

// asNumbers returns a search's words as a column of numbers would hold them. One that is no number stays as it is.
func asNumbers(words []string, typedIn forms.Notation) []string {
	numbers := make([]string, len(words))
	for i, word := range words {
		numbers[i] = word
		if read, problem := typedIn.Read(forms.Single("", forms.Decimal), []string{word}); problem.IsZero() && read[0] != "" {
			numbers[i] = read[0]
		}
	}
	return numbers
}
