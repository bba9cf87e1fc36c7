// Package storable fits text from outside into a PostgreSQL text column.
package storable

import (
	"strings"
	"unicode/utf8"
)

// Clean replaces what PostgreSQL would refuse, and cuts text to limit characters.
func Clean(text string, limit int) string {
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// Valid reports whether PostgreSQL takes text as it is.
func Valid(text string) bool {
	return utf8.ValidString(text) && !strings.Contains(text, "\x00")
}
