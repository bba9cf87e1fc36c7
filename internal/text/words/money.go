package words

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var plainNumber = regexp.MustCompile(`^(-?)(\d+)(?:\.(\d+))?$`)

// Money writes a plain decimal number as an amount of the currency with an ISO code: -€1,204.50. It is never rounded.
// Text that is no such number stays as it is.
func Money(number, code string) string {
	parts := plainNumber.FindStringSubmatch(number)
	if parts == nil {
		return number
	}
	sign, whole, fraction := parts[1], parts[2], parts[3]
	symbol, places := code, len(fraction)
	if unit, err := currency.ParseISO(code); err == nil {
		symbol = message.NewPrinter(language.English).Sprint(currency.Symbol(unit))
		places, _ = currency.Standard.Rounding(unit)
	}
	if last, _ := utf8.DecodeLastRuneInString(symbol); unicode.IsLetter(last) {
		symbol += "\u00a0"
	}
	fraction = strings.TrimRight(fraction, "0")
	fraction += strings.Repeat("0", max(0, places-len(fraction)))
	return sign + symbol + strings.TrimSuffix(Grouped(whole)+"."+fraction, ".")
}
