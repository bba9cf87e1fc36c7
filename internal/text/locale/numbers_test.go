package locale_test

import (
	"testing"

	"github.com/rundesk/rundesk/internal/text/locale"
)

func TestMoney(t *testing.T) {
	for _, c := range []struct{ number, code, want string }{
		{"1204.5", "EUR", "€1,204.50"},
		{"-0.125", "USD", "-$0.125"},
		{"12.5000", "usd", "$12.50"},
		{"1200.00", "JPY", "¥1,200"},
		{"3", "KWD", "KWD\u00a03.000"},
		{"0.10", "BTC", "BTC\u00a00.10"},
		{"NaN", "EUR", "NaN"},
		{"", "EUR", ""},
	} {
		if got := locale.English.Money(c.number, c.code); got != c.want {
			t.Errorf("Money(%q, %q) = %q, want %q", c.number, c.code, got, c.want)
		}
	}
}

func TestGermanNumbersAreExact(t *testing.T) {
	german := locale.BuiltIn().Choose("de")
	for got, want := range map[string]string{
		german.Grouped("-12345678901234567890.120"): "-12.345.678.901.234.567.890,120",
		german.Grouped("1e+21"):                     "1e+21",
		german.Money("-1204.5", "EUR"):              "-1.204,50\u00a0€",
		german.Money("3", "KWD"):                    "3,000\u00a0KWD",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
