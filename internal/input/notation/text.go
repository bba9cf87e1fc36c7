package notation

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// Normalize rewrites a number, a date or another short token in ASCII where it can, with
// single spaces and nothing invisible. Pasted text often has no-break spaces or a typeset minus.
func Normalize(text string) string {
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

// FoldName reduces the name of a month or a column to a key that ignores case, accents,
// spacing and punctuation. A percent sign stays, since "Tax" and "Tax %" differ.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		isLatinAccent := r >= 0x300 && r <= 0x36f
		isKept := r == '%' || unicode.In(r, unicode.L, unicode.N, unicode.M)
		if isLatinAccent || !isKept {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFKD.String(name))
}

// IsDigits reports whether text is one or more ASCII digits and nothing else.
func IsDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
