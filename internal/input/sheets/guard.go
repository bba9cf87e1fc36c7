package sheets

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A spreadsheet that opens CSV runs formulas and converts whatever looks like a
// value, quoted or not. An apostrophe in front, called a guard here, stops it.
// Reading removes one only where writing would have added it, so 'Tis keeps its own.

const monthPattern = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?` +
	`|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`

const germanMonthPattern = `(?:januar|februar|märz?|mrz|mai|juni|juli|okt(?:ober)?|dez(?:ember)?)`

var (
	// looksLikeValue matches what a spreadsheet would turn into a number, a date, a boolean or an error.
	looksLikeValue = regexp.MustCompile(`(?i)^(?:` +
		`[\p{Sc}(.,\s]*\d[\d\p{Sc}()%.,/:\s-]*(?:e[+-]?\d+|t[\d:.+-]+z?|[ap]m?)?` +
		`|\d*[\s/.-]*` + monthPattern + `[\s/.,-]*\d[\d\s/.,:-]*` +
		`|\d+[\s/.-]*` + monthPattern +
		`|true|false|#+|#[a-z/_0-9]+[!?]?|err:\d+|sep=.*)$`)

	// looksLikeGermanValue matches what only a spreadsheet in German would.
	looksLikeGermanValue = regexp.MustCompile(`(?i)^(?:wahr|falsch|\d*[\s/.-]*` + germanMonthPattern + `[\s/.,-]*\d[\d\s/.,:-]*` +
		`|\d+[\s/.-]*` + germanMonthPattern + `)$`)

	negativeNumber = regexp.MustCompile(`^\s*-[\d\p{Sc}.,\s\x{a0}]*\d(?:[eE][+-]?\d+)?[\p{Sc}\s]*$`)
	textFormula    = regexp.MustCompile(`^="([^"]*)"$`)
)

// needsGuard reports whether a spreadsheet would take text for something else.
func needsGuard(text string) bool { return needsEnglishGuard(text) || needsGermanGuard(text) }

func needsGermanGuard(text string) bool {
	if startsAsWord(text) {
		return false
	}
	// The letters that its words start with spare most cells the pattern.
	word := strings.TrimLeft(text, "'0123456789 /.-")
	return word != "" && strings.IndexByte("wfjmodWFJMOD", word[0]) >= 0 &&
		looksLikeGermanValue.MatchString(strings.TrimFunc(strings.TrimLeft(text, "'"), isPadding))
}

func needsEnglishGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	return startsFormula(text) || !startsAsWord(text) && looksLikeValue.MatchString(strings.TrimFunc(text, isPadding)) ||
		strings.ContainsRune(text, utf8.RuneError)
}

// startsAsWord reports whether text begins with letters that no value does, which spares most cells the patterns.
func startsAsWord(text string) bool {
	if len(text) < 3 || text[0]|0x20 < 'a' || text[0]|0x20 > 'z' || text[1] >= utf8.RuneSelf || text[2] >= utf8.RuneSelf {
		return false
	}
	switch start := [3]byte{text[0] | 0x20, text[1] | 0x20, text[2] | 0x20}; string(start[:]) {
	case "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec", "tru", "fal", "err", "wah", "mrz", "mai", "okt", "dez":
		return false
	}
	return true
}

// startsFormula reports whether text begins with a character that makes a spreadsheet take it for a formula.
func startsFormula(text string) bool {
	if text != "" && (text[0] >= 'A' && text[0] <= 'z' || text[0] >= '0' && text[0] <= '9') {
		return false
	}
	if strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r") {
		return true
	}
	visible := strings.TrimLeftFunc(text, func(r rune) bool { return isPadding(r) || unicode.IsControl(r) })
	first, _ := utf8.DecodeRuneInString(visible)
	return strings.ContainsRune("=+-@＝＋－＠", first)
}

// isFormula reports whether a spreadsheet could run text. It needs a guard even where it is meant as a value.
func isFormula(text string) bool { return startsFormula(text) && !negativeNumber.MatchString(text) }

// unguard makes a Cell of a CSV field, removing any guard. It also knows ="00099", which is how other systems guard.
func unguard(field string, released bool) Cell {
	if rest, marked := strings.CutPrefix(field, "'"); marked && (needsEnglishGuard(rest) || !released && needsGermanGuard(rest)) {
		return Cell{Text: rest, Literal: true}
	}
	if strings.HasPrefix(field, `="`) && textFormula.MatchString(field) {
		return Cell{Text: field[2 : len(field)-1], Literal: true}
	}
	return Cell{Text: field}
}
