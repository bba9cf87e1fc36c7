package forms

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/notation"
	"github.com/rundesk/rundesk/internal/text/message"
)

var (
	notNumber       = problemf("must be a number, such as %s", message.Decimal("1234.5"))
	notWholeNumber  = problemf("must be a whole number, such as 1234")
	ambiguousNumber = problemf("could be read two ways: leave out a comma that marks thousands (1234), " +
		"and write decimals with a point (1.234)")
	ambiguousWholeNumber = problemf("must be a whole number without a point, such as 1234")
)

// readNumber reads a number in any convention, keeping the decimal places as typed. It refuses
// a currency, since a form does not know which one its field is in, and a ledger's spellings,
// since a person who types 5- has more likely slipped than meant -5.
//
// Text such as 1.234 or 1,234 has two readings. A form takes the one with a decimal point if that has
// the shape of the field: 1.234 for a decimal, which is how forms and programs write one, and
// 1,234 for a whole number. Otherwise it refuses the text.
func readNumber(typed string, wantWhole bool) (decimal.Decimal, error) {
	malformed, ambiguous := notNumber, ambiguousNumber
	if wantWhole {
		malformed, ambiguous = notWholeNumber, ambiguousWholeNumber
	}
	number := notation.ParseNumber(typed)
	if len(number.Readings) == 0 || number.Currency != "" || number.Accounting {
		return decimal.Decimal{}, malformed
	}
	if value, ok := number.Unique(); ok {
		return toDecimal(value)
	}
	value, _ := number.Under(notation.DecimalPoint)
	isWhole := value.Fraction == ""
	if isWhole != wantWhole {
		return decimal.Decimal{}, ambiguous
	}
	return toDecimal(value)
}

// toDecimal converts a value that is within MaxNumberDigits and MaxNumberExponent.
func toDecimal(value notation.Decimal) (decimal.Decimal, error) {
	digits := strings.TrimLeft(value.Whole+value.Fraction, "0")
	if len(digits) > MaxNumberDigits {
		return decimal.Decimal{}, problemf("must have at most %d digits", MaxNumberDigits)
	}
	exponent := value.Exponent - len(value.Fraction)
	if exponent > MaxNumberExponent || exponent < -MaxNumberExponent {
		return decimal.Decimal{}, problemf("must have an exponent between -%d and %[1]d", MaxNumberExponent)
	}
	coefficient, _ := new(big.Int).SetString("0"+digits, 10) // they are all digits
	if value.Negative {
		coefficient.Neg(coefficient)
	}
	return decimal.NewFromBigInt(coefficient, int32(exponent)), nil
}

// numberOrder compares the canonical text of integers, floats and decimals.
type numberOrder struct{}

func (numberOrder) compare(a, b string) int {
	// The usual bound is 0, and the usual number plainly above it.
	if b == "0" && a != "" && a[0] >= '1' && a[0] <= '9' {
		return 1
	}
	// Rounding keeps the order of numbers that it does not make equal.
	roundedA, errA := strconv.ParseFloat(a, 64)
	roundedB, errB := strconv.ParseFloat(b, 64)
	if errA == nil && errB == nil && roundedA != roundedB {
		return cmp.Compare(roundedA, roundedB)
	}
	x, _ := new(big.Rat).SetString(a)
	y, _ := new(big.Rat).SetString(b)
	return x.Cmp(y)
}

// integerCodec handles an integer type, whose range is least to most.
type integerCodec struct {
	numberOrder
	least, most *big.Int
}

func newIntegerCodec(bits int, signed bool) integerCodec {
	if signed {
		most := int64(math.MaxInt64) >> (64 - bits)
		return integerCodec{least: big.NewInt(-most - 1), most: big.NewInt(most)}
	}
	return integerCodec{least: new(big.Int), most: new(big.Int).SetUint64(uint64(math.MaxUint64) >> (64 - bits))}
}

func (c integerCodec) read(typed string, _ *time.Location) (string, error) {
	if places, plain := notation.IsPlainNumber(typed); plain && places == 0 {
		if value, _ := strconv.ParseUint(typed, 10, 64); value <= c.most.Uint64() {
			return typed, nil
		}
	}
	number, err := readNumber(typed, true)
	if err != nil {
		return "", err
	}
	whole := number.BigInt()
	switch {
	case !number.IsInteger():
		return "", notWholeNumber
	case whole.Cmp(c.least) < 0:
		return "", problemf("must be at least %v", c.least)
	case whole.Cmp(c.most) > 0:
		return "", problemf("must be at most %v", c.most)
	default:
		return whole.String(), nil
	}
}

func (integerCodec) load(canonical string, into reflect.Value) error {
	if into.CanInt() {
		value, err := strconv.ParseInt(canonical, 10, into.Type().Bits())
		into.SetInt(value)
		return err
	}
	value, err := strconv.ParseUint(canonical, 10, into.Type().Bits())
	into.SetUint(value)
	return err
}

func (integerCodec) store(value reflect.Value) (string, error) {
	if value.CanInt() {
		return strconv.FormatInt(value.Int(), 10), nil
	}
	return strconv.FormatUint(value.Uint(), 10), nil
}

// anyScale is the scale of a field that has no limit on its decimal places.
const anyScale = -1

// decimalCodec handles decimal.Decimal and, when floatBits is set, floats.
type decimalCodec struct {
	numberOrder
	scale     int // the most decimal places, or anyScale
	floatBits int // 32 or 64; 0 for decimal.Decimal
}

func (c decimalCodec) read(typed string, _ *time.Location) (string, error) {
	if places, plain := notation.IsPlainNumber(typed); plain && c.floatBits == 0 && (c.scale == anyScale || places <= c.scale) {
		return typed, nil
	}
	number, err := readNumber(typed, false)
	if err != nil {
		return "", err
	}
	// Trailing zeros count: where two places are allowed, 1.500 likely means 1500.
	if c.scale != anyScale && -int(number.Exponent()) > c.scale {
		if c.scale == 0 {
			return "", notWholeNumber
		}
		return "", problemf("must have at most %s", message.Count(c.scale, "decimal place", "decimal places"))
	}
	if c.floatBits == 0 {
		return formatDecimal(number), nil
	}
	value, err := strconv.ParseFloat(formatDecimal(number), c.floatBits)
	if err != nil {
		return "", problemf("is too far from zero")
	}
	if value == 0 && !number.IsZero() {
		return "", problemf("is too close to zero")
	}
	return formatFloat(value, c.floatBits), nil
}

func (c decimalCodec) load(canonical string, into reflect.Value) error {
	if c.floatBits != 0 {
		value, err := strconv.ParseFloat(canonical, c.floatBits)
		into.SetFloat(value)
		return err
	}
	value, err := decimal.NewFromString(canonical)
	into.Set(reflect.ValueOf(value))
	return err
}

func (c decimalCodec) store(value reflect.Value) (string, error) {
	if c.floatBits != 0 {
		return formatFloat(value.Float(), c.floatBits), nil
	}
	return formatDecimal(value.Interface().(decimal.Decimal)), nil
}

// formatDecimal keeps the scale, which Decimal.String drops.
func formatDecimal(number decimal.Decimal) string {
	exponent := number.Exponent()
	if exponent > 0 || exponent < -MaxNumberExponent {
		return fmt.Sprintf("%ve%d", number.Coefficient(), exponent)
	}
	return number.StringFixed(-exponent)
}

// formatFloat writes the fewest digits that give value back, with an exponent only if it is very large or small.
func formatFloat(value float64, bits int) string {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(value, 'e', -1, bits)
	}
	return strconv.FormatFloat(value, 'f', -1, bits)
}
