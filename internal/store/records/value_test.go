package records_test

import (
	"testing"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/store/records"
)

func TestDecimalsAreWrittenAsTheirOwnPackageWritesThem(t *testing.T) {
	numbers := []decimal.Decimal{{}}
	for _, text := range []string{"0", "0.00", "-0.05", "12.50", "100", "100.0", "-7", "1e3", "1e-19", "999999999999999999", "-9999999999999999999.10", "0.000000000000000001"} {
		numbers = append(numbers, decimal.RequireFromString(text))
	}
	for _, number := range numbers {
		if got, want := records.FormatDecimal(number), number.StringFixed(max(0, -number.Exponent())); got != want {
			t.Errorf("FormatDecimal gives %s, want %s", got, want)
		}
		if got, want := records.ShortestDecimal(number), number.String(); got != want {
			t.Errorf("ShortestDecimal gives %s, want %s", got, want)
		}
	}
}
