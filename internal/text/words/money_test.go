package words_test

import (
	"testing"

	"github.com/rundesk/rundesk/internal/text/words"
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
		if got := words.Money(c.number, c.code); got != c.want {
			t.Errorf("Money(%q, %q) = %q, want %q", c.number, c.code, got, c.want)
		}
	}
}
