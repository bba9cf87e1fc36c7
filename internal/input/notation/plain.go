package notation

import (
	"strings"
	"time"
)

// Programs write nearly all of a large file's values in two plain forms, which need no grammar.

// IsPlainNumber reports whether text is like 0, 1200 or 12.50: at most 15 characters, with no sign and no leading zero.
// With a decimal point, it means what it says and is its own canonical form. places counts its decimals.
func IsPlainNumber(text string) (places int, plain bool) {
	whole, fraction, hasPoint := strings.Cut(text, ".")
	if len(text) > 15 || !IsDigits(whole) || len(whole) > 1 && whole[0] == '0' {
		return 0, false
	}
	return len(fraction), !hasPoint || IsDigits(fraction)
}

// IsPlainDate reports whether text is a day of the calendar like 2026-12-31, which every convention reads alike.
func IsPlainDate(text string) bool {
	if len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' || !IsDigits(text[:4]) || !IsDigits(text[5:7]) || !IsDigits(text[8:]) {
		return false
	}
	// Every month has these days, so most dates need no calendar.
	if month, day := text[5:7], text[8:]; text[0] != '0' && month >= "01" && month <= "12" && day >= "01" && day <= "28" {
		return true
	}
	_, exists := calendarDay(text[:4], text[5:7], text[8:])
	return exists
}
