// Package words writes numbers and counts in English, for JSON, logs and the command line.
// For what staff read, use package message, which puts off the choice of language.
package words

import (
	"strconv"
	"strings"
)

// Number writes n with separators: 1,204.
func Number[N int | int64](n N) string { return Grouped(strconv.FormatInt(int64(n), 10)) }

// Grouped adds separators to a plain decimal number.
func Grouped(number string) string {
	unsigned := strings.TrimPrefix(number, "-")
	sign := number[:len(number)-len(unsigned)]
	wholeDigits := len(unsigned) - len(strings.TrimLeft(unsigned, "0123456789"))
	var b strings.Builder
	b.WriteString(sign)
	for i := range wholeDigits {
		if i > 0 && (wholeDigits-i)%3 == 0 {
			b.WriteByte(',')
		}
		b.WriteByte(unsigned[i])
	}
	return b.String() + unsigned[wholeDigits:]
}

// Count writes n with the noun that agrees: 1 order, 1,204 orders.
func Count[N int | int64](n N, one, many string) string { return Number(n) + " " + Agree(n, one, many) }

// Agree returns one if n is 1, and otherwise many.
func Agree[N int | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Phrase puts targets, which may be "", in place of the braces in an action's label.
// Words within the braces go before the targets, and are dropped without them. A label with no braces names no targets.
func Phrase(label, targets string) string {
	before, rest, hasPlace := strings.Cut(label, "{")
	if !hasPlace {
		return label
	}
	lead, after, _ := strings.Cut(rest, "}")
	if targets == "" {
		return strings.TrimSpace(strings.TrimSpace(before) + after)
	}
	return before + strings.TrimSpace(lead+" "+targets) + after
}

// Capitalize puts text's first letter in upper case.
func Capitalize(text string) string {
	for i := range text {
		if i > 0 {
			return strings.ToUpper(text[:i]) + text[i:]
		}
	}
	return strings.ToUpper(text)
}
