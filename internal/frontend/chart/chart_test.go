package chart

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/text/locale"
)

// dataOf makes one series of numbers, in which "-" is a gap.
func dataOf(numbers, currency string) Data {
	data := Data{Series: make([][]*decimal.Decimal, 1), Currency: currency, Language: locale.English}
	for number := range strings.FieldsSeq(numbers) {
		var value *decimal.Decimal
		if number != "-" {
			value = new(decimal.RequireFromString(number))
		}
		data.Labels, data.Series[0] = append(data.Labels, "row"), append(data.Series[0], value)
	}
	return data
}

func TestAnAxisHasRoundNumbersAroundTheValuesAndZero(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ numbers, currency, want string }{
		{"3 97", "", "100 80 60 40 20 0"},
		{"0 0", "", "1 0"},
		{"- -", "", "1 0"},
		{"1 2", "", "2 1 0"},
		{"-1204.5 3000", "EUR", "€3K €2K €1K €0 -€1K -€2K"},
		{"-7 -3", "", "0 -2 -4 -6 -8"},
		{"0.03 0.11", "", "0.15 0.1 0.05 0"},
		{"1200000", "CHF", "CHF\u00a01.5M CHF\u00a01M CHF\u00a0500K CHF\u00a00"},
		{"9223372036854775807", "", "1e19 8e18 6e18 4e18 2e18 0"},
		{"-1e400 1e400", "", "1e400 5e399 0 -5e399 -1e400"},
		{"1e-400", "", "1e-400 8e-401 6e-401 4e-401 2e-401 0"},
	} {
		plot := Bars(dataOf(c.numbers, c.currency))
		if got := strings.Join(plot.Ticks, " "); got != c.want {
			t.Errorf("%s has the axis %q, want %q", c.numbers, got, c.want)
		}
		if path := plot.Shapes[0].Bars; strings.ContainsAny(path, "NI") {
			t.Errorf("%s is drawn as %s", c.numbers, path)
		}
	}
}

func TestShapesAreToScale(t *testing.T) {
	t.Parallel()
	bars, zero := HorizontalBars(dataOf("-2 3 0", ""))
	line := Lines(dataOf("0 5 - 1", "")).Shapes[0]
	got := []string{Bars(dataOf("3 -2", "")).Shapes[0].Bars, bars[0][0], bars[1][0], bars[2][0], zero, line.Line, Bars(dataOf("1 1e9", "")).Shapes[0].Bars}
	want := []string{
		"M205.00 600.0v-600.0h90.00V600.0zM705.00 600.0v400.0h90.00V600.0z",
		"M400.0 0h-400.0V1000H400.0z", "M400.0 0h600.0V1000H400.0z", "", "M400.0 -500V1500",
		"M125.00 1000.0L375.00 0.0M875.00 800.0",
		"M205.00 1000.0v-5.0h90.00V1000.0zM705.00 1000.0v-1000.0h90.00V1000.0z",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAValueBetweenGapsHasADot(t *testing.T) {
	t.Parallel()
	dots := Lines(dataOf("1 - 2 - "+strings.Repeat("3 ", 30), "")).Shapes[0].Dots
	if n := strings.Count(dots, "M"); n != 2 {
		t.Errorf("%d dots: %s", n, dots)
	}
}
