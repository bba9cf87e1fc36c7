package forms

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

var (
	notNumber       = problemf("must be a number, such as 1234.5")
	notWholeNumber  = problemf("must be a whole number, such as 1234")
	ambiguousNumber = problemf("could be read two ways: leave out a comma that marks thousands (1234), " +
		"and write decimals with a point (1.234)")
)

var (
	numberPattern = regexp.MustCompile(`^([+-]?) ?([0-9.,' ]*[0-9][.,]?)(?:[eE]([+-]?[0-9]+))?$`)

	// One mark that may set off either thousands or three decimals.
	twoReadings = regexp.MustCompile(`^[1-9][0-9]{0,2}[.,][0-9]{3}$`)

	wholePart = regexp.MustCompile(`^(?:[0-9]*` +
		`|[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+|(?:\.[0-9]{3})+|(?: [0-9]{3})+|(?:'[0-9]{3})+)` +
		`|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})$`) // lakhs and crores

	groupMarks = strings.NewReplacer(",", "", ".", "", " ", "", "'", "")
)

// readNumber reads a number in any common notation, keeping the decimal places
// as typed. Where a whole number is wanted, "1,234" has only one reading.
func readNumber(typed string, wantWhole bool) (decimal.Decimal, error) {
	malformed := notNumber
	if wantWhole {
		malformed = notWholeNumber
	}
	match := numberPattern.FindStringSubmatch(Plain(typed))
	if match == nil {
		return decimal.Decimal{}, malformed
	}
	sign, body, power := match[1], match[2], match[3]

	if twoReadings.MatchString(body) {
		switch comma := strings.Contains(body, ","); {
		case comma && wantWhole:
			body = groupMarks.Replace(body)
		case comma:
			return decimal.Decimal{}, ambiguousNumber
		case wantWhole: // 1.000 is one to some and a thousand to others
			return decimal.Decimal{}, problemf("must be a whole number without a point, such as 1234")
		}
	}
	whole, fraction := splitAtDecimalMark(body)
	if !wholePart.MatchString(whole) || strings.ContainsAny(fraction, "' ") {
		return decimal.Decimal{}, malformed
	}
	return assembleNumber(sign, groupMarks.Replace(whole), fraction, power)
}

// splitAtDecimalMark takes the last point or comma as the decimal mark, unless
// that character repeats, as only a group mark can.
func splitAtDecimalMark(body string) (whole, fraction string) {
	last := strings.LastIndexAny(body, ".,")
	if last < 0 || strings.IndexByte(body, body[last]) < last {
		return body, ""
	}
	return body[:last], body[last+1:]
}

func assembleNumber(sign, whole, fraction, power string) (decimal.Decimal, error) {
	digits := strings.TrimLeft(whole+fraction, "0")
	if len(digits) > MaxNumberDigits {
		return decimal.Decimal{}, problemf("must have at most %d digits", MaxNumberDigits)
	}
	shift, err := strconv.ParseInt(cmp.Or(power, "0"), 10, 32)
	exponent := shift - int64(len(fraction))
	if err != nil || exponent > MaxNumberExponent || exponent < -MaxNumberExponent {
		return decimal.Decimal{}, problemf("must have an exponent between -%d and %[1]d", MaxNumberExponent)
	}
	coefficient, _ := new(big.Int).SetString(sign+"0"+digits, 10) // the patterns admit only digits
	return decimal.NewFromBigInt(coefficient, int32(exponent)), nil
}
