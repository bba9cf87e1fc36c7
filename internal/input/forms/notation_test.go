package forms

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/text/locale"
)

type measures struct {
	Amount decimal.Decimal
	Count  int
	Ratio  float64
	Wait   time.Duration
	Day    time.Time `form:",date"`
	At     time.Time
	Sizes  []float64
	Note   string
	Price  ownMoney
	Maybe  decimal.NullDecimal
	Build  ownVersion
}

type ownMoney struct{ decimal.Decimal }

type ownVersion struct{ major, minor int }

func (v ownVersion) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d.%d", v.major, v.minor), nil
}

func (v *ownVersion) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%d.%d", &v.major, &v.minor)
	return err
}

func notationFor(tag string) Notation {
	l, _ := locale.BuiltIn().Find(tag)
	return NotationOf(l)
}

func TestTextMeansWhatItsWriterMeant(t *testing.T) {
	form, err := Compile(reflect.TypeFor[measures](), Types{})
	if err != nil {
		t.Fatal(err)
	}
	const point, whole, number = "! has a point", "! must be a whole number", "! must be a number"
	for _, c := range []struct{ tag, field, written, want string }{
		{"de", "amount", "1.234,5", "1234.5"}, {"de", "amount", "1.234", "1234"}, {"de", "amount", "0,5", "0.5"},
		{"de", "amount", "1,234", "1.234"}, {"de", "amount", "-1,234", "-1.234"}, {"de", "amount", ",50", "0.50"},
		{"de", "amount", "1.234.567,891", "1234567.891"}, {"de", "amount", "1\u00a0234,5", "1234.5"}, {"de", "amount", "１．２３４", "1234"},
		{"de", "price", "1.234", "1234"}, {"de", "price", "1,25", "1.25"}, {"de", "maybe", "1.5", point}, {"de", "build", "1.234", "1.234"},
		{"de", "amount", "1.5", point}, {"de", "amount", "1.23", point}, {"de", "amount", "0.500", point}, {"de", "amount", "1234.567", point},
		{"de", "amount", "1,234.5", point}, {"de", "amount", "1.234e3", point},
		{"de", "amount", "1,234,567", number}, {"de", "amount", "1,5 €", number}, {"de", "amount", "12,-", number}, {"de", "amount", "viel", number},
		{"de", "count", "1.234", "1234"}, {"de", "count", "1,000", whole}, {"de", "count", "1.5", whole}, {"de", "count", "1,234", whole},
		{"de", "ratio", "1,5e3", "1500"}, {"de", "sizes", "1,5\r\n2.000", "1.5 2000"}, {"de", "sizes", "1,5\n2.5", "! entry 2 has a point"},
		{"de", "wait", "1,5h", "1h30m"}, {"de", "wait", "1.500s", "! must be written with a decimal comma"},
		{"de", "day", "01.02.2026", "2026-02-01"}, {"de", "day", "1.2.2026", "2026-02-01"}, {"de", "day", "2026-01-02", "2026-01-02"},
		{"de", "day", "31.02.2026", "! is not a day"}, {"de", "day", "01.02.26", "! must be a date"},
		{"de", "at", "01.02.2026 14:30", "2026-02-01T14:30:00Z[UTC]"}, {"de", "note", "1.234,5", "1.234,5"},
		{"de-CH", "amount", "1.234", "1.234"}, {"de-CH", "amount", "1’234.50", "1234.50"}, {"de-CH", "day", "01.02.2026", "2026-02-01"},
		// French groups with spaces, so a point may be anything.
		{"fr", "amount", "1 234,5", "1234.5"}, {"fr", "amount", "1.234", "! must be written with a decimal comma"},
		{"en", "amount", "1.234", "1.234"}, {"en", "amount", "1,234", "! could be read two ways"}, {"en", "day", "01.02.2026", "! could be day first"},
	} {
		got := ""
		typed, wrong := notationFor(c.tag).Read(form.Field(c.field), []string{c.written})
		if wrong.IsZero() {
			parsed, problems, err := form.Parse(t.Context(), Values{c.field: typed}, Env{})
			if wrong = problems[c.field]; err == nil && wrong.IsZero() {
				got = strings.Join(parsed.Values[c.field], " ")
			}
		}
		if !wrong.IsZero() {
			got = "! " + wrong.String()
		}
		if got != c.want && (c.want[0] != '!' || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s %q in %s gives %q, want %q", c.field, c.written, c.tag, got, c.want)
		}
	}
}

func TestWhatIsWrittenIsReadBackUnchanged(t *testing.T) {
	form, err := Compile(reflect.TypeFor[measures](), Types{})
	if err != nil {
		t.Fatal(err)
	}
	for name, values := range map[string][]string{
		"amount": {"1.234", "1234", "-0.500", "1234567.891", "12e3"}, "price": {"1.234"}, "build": {"1.234"},
		"count": {"1234", "-1000000"}, "ratio": {"1.5e-7", "NaN"}, "wait": {"1.5s", "1h30m"},
		"day": {"2026-02-01", "2026-02-02", "2026-12-31"}, "at": {"2026-02-01T14:30:00.5"}, "sizes": {"1.234\n1234"},
	} {
		for _, tag := range []string{"de", "de-CH", "fr"} {
			n, field := notationFor(tag), form.Field(name)
			for _, value := range values {
				written := n.Write(field, value)
				typed, wrong := n.Read(field, []string{written})
				if field.Normalize(typed, nil) != field.Normalize([]string{value}, nil) {
					t.Errorf("%s %q is written %q in %s, and read back as %q %s", name, value, written, tag, typed, wrong)
				}
			}
		}
	}
}
