// Package storable fits text from outside into a PostgreSQL text column.
package storable

import (
	"strings"
	"unicode/utf8"
)

// Repair replaces what PostgreSQL would refuse, which is NUL and invalid UTF-8.
func Repair(text string) string {
	if Valid(text) {
		return text
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Clean repairs text and cuts it to limit characters.
func Clean(text string, limit int) string {
	text = Repair(text)
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// Valid reports whether PostgreSQL takes text as it is.
func Valid(text string) bool {
	return utf8.ValidString(text) && !strings.Contains(text, "\x00")
}
