package forms_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/input/forms"
)

// checkReadings types each key into the field, in Paris. The value is the
// canonical text wanted or, after "!", part of the message.
func checkReadings(t *testing.T, input reflect.Type, cases map[string]string) {
	t.Helper()
	form := compileType(t, input)
	for typed, want := range cases {
		parsed, problems, err := form.Parse(t.Context(), forms.Values{"v": {typed}}, forms.Env{Zone: zone(t, "Europe/Paris")})
		switch message, refused := strings.CutPrefix(want, "!"); {
		case err != nil:
			t.Errorf("%.40q: %v", typed, err)
		case refused && (problems == nil || !strings.Contains(problems["v"].String(), message)):
			t.Errorf("%.40q: got %v %v, want a message with %q", typed, parsed, problems, message)
		case !refused && (parsed == nil || strings.Join(parsed.Values["v"], "|") != want):
			t.Errorf("%.40q: got %v %v, want %q", typed, parsed, problems, want)
		}
	}
}

func TestReadingDecimals(t *testing.T) {
	checkReadings(t, single[decimal.Decimal](``), map[string]string{
		" 12,50 ": "12.50", "1 234,5": "1234.5", "1,234.50": "1234.50", "1.234,50": "1234.50", "1'234.5": "1234.5",
		"1\u00a0234,5": "1234.5", "1\u202f234,567": "1234.567", "\u200b12\u200b.5": "12.5", "\u22123": "-3", "１２．５": "12.5",
		"1.234": "1.234", "0,123": "0.123", "1234,567": "1234.567", "1,234,567": "1234567", "1.234.567": "1234567",
		"12,34,567.8": "1234567.8", ".5": "0.5", "+7.": "7", "1.5e3": "15e2", "1e-3": "0.001", "-0": "0", "": "",
		"1,234": "!two ways", "-12,500": "!two ways",
		"1,2,3": "!a number", "1,23.4": "!a number", "12 34": "!a number", "1.234,567.8": "!a number", "1.5 5": "!a number",
		"1 ,5": "!a number", ".": "!a number", "-": "!a number", "--1": "!a number", "NaN": "!a number", "0x10": "!a number",
		"$5": "!a number", "2²": "!a number", "1_000": "!a number",
		"1e999999999": "!exponent", "1e99999999999": "!exponent", strings.Repeat("9", 101): "!at most 100 digits",
	})
	checkReadings(t, single[decimal.Decimal](`form:",scale=2,min=0.01,max=1000"`), map[string]string{
		"0,01": "0.01", "1000.00": "1000.00", "1.500": "!2 decimal places", "0": "!at least 0.01", "1000.01": "!at most 1000",
	})
	checkReadings(t, single[float32](`form:",max=0.1"`), map[string]string{
		"0,10": "0.1", "0.11": "!at most 0.1", "-1e39": "!too far", "1e-60": "!too close", "Inf": "!a number",
	})
}

func TestReadingIntegers(t *testing.T) {
	checkReadings(t, single[int64](``), map[string]string{
		"1,234": "1234", "1 234": "1234", "1.234.567": "1234567", "010": "10", "12.00": "12", "1e3": "1000",
		"-9223372036854775808": "-9223372036854775808", "9223372036854775808": "!at most 9223372036854775807",
		"1.000": "!without a point", "12,5": "!whole number", "ten": "!whole number",
	})
	checkReadings(t, single[uint8](``), map[string]string{"255": "255", "256": "!at most 255", "-1": "!at least 0"})
}

func TestReadingDates(t *testing.T) {
	checkReadings(t, single[time.Time](`form:",date,min=2000-01-01"`), map[string]string{
		"2026-03-04": "2026-03-04", "2026/3/4": "2026-03-04", "13/04/2026": "2026-04-13", "04/13/2026": "2026-04-13",
		"4.4.2026": "2026-04-04", "4 mar 2026": "2026-03-04", "March 4, 2026": "2026-03-04", "2024\u201102\u201129": "2024-02-29",
		"03/04/2026": "!year-month-day", "3.4.2026": "!day first or month first", "13/04/26": "!year-month-day",
		"2026-02-29": "!not a day", "13/13/2026": "!not a day", "0000-01-01": "!not a day", "1999-12-31": "!1 Jan 2000 or later",
	})
}

func TestReadingTimes(t *testing.T) {
	checkReadings(t, single[time.Time](`form:",max=2030-01-01 00:00"`), map[string]string{
		"2026-07-01T14:30":           "2026-07-01T14:30:00+02:00[Europe/Paris]",
		"1 Oct 2026, 12:05:09 am":    "2026-10-01T00:05:09+02:00[Europe/Paris]",
		"2026-01-01 2:30\u202fPM":    "2026-01-01T14:30:00+01:00[Europe/Paris]",
		"2026-01-01T00:00:00.5-0530": "2026-01-01T06:30:00.5+01:00[Europe/Paris]",
		"2026-03-29T02:30":           "!does not exist in Europe/Paris",
		"2026-03-29T03:00":           "2026-03-29T03:00:00+02:00[Europe/Paris]",
		"2026-03-29T02:30+01:00":     "2026-03-29T03:30:00+02:00[Europe/Paris]",
		"2026-10-25T02:30":           "!add +02:00 for the first or +01:00 for the second",
		"2026-10-25T02:30+01:00":     "2026-10-25T02:30:00+01:00[Europe/Paris]",
		"2026-10-25 00:30 UTC":       "2026-10-25T02:30:00+02:00[Europe/Paris]",
		"2030-01-01T01:00":           "2030-01-01T01:00:00+01:00[Europe/Paris]",
		"2030-01-01T01:01":           "!1 Jan 2030, 01:00 CET or earlier",
		"03/04/2026 10:00":           "!day first or month first",
		"2026-01-01":                 "!time of day",
		"2026-01-01 24:00":           "!time of day",
		"2026-01-01 13:00 pm":        "!time of day",
		"2026-01-01 10:00 CST":       "!time of day",
		"9999-12-31T23:59Z":          "!not a day",
	})
}

func TestReadingDurations(t *testing.T) {
	checkReadings(t, single[time.Duration](`form:",max=24h"`), map[string]string{
		"90m": "1h30m", "1 h 30 m": "1h30m", "120m": "2h", "10s": "10s", "1 5m": "!length of time", "5": "!length of time", "25h": "!at most 24h",
	})
}

func TestReadingText(t *testing.T) {
	checkReadings(t, single[string](`form:",required,min=2,max=5"`), map[string]string{
		"\u00a0\ufeffhello\u200b ": "hello", "ééééé": "ééééé", "a\r\nb\rc": "a\nb\nc",
		"ab\x00": "!cannot be stored", "ab\xff": "!cannot be stored", " \u200b": "!is required",
		"a": "!must be at least 2 characters", "abcdef": "!must be at most 5 characters",
	})
	checkReadings(t, single[string](``), map[string]string{strings.Repeat("a", 1001): "!at most 1,000 characters"})
	checkReadings(t, single[sku](``), map[string]string{"\tsku-a1\n": "SKU-A1", "a1": "!is not valid: a1 lacks the prefix"})
}

func TestReadingBooleans(t *testing.T) {
	checkReadings(t, single[bool](``), map[string]string{"on": "true", "No": "false", "": "false", "maybe": "!yes or no"})
	checkReadings(t, single[bool](`form:",required"`), map[string]string{"true": "true", "": "!ticked", "false": "!ticked"})
	checkReadings(t, single[*bool](``), map[string]string{"": "", "false": "false"})
	checkReadings(t, single[*bool](`form:",required"`), map[string]string{"": "!is required", "false": "false"})
}

func TestReadingListsAndChoices(t *testing.T) {
	checkReadings(t, single[[]int](`form:",required,items=3,max=9"`), map[string]string{
		"1\r\n\r\n 2 \n2\n": "1|2|2", "1\n10": "!entry 2 must be at most 9", "1\n2\n3\n4": "!at most 3 entries", "\n \n": "!is required",
	})
	checkReadings(t, single[string](`form:",choices=low|high"`), map[string]string{"\tlow": "low", "LOW": "!one of the choices"})
	checkReadings(t, single[decimal.Decimal](`form:",choices=0.50|1"`), map[string]string{"0,5": "0.50", "x": "!one of the choices"})
}
