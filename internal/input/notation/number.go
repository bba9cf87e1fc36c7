package notation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Number is a text that was parsed as a number. It has no readings if it is not one.
type Number struct {
	Readings[Decimal]
	// Currency is the sign or code beside the digits, if there is one. A code and its
	// usual sign have one name: "USD" gives "$".
	Currency string
	// Accounting is set for the spellings of a ledger: (5) and 5- for -5, and 12,- for 12.00.
	Accounting bool
	// Scientific is set if the text has an exponent, even one of 0.
	Scientific bool
}

// Decimal is the value of a number, with its digits as they were written.
type Decimal struct {
	Negative        bool
	Whole, Fraction string // the digits before and after the decimal mark; one may be empty
	Exponent        int    // the power of ten that multiplies them
	Grouped         bool   // Whole was written with thousands marks
}

// ParseNumber reads text under each of NumberConventions.
func ParseNumber(text string) Number {
	var number Number
	digits, negative, ok := number.cutAffixes(Normalize(text))
	if !ok {
		return Number{}
	}
	exponent := 0
	if at := strings.IndexAny(digits, "eE"); at >= 0 {
		exponent, ok = parseExponent(digits[at+1:])
		if !ok {
			return Number{}
		}
		digits, number.Scientific = digits[:at], true
	}
	number.Readings = make(Readings[Decimal], 0, len(NumberConventions))
	for _, convention := range NumberConventions {
		if value, ok := parseDigits(digits, convention); ok {
			value.Negative, value.Exponent = negative, exponent
			number.Readings = append(number.Readings, Reading[Decimal]{convention, value})
		}
	}
	return number
}

// cutAffixes takes a sign and a currency, in either order, off the ends of text, and notes in n
// what it found. It fails if there are two signs, or if nothing is left.
func (n *Number) cutAffixes(text string) (digits string, negative, ok bool) {
	signs := 0
	for text != "" && signs <= 1 {
		first, last := text[0], text[len(text)-1]
		switch {
		case first == '(' && last == ')':
			text = text[1 : len(text)-1]
			negative, n.Accounting = true, true
			signs++
		case first == '-' || first == '+':
			text = text[1:]
			negative = first == '-'
			signs++
		case hasDashForCents(text):
			text = text[:len(text)-1] + "00"
			n.Accounting = true
		case last == '-':
			text = text[:len(text)-1]
			negative, n.Accounting = true, true
			signs++
		default:
			rest, currency := cutCurrency(text)
			if currency == "" || n.Currency != "" {
				return text, negative, true
			}
			text = rest
			n.Currency = cmp.Or(currencyAliases[currency], currency)
		}
		text = strings.TrimSpace(text)
	}
	return "", false, false
}

// hasDashForCents reports whether text ends as "12,-" does, which is twelve and no cents.
func hasDashForCents(text string) bool {
	if len(text) < 3 || !IsDigits(text[len(text)-3:len(text)-2]) {
		return false
	}
	return strings.HasSuffix(text, ",-") || strings.HasSuffix(text, ".-")
}

// currencyWords are the currencies that are not a single sign. A word comes before any that it contains.
var currencyWords = strings.Fields("US$ AU$ CA$ NZ$ HK$ A$ C$ R$ S$ USD EUR GBP CHF JPY CNY CAD AUD NZD SEK NOK DKK " +
	"PLN CZK HUF RON BRL MXN INR ZAR SGD HKD KRW TRY AED kr. kr zł Kč Ft Fr. Rs. Rs 円 元")

// currencyAliases gives one name to the spellings of a currency.
var currencyAliases = map[string]string{"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "kr.": "kr", "Rs.": "Rs"}

// cutCurrency takes a currency off either end of text, which is not empty.
func cutCurrency(text string) (rest, currency string) {
	if IsDigits(text[:1]) && IsDigits(text[len(text)-1:]) {
		return text, ""
	}
	for _, word := range currencyWords {
		if rest, ok := strings.CutPrefix(text, word); ok {
			return rest, word
		}
		if rest, ok := strings.CutSuffix(text, word); ok {
			return rest, word
		}
	}
	// The cent sign is not dropped: 50¢ is not 50.
	isSign := func(r rune) bool { return unicode.Is(unicode.Sc, r) && r != '¢' }
	if r, size := utf8.DecodeRuneInString(text); isSign(r) {
		return text[size:], string(r)
	}
	if r, size := utf8.DecodeLastRuneInString(text); isSign(r) {
		return text[:len(text)-size], string(r)
	}
	return text, ""
}

// parseExponent reads what follows the e of 1e-3. It cuts one that would overflow an
// int to a size that is still past any caller's limit.
func parseExponent(text string) (int, bool) {
	digits := text
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		digits = text[1:]
	}
	exponent, _ := strconv.ParseInt(text, 10, 31) // out of range, it returns the nearest that fits
	return int(exponent), IsDigits(digits)
}

// parseDigits reads digits with thousands marks and a decimal mark, and no sign or exponent.
func parseDigits(text string, convention Convention) (Decimal, bool) {
	mark := "."
	if convention == DecimalComma {
		mark = ","
	}
	whole, fraction, _ := strings.Cut(text, mark)
	if fraction != "" && !IsDigits(fraction) {
		return Decimal{}, false
	}
	if whole == "" || IsDigits(whole) {
		return Decimal{Whole: whole, Fraction: fraction}, whole != "" || fraction != ""
	}
	whole, ok := ungroup(whole)
	return Decimal{Whole: whole, Fraction: fraction, Grouped: true}, ok
}

// ungroup removes thousands marks. It fails unless they are all the same and all in their
// places: every three digits, or as India writes lakhs and crores, 12,34,567.
func ungroup(whole string) (digits string, ok bool) {
	firstMark := strings.IndexAny(whole, ".,' ")
	if firstMark < 1 || firstMark > 3 || whole[0] == '0' {
		return "", false
	}
	mark := whole[firstMark : firstMark+1]
	groups := strings.Split(whole, mark)
	middle, last := groups[1:len(groups)-1], groups[len(groups)-1]
	middleAllHave := func(size int) bool {
		return !slices.ContainsFunc(middle, func(group string) bool { return len(group) != size })
	}
	inThousands := middleAllHave(3)
	inLakhs := mark == "," && firstMark < 3 && middleAllHave(2)
	digits = strings.Join(groups, "")
	return digits, IsDigits(digits) && len(last) == 3 && (inThousands || inLakhs)
}

// Expand writes the value in plain digits with a decimal point: 1.25e2 gives "125".
// Its length grows with the exponent, which the caller must have limited.
func (d Decimal) Expand() string {
	whole, fraction := d.Whole, d.Fraction
	if d.Exponent != 0 {
		zeros := strings.Repeat("0", max(d.Exponent, -d.Exponent))
		digits, point := whole+fraction+zeros, len(whole)+d.Exponent
		if d.Exponent < 0 {
			digits, point = zeros+whole+fraction, len(whole)
		}
		whole, fraction = digits[:point], strings.TrimRight(digits[point:], "0")
	}
	text := cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		text += "." + fraction
	}
	isZero := strings.Trim(text, "0.") == ""
	if d.Negative && !isZero {
		return "-" + text
	}
	return text
}
