package forms

import (
	"strings"
	"unicode"
)

// lineBreaks turns every kind of line break into LF.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// trim removes space from both ends, with the invisible marks that pasting
// brings along. Joiners stay: some scripts end a word with one.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) ||
			r == '\u200b' || r == '\u2060' || r == '\ufeff'
	})
}
