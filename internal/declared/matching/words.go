package matching

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
)

// This file reads what was typed into a search.

// aroundWords is the punctuation that is no part of a word beside it, as in "Kowalski, Jonas" and "Tent (SKU-7)".
const aroundWords = `,;:.!?()[]"“”„«»`

// splitWords returns the different words of a search, the longest first.
func splitWords(search string) (words []string) {
	for word := range strings.FieldsSeq(search) {
		word = cmp.Or(strings.Trim(word, aroundWords), word)
		// A word that folds to nothing, such as an apostrophe, would be found in every record.
		if strings.TrimSpace(records.Fold(word)) != "" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	slices.SortStableFunc(words, func(a, b string) int { return utf8.RuneCountInString(b) - utf8.RuneCountInString(a) })
	return words
}

// keysIn lists the keys that a search may be: "19000", "#19000", "Order 19000" or "Order #19000".
func keysIn(resource *catalog.Resource, search string) []string {
	texts := []string{strings.TrimSpace(search)}
	if rest, ok := cutNoun(texts[0], resource); ok {
		texts = append(texts, rest)
	}
	for _, text := range texts {
		if bare, ok := strings.CutPrefix(text, "#"); ok {
			texts = append(texts, strings.TrimSpace(bare))
		}
	}
	keys, _ := resource.Table.ParseKeys(slices.DeleteFunc(texts, func(text string) bool { return text == "" }))
	return keys
}

var isNumber = regexp.MustCompile(`^[0-9]+$`).MatchString

// numberAfterNoun returns the 19000 of "Order 19000" or "Order #19000".
func numberAfterNoun(resource *catalog.Resource, search string) (number string, found bool) {
	rest, found := cutNoun(strings.TrimSpace(search), resource)
	number = strings.TrimPrefix(rest, "#")
	return number, found && isNumber(number)
}

// cutNoun returns what follows a resource's noun, in any language, at the start of a text.
func cutNoun(text string, resource *catalog.Resource) (rest string, ok bool) {
	for _, noun := range slices.Concat([]string{resource.Noun}, resource.TranslatedNouns) {
		if rest, ok := cutWords(text, noun); ok {
			return rest, true
		}
	}
	return "", false
}

// cutWords returns what follows one or more words at the start of a text.
func cutWords(text, words string) (rest string, ok bool) {
	for word := range strings.FieldsSeq(words) {
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 || !strings.EqualFold(records.Fold(text[:end]), records.Fold(word)) {
			return "", false
		}
		text = strings.TrimSpace(text[end:])
	}
	return text, true
}
