package scaffold

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jinzhu/inflection"
	"golang.org/x/text/unicode/norm"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// initialisms are the words that a Go name has in capitals.
var initialisms = []string{
	"api", "cpu", "css", "csv", "dns", "guid", "html", "http", "https", "iban", "id", "ip", "isbn", "json", "pdf", "sku", "sms",
	"sql", "ssh", "tls", "ttl", "uid", "uri", "url", "utc", "uuid", "vat", "xml",
}

// uncountable are the words that inflection would wrongly change.
var uncountable = []string{"data", "feedback", "history", "info", "inventory", "media", "metadata", "personnel", "staff", "stock"}

// lowerWords splits a name in any style: "OrderItems", "order_items" and "Order items!" give order and items.
func lowerWords(name string) []string {
	spaced := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return ' '
	}, norm.NFC.String(name))
	return strings.Fields(strings.ToLower(forms.Humanize(spaced)))
}

// unaccented spells the Latin letters that have no accent to take off.
var unaccented = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i")

// asciiWords is lowerWords without accents, and without the letters of other scripts.
func asciiWords(name string) []string {
	decomposed := norm.NFD.String(unaccented.Replace(strings.Join(lowerWords(name), " ")))
	return strings.Fields(strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf {
			return -1
		}
		return r
	}, decomposed))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// exportedName joins words as in OrderID. An X goes before what cannot begin such a name.
func exportedName(words []string) string {
	name := camelCase(words)
	if first, _ := utf8.DecodeRuneInString(name); !unicode.IsUpper(first) {
		return "X" + name
	}
	return name
}

func camelCase(words []string) string {
	var name strings.Builder
	for _, word := range words {
		stem, isPlural := strings.CutSuffix(word, "s")
		switch {
		case slices.Contains(initialisms, word):
			name.WriteString(strings.ToUpper(word))
		case isPlural && slices.Contains(initialisms, stem):
			name.WriteString(strings.ToUpper(stem) + "s")
		default:
			first, size := utf8.DecodeRuneInString(word)
			name.WriteString(string(unicode.ToUpper(first)) + word[size:])
		}
	}
	return name.String()
}

func singular(words []string) []string { return inflect(words, inflection.Singular) }

func plural(words []string) []string { return inflect(singular(words), inflection.Plural) }

// inflect changes the last word, if it may be an English noun.
func inflect(words []string, change func(string) string) []string {
	last := words[len(words)-1]
	isWord := len(last) > 2 && !strings.ContainsFunc(last, func(r rune) bool { return r < 'a' || r > 'z' })
	if !isWord || slices.Contains(uncountable, last) {
		return words
	}
	return append(slices.Clone(words[:len(words)-1]), change(last))
}
