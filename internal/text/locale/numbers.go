package locale

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/rundesk/rundesk/internal/text/words"
)

// numbers is how a language writes them. x/text prints only what fits a float64, so its marks are
// taken from a sample and put into exact numbers here.
type numbers struct {
	groupMark, decimalMark string
	printer                *message.Printer
}

var sampleMarks = regexp.MustCompile(`(\D*)567(\D+)5$`)

func numbersOf(tag language.Tag) numbers {
	// Forms and sheets read Latin digits alone.
	latin, _ := tag.SetTypeForKey("nu", "latn")
	printer := message.NewPrinter(latin)
	marks := sampleMarks.FindStringSubmatch(printer.Sprint(number.Decimal(1234567.5)))
	if marks == nil {
		return numbers{",", ".", printer}
	}
	return numbers{marks[1], marks[2], printer}
}

// GroupMark is what separates a number's thousands.
func (l *Language) GroupMark() string { return l.numbers.groupMark }

// DecimalMark is what comes before a number's fraction.
func (l *Language) DecimalMark() string { return l.numbers.decimalMark }

// Number writes n with separators: 1,204.
func (l *Language) Number(n int64) string {
	return strings.ReplaceAll(words.Number(n), ",", l.GroupMark())
}

var plainNumber = regexp.MustCompile(`^(-?)(\d+)(?:\.(\d+))?$`)

// Grouped writes a plain decimal number with separators: -1,204.50. Text that is no such number stays as it is.
func (l *Language) Grouped(plain string) string {
	if !plainNumber.MatchString(plain) {
		return plain
	}
	whole, fraction, hasFraction := strings.Cut(words.Grouped(plain), ".")
	whole = strings.ReplaceAll(whole, ",", l.GroupMark())
	if !hasFraction {
		return whole
	}
	return whole + l.DecimalMark() + fraction
}

// Money writes a plain decimal number as an amount of the currency with an ISO code: -€1,204.50. It is never rounded.
// Text that is no such number stays as it is.
func (l *Language) Money(plain, code string) string {
	parts := plainNumber.FindStringSubmatch(plain)
	if parts == nil {
		return plain
	}
	sign, whole, fraction := parts[1], parts[2], parts[3]
	places := len(fraction)
	if unit, err := currency.ParseISO(code); err == nil {
		places, _ = currency.Standard.Rounding(unit)
	}
	fraction = strings.TrimRight(fraction, "0")
	fraction += strings.Repeat("0", max(0, places-len(fraction)))
	return sign + l.InCurrency(l.Grouped(strings.TrimSuffix(whole+"."+fraction, ".")), code)
}

// InCurrency puts a currency's symbol beside an amount that is already written, and has no sign.
func (l *Language) InCurrency(amount, code string) string {
	symbol := code
	if unit, err := currency.ParseISO(code); err == nil {
		symbol = l.numbers.printer.Sprint(currency.Symbol(unit))
	}
	// x/text does not know on which side a language puts the symbol, so that is a phrase.
	if last, _ := utf8.DecodeLastRuneInString(symbol); unicode.IsLetter(last) {
		return l.Say("%[1]s\u00a0%[2]s", symbol, amount)
	}
	return l.Say("%[1]s%[2]s", symbol, amount)
}
