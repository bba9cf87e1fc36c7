package forms

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// initialisms are the words that a label has in capitals.
var initialisms = []string{
	"api", "csv", "html", "http", "iban", "id", "ip", "json", "pdf", "sku", "sms", "sql", "url", "uuid", "vat", "xlsx", "xml",
}

// Humanize makes a label of a name: "placed_at" and "PlacedAt" give "Placed at".
func Humanize(name string) string {
	parts := splitWords(name)
	for i, word := range parts {
		lower := strings.ToLower(word)
		stem, plural := strings.CutSuffix(lower, "s")
		switch {
		case slices.Contains(initialisms, lower):
			parts[i] = strings.ToUpper(word)
		case plural && slices.Contains(initialisms, stem):
			parts[i] = strings.ToUpper(stem) + "s"
		case word == strings.ToUpper(word): // written in capitals on purpose
		case i == 0:
			first, size := utf8.DecodeRuneInString(lower)
			parts[i] = string(unicode.ToTitle(first)) + lower[size:]
		default:
			parts[i] = lower
		}
	}
	return strings.Join(parts, " ")
}

// codeName is a value that is written as a name in code.
var codeName = regexp.MustCompile(`^[a-z][a-z0-9_ -]*$`)

// ValueLabel labels a value that a developer has declared. "on_hold" is put in words, and any other, such as "PG-13" or
// "en-GB", is left as it is.
func ValueLabel(value string) string {
	if codeName.MatchString(value) {
		return Humanize(value)
	}
	return value
}

func snakeCase(name string) string { return strings.ToLower(strings.Join(splitWords(name), "_")) }

// splitWords cuts a name at separators and at changes of case.
func splitWords(name string) []string {
	var found []string
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("_-. ", r) }) {
		letters, start := []rune(part), 0
		for i := 1; i < len(letters); i++ {
			if startsWord(letters, i) {
				found = append(found, string(letters[start:i]))
				start = i
			}
		}
		found = append(found, string(letters[start:]))
	}
	return found
}

// startsWord reports whether letters[i], which is not the first, begins a word of a name in camel case.
func startsWord(letters []rune, i int) bool {
	if !unicode.IsUpper(letters[i]) {
		return false
	}
	if !unicode.IsUpper(letters[i-1]) {
		return true
	}
	// After capitals, "URLPath" starts a word at P, but "IDs" is only a plural.
	rest := letters[i+1:]
	if len(rest) == 0 || !unicode.IsLower(rest[0]) {
		return false
	}
	return rest[0] != 's' || len(rest) > 1 && unicode.IsLower(rest[1])
}
