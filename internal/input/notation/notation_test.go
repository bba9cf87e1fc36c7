package notation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/input/notation"
)

func TestANumberHasAReadingUnderEachConventionThatFits(t *testing.T) {
	for text, want := range map[string]string{
		"12":        "[decimal-point 12 decimal-comma 12] unique",
		"1.250":     "[decimal-point 1.250 decimal-comma 1250] ambiguous",
		"1.234,5":   "[decimal-comma 1234.5] unique",
		"1,234.5e2": "[decimal-point 123450] unique",
		"USD 5":     "[decimal-point 5 decimal-comma 5] unique $",
		"(0.5)":     "[decimal-point -0.5] unique accounting",
		"12,- €":    "[decimal-comma 12.00] unique € accounting",
		"1,23,4":    "[]",
		"1e+-3":     "[]",
	} {
		number := notation.ParseNumber(text)
		var readings []any
		for _, reading := range number.Readings {
			readings = append(readings, reading.Convention, reading.Value.Expand())
		}
		got := fmt.Sprint(readings) + verdict(number.Readings) + note(number.Currency != "", number.Currency) + note(number.Accounting, "accounting")
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestADateHasAReadingUnderEachConventionThatFits(t *testing.T) {
	for text, want := range map[string]string{
		"03/04/2026":               "[{day-first 2026-04-03} {month-first 2026-03-04}] ambiguous numeric",
		"4/4/2026":                 "[{day-first 2026-04-04} {month-first 2026-04-04}] unique numeric",
		"13/04/26":                 "[{day-first 2026-04-13} {year-first 2013-04-26}] ambiguous numeric short",
		"31.12-2026":               "[{day-first 2026-12-31}] unique numeric mixed",
		"12/31/2026 at 2:30 p.m.":  "[{month-first 2026-12-31}] unique numeric 2:30 PM",
		"Wednesday, March 4, 2026": "[{day-first 2026-03-04} {month-first 2026-03-04} {year-first 2026-03-04}] unique",
		"2026-02-30":               "[] numeric",
		"soon":                     "[]",
	} {
		date := notation.ParseDate(text)
		got := fmt.Sprint(date.Readings) + verdict(date.Readings) + note(date.Numeric, "numeric") +
			note(date.MixedSeparators, "mixed") + note(date.ShortYear, "short") + note(date.Clock != "", date.Clock)
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func verdict[V comparable](readings notation.Readings[V]) string {
	_, unique := readings.Unique()
	return note(unique, "unique") + note(readings.Ambiguous(), "ambiguous")
}

func note(applies bool, word string) string {
	if !applies {
		return ""
	}
	return " " + word
}

func TestClocks(t *testing.T) {
	for text, want := range map[string]notation.Clock{
		"12:05 AM":        {SinceMidnight: 5 * time.Minute},
		"12:00 PM UTC":    {SinceMidnight: 12 * time.Hour, HasOffset: true},
		"0:00:01,5 -0530": {SinceMidnight: 1500 * time.Millisecond, Offset: -330 * time.Minute, HasOffset: true},
	} {
		if got, ok := notation.ParseClock(text); !ok || got != want {
			t.Errorf("%q: got %+v, %t", text, got, ok)
		}
	}
	for _, text := range []string{"", "24:00", "13:00 PM", "0:30 AM", "10:60", "10:00:60", "10:00+24:00", "10:00+1"} {
		if _, ok := notation.ParseClock(text); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}
