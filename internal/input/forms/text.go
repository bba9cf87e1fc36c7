package forms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// trim removes space from both ends, with the invisible marks that pasting
// brings along. Joiners stay: some scripts end a word with one.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) ||
			r == '\u200b' || r == '\u2060' || r == '\ufeff'
	})
}

// Plain respells a number, date or other short token in ASCII where it can,
// with single spaces and nothing invisible.
func Plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r >= utf8.RuneSelf }) {
		return text
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Cf, r):
			return -1
		case r == '\u2212' || r >= '\u2010' && r <= '\u2013': // minus sign, hyphens, en dash
			return '-'
		case r == '\u2019':
			return '\''
		}
		return r
	}, width.Fold.String(text))
	return strings.Join(strings.Fields(text), " ")
}

// isStorable reports whether JSON and jsonb keep text unchanged.
func isStorable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

// storable repairs text that is only ever displayed.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}
