package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// number is text cut into the parts that do not depend on a convention. Text
// that is no number has no body.
type number struct {
	negative   bool
	currency   string
	body       string // digits and marks
	scientific bool
	exponent   int
}

var currencyWords = strings.Fields("US$ AU$ CA$ NZ$ HK$ A$ C$ R$ S$ USD EUR GBP CHF JPY CNY CAD AUD NZD SEK NOK DKK " +
	"PLN CZK HUF RON BRL MXN INR ZAR SGD HKD KRW TRY AED kr. kr zł Kč Ft Fr. Rs. Rs 円 元")

// sameCurrency gives a code and its usual sign one name.
var sameCurrency = map[string]string{"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "kr.": "kr", "Rs.": "Rs"}

func splitNumber(text string) number {
	var n number
	signs := 0
	for text != "" {
		first, last := text[0], text[len(text)-1]
		switch {
		case first == '(' && last == ')' && len(text) > 1:
			text, n.negative = text[1:len(text)-1], true
			signs++
		case first == '-' || first == '+':
			text, n.negative = text[1:], first == '-'
			signs++
		case len(text) > 2 && isDigits(text[len(text)-3:len(text)-2]) &&
			(strings.HasSuffix(text, ",-") || strings.HasSuffix(text, ".-")): // "12,-" is twelve and no cents
			text = text[:len(text)-1] + "00"
		case last == '-':
			text, n.negative = text[:len(text)-1], true
			signs++
		default:
			rest, currency := cutCurrency(text)
			if currency == "" || n.currency != "" {
				return n.withDigits(text)
			}
			text, n.currency = rest, cmp.Or(sameCurrency[currency], currency)
		}
		if text = strings.TrimSpace(text); signs > 1 {
			break
		}
	}
	return number{}
}

func cutCurrency(text string) (rest, currency string) {
	if isDigits(text[:1]) && isDigits(text[len(text)-1:]) {
		return text, ""
	}
	for _, word := range currencyWords {
		if rest, ok := strings.CutPrefix(text, word); ok {
			return rest, word
		} else if rest, ok := strings.CutSuffix(text, word); ok {
			return rest, word
		}
	}
	// Cents are a hundredth of what the column holds.
	isSign := func(r rune) bool { return unicode.Is(unicode.Sc, r) && r != '¢' }
	if r, size := utf8.DecodeRuneInString(text); isSign(r) {
		return text[size:], text[:size]
	}
	if r, size := utf8.DecodeLastRuneInString(text); isSign(r) {
		return text[:len(text)-size], string(r)
	}
	return text, ""
}

func (n number) withDigits(text string) number {
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.Atoi(text[at+1:])
		if err != nil || exponent > forms.MaxNumberExponent || exponent < -forms.MaxNumberExponent {
			return number{}
		}
		text, n.exponent = text[:at], exponent
		// Exponents come from programs, which do not group digits.
		if strings.Count(text, ".")+strings.Count(text, ",") > 1 {
			return number{}
		}
		n.body, n.scientific = text, true
		return n
	}
	n.body = text
	return n
}

func (n number) readings() readings { return readings{n.read("."), n.read(",")} }

// read returns the number in plain digits with a decimal point, or "".
func (n number) read(decimalMark string) string {
	whole, fraction, _ := strings.Cut(n.body, decimalMark)
	if whole != "" && !isDigits(whole) {
		if whole = ungroup(whole); whole == "" || n.scientific {
			return ""
		}
	}
	if fraction != "" && !isDigits(fraction) || whole == "" && fraction == "" {
		return ""
	}
	if n.exponent != 0 {
		zeros := strings.Repeat("0", max(n.exponent, -n.exponent))
		digits, point := whole+fraction+zeros, len(whole)+n.exponent
		if n.exponent < 0 {
			digits, point = zeros+whole+fraction, len(whole)
		}
		whole, fraction = digits[:point], strings.TrimRight(digits[point:], "0")
	}
	text := cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if fraction != "" {
		text += "." + fraction
	}
	if n.negative && strings.Trim(text, "0.") != "" {
		return "-" + text
	}
	return text
}

// ungroup removes thousands marks that are in their places, or else returns "".
func ungroup(whole string) string {
	at := strings.IndexAny(whole, ".,' ")
	if at < 1 || at > 3 || whole[0] == '0' {
		return ""
	}
	groups := strings.Split(whole, whole[at:at+1])
	middle := groups[1 : len(groups)-1]
	all := func(size int) bool {
		return !slices.ContainsFunc(middle, func(group string) bool { return len(group) != size })
	}
	lakhs := whole[at] == ',' && at < 3 && all(2)
	digits := strings.Join(groups, "")
	if !isDigits(digits) || len(groups[len(groups)-1]) != 3 || !all(3) && !lakhs {
		return ""
	}
	return digits
}

// isAbbreviated spots 1.23E+11: a spreadsheet saves a number of twelve digits
// or more as it shows it, without the last of them.
func (n number) isAbbreviated() bool {
	digits := len(n.body) - strings.Count(n.body, ".") - strings.Count(n.body, ",")
	return n.exponent >= 11 && digits <= n.exponent
}

// dropZeros removes zeros after the point for as long as there are more than places digits.
func dropZeros(value string, places int) string {
	whole, fraction, _ := strings.Cut(value, ".")
	if len(fraction) <= places {
		return value
	}
	fraction = fraction[:max(places, len(strings.TrimRight(fraction, "0")))]
	return strings.TrimSuffix(whole+"."+fraction, ".")
}

// asShown rounds a workbook's number to the 15 digits that a spreadsheet works
// to. The rest is the noise of binary arithmetic: 0.1+0.2 is 0.30000000000000004.
func asShown(stored string) string {
	if len(stored) <= 15 {
		return stored
	}
	value, _ := strconv.ParseFloat(stored, 64) // sheets wrote it
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}
