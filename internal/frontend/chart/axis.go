package chart

import (
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/text/message"
)

// axis is a range of round numbers that holds a chart's values, and zero. It is worked out in decimals, since a
// numeric can be larger or smaller than any float.
type axis struct{ low, high, step decimal.Decimal }

// mostSteps is how many steps the values may span. Rounding out at both ends can add one.
const mostSteps = 5

func axisOf(values []decimal.Decimal) axis {
	low, high, whole := decimal.Zero, decimal.Zero, true
	for _, value := range values {
		low, high, whole = decimal.Min(low, value), decimal.Max(high, value), whole && value.IsInteger()
	}
	if low.Equal(high) {
		high = decimal.New(1, 0)
	}
	span := high.Sub(low)
	var step decimal.Decimal
	for _, round := range []int64{2, 5, 10, 20} {
		step = decimal.New(round, magnitude(span)-1)
		if step.Mul(decimal.New(mostSteps, 0)).GreaterThanOrEqual(span) {
			break
		}
	}
	// There is no half of an order.
	if whole {
		step = decimal.Max(step, decimal.New(1, 0))
	}
	return axis{low: roundOut(low, step), high: roundOut(high, step), step: step}
}

// magnitude is the power of ten of a number's first digit.
func magnitude(number decimal.Decimal) int32 {
	return int32(len(number.Abs().Coefficient().String())) + number.Exponent() - 1
}

// roundOut rounds away from zero, to a multiple of step.
func roundOut(number, step decimal.Decimal) decimal.Decimal {
	steps, rest := number.QuoRem(step, 0)
	return steps.Add(decimal.NewFromInt(int64(rest.Sign()))).Mul(step)
}

// place returns how far along the axis a value is, from 0 to 1.
func (a axis) place(value decimal.Decimal) float64 {
	return value.Sub(a.low).DivRound(a.high.Sub(a.low), 6).InexactFloat64()
}

// ticks lists the axis's numbers, from the highest down.
func (a axis) ticks() (ticks []decimal.Decimal) {
	for tick := a.high; tick.GreaterThanOrEqual(a.low); tick = tick.Sub(a.step) {
		ticks = append(ticks, tick)
	}
	return ticks
}

// short writes a round number in few characters: €1.5M, 20K, 2e21.
func (d Data) short(number decimal.Decimal) string {
	size, power := number.Abs(), magnitude(number)
	text := d.Language.Say("%s", size)
	switch {
	case number.IsZero():
	case power >= 15 || power < -4:
		text = d.Language.Say("%s", size.Shift(-power)) + "e" + strconv.Itoa(int(power))
	case power >= 3:
		text = d.Language.Text(abbreviated(size.Shift(-power/3*3), power/3))
	}
	if d.Currency != "" {
		text = d.Language.InCurrency(text, d.Currency)
	}
	if number.IsNegative() {
		return "-" + text
	}
	return text
}

// abbreviated is a number of thousands, for a step of 1, and so on up to trillions.
func abbreviated(number decimal.Decimal, step int32) message.Text {
	switch step {
	case 1:
		return message.New("%sK", number)
	case 2:
		return message.New("%sM", number)
	case 3:
		return message.New("%sB", number)
	}
	return message.New("%sT", number)
}
