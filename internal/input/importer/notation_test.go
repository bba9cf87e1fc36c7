package importer

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/notation"
)

// spelled is a cell's value under each convention, in their order, or "" where there is none.
type spelled [3]string

// unknownCentury stands for the first two digits of a year that could be in either century.
const unknownCentury = "??"

func spell(all readings, conventions []notation.Convention) (texts spelled) {
	for i, convention := range conventions {
		value, ok := all.Under(convention)
		switch {
		case value.day.CenturyUnknown:
			texts[i] = unknownCentury + value.String()[2:]
		case ok:
			texts[i] = value.String()
		}
	}
	return texts
}

func spellNumber(text string) spelled {
	return spell(numberReadings(notation.ParseNumber(text)), notation.NumberConventions)
}

func spellDate(text string) spelled {
	return spell(dateReadings(notation.ParseDate(text)), notation.DateConventions)
}

// numbers gives the readings with a decimal point and with a decimal comma.
var numbers = map[string]spelled{
	"12": {"12", "12"}, "007": {"7", "7"}, "+3": {"3", "3"}, "-0": {"0", "0"}, "１２": {"12", "12"},
	"12.50": {"12.50"}, ".5": {"0.5"}, "0.250": {"0.250"}, "1234.567": {"1234.567"}, "12,5": {"", "12.5"},
	"1.250": {"1.250", "1250"}, "1,250": {"1250", "1.250"},
	"1,234.5": {"1234.5"}, "1.234,5": {"", "1234.5"}, "1,234,567": {"1234567"}, "12,34,567.5": {"1234567.5"},
	"1\u00a0234,5": {"", "1234.5"}, "1’234.5": {"1234.5"}, "1 234": {"1234", "1234"},
	"$1,234.50": {"1234.50"}, "12,50 €": {"", "12.50"}, "R$ 5": {"5", "5"}, "5 CHF": {"5", "5"}, "12,- €": {"", "12.00"},
	"(75.63)": {"-75.63"}, "$ (5)": {"-5", "-5"}, "-$5": {"-5", "-5"}, "75.63-": {"-75.63"}, "−5": {"-5", "-5"},
	"1.25E+01": {"12.5"}, "5e-2": {"0.05", "0.05"}, "1.234E+3": {"1234"},
	"": {}, "-": {}, ".": {}, "$": {}, ",-": {}, "$.-": {}, "(-5)": {}, "--5": {}, "5%": {}, "50¢": {}, "$5€": {}, "5k": {}, "NaN": {},
	"1,23,4": {}, "1.2.3": {}, "12 34": {}, "1,234.5,6": {}, "1e999": {}, "0x10": {}, "1-2": {}, "about 5": {},
}

func TestNumbers(t *testing.T) {
	for text, want := range numbers {
		if got := spellNumber(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func always(day string) spelled { return spelled{day, day, day} }

// dates gives the readings day first, month first and year first.
var dates = map[string]spelled{
	"03/04/2026": {"2026-04-03", "2026-03-04"}, "31.12.2026": {"2026-12-31"}, "12-31-2026": {"", "2026-12-31"},
	"3/4/26": {"2026-04-03", "2026-03-04"}, "03/04/05": {"2005-04-03", "2005-03-04", "2003-04-05"},
	"31/12/99": {"1999-12-31"}, "31/12/45": {"??45-12-31"}, "31. 12. 2026": {"2026-12-31"},
	"31/12/2026 2:30 pm": {"2026-12-31 2:30 PM"}, "2026-03-04T14:30:00+01:00": always("2026-03-04 14:30:00+01:00"),
	"": {}, "2026-02-30": {}, "13/13/2026": {}, "3/4": {}, "Mar-26": {}, "March 2026": {}, "1.2-2026": {}, "0000-01-01": {},
	"4 Smarch 2026": {}, "46085": {}, "04032026": {}, "1/2/202": {}, "2026-03-04 14:30 EST": {},
}

var fourthOfMarch = []string{
	"2026-03-04", "2026/3/4", "2026.03.04", "20260304", "4 Mar 2026", "04-MAR-26", "4th March, 2026", "March 4, 2026", "04MAR2026",
	"Wednesday, March 4, 2026", "Mar. 4 2026", "2026-Mar-04", "4. März 2026", "4 de marzo de 2026", "2026年3月4日",
}

func TestDates(t *testing.T) {
	for text, want := range dates {
		if got := spellDate(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for _, text := range fourthOfMarch {
		if got := spellDate(text); got != always("2026-03-04") {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for text := range numbers {
		f.Add(text)
	}
	canonical := regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:\.\d+)?$`)
	machine := regexp.MustCompile(`^[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d\d?)?$`)
	notDigit := regexp.MustCompile(`\D`)
	significant := func(text string) string { return strings.Trim(notDigit.ReplaceAllString(text, ""), "0") }
	f.Fuzz(func(t *testing.T, text string) {
		n := notation.ParseNumber(text)
		all := spellNumber(text)
		for _, reading := range all {
			if reading == "" {
				continue
			}
			if !canonical.MatchString(reading) || !strings.ContainsAny(notation.Normalize(text), "0123456789") ||
				!n.Scientific && significant(reading) != significant(notation.Normalize(text)) {
				t.Fatalf("%q is read as %q", text, reading)
			}
		}
		if machine.MatchString(text) && !decimal.RequireFromString(all[0]).Equal(decimal.RequireFromString(text)) {
			t.Fatalf("%q is read as %q", text, all[0])
		}
	})
}

func FuzzDate(f *testing.F) {
	for text := range dates {
		f.Add(text)
	}
	for _, text := range fourthOfMarch {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, reading := range spellDate(text) {
			if reading == "" || strings.HasPrefix(reading, unknownCentury) {
				continue
			}
			day, err := time.Parse(time.DateOnly, reading[:10])
			if err != nil || !strings.Contains(notation.Normalize(text), day.Format("06")) || !strings.Contains(notation.Normalize(text), day.Format("2")) {
				t.Fatalf("%q is read as %q", text, reading)
			}
			// The file of failed rows depends on this.
			if again := spellDate(reading); again != always(reading) {
				t.Fatalf("%q is read as %q, and that as %q", text, reading, again)
			}
		}
	})
}
