package recurrence_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/testkit/leaktest"
)

func TestMain(m *testing.M) { os.Exit(leaktest.Check(m.Run())) }

const layout = "2006-01-02 15:04 -0700"

func instant(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(layout, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func compile(t *testing.T, rule recurrence.Rule) *recurrence.Times {
	t.Helper()
	times, err := rule.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return times
}

func daily(at, zone string) recurrence.Rule {
	return recurrence.Rule{Kind: recurrence.Daily, At: at, Zone: zone}
}

func line(text, zone string) recurrence.Rule {
	return recurrence.Rule{Kind: recurrence.Cron, Line: text, Zone: zone}
}

func TestTheTimesThatFollowAnInstant(t *testing.T) {
	const berlin = "Europe/Berlin"
	for name, c := range map[string]struct {
		rule recurrence.Rule
		// times begins with the instant that they follow.
		times string
	}{
		"a skipped time comes as the clocks jump": {daily("02:30", berlin), "2027-03-27 02:30 +0100, 2027-03-28 03:00 +0200, 2027-03-29 02:30 +0200"},
		"a repeated time comes once":              {daily("02:30", berlin), "2027-10-30 02:30 +0200, 2027-10-31 02:30 +0200, 2027-11-01 02:30 +0100"},
		"asked within the repeat":                 {daily("02:30", berlin), "2027-10-31 02:10 +0100, 2027-11-01 02:30 +0100"},
		"west of Greenwich":                       {daily("01:30", "America/New_York"), "2027-11-06 12:00 -0400, 2027-11-07 01:30 -0400, 2027-11-08 01:30 -0500"},
		"a skipped midnight":                      {daily("00:00", "America/Sao_Paulo"), "2018-11-03 00:00 -0300, 2018-11-04 01:00 -0200, 2018-11-05 00:00 -0200"},
		"a change of half an hour":                {daily("02:15", "Australia/Lord_Howe"), "2027-10-02 02:15 +1030, 2027-10-03 02:30 +1100, 2027-10-04 02:15 +1100"},
		"a skipped day":                           {daily("09:00", "Pacific/Apia"), "2011-12-29 09:00 -1000, 2011-12-31 00:00 +1400, 2011-12-31 09:00 +1400"},
		"several skipped times come as one":       {line("0,30 2,3 * * *", berlin), "2027-03-28 01:00 +0100, 2027-03-28 03:00 +0200, 2027-03-28 03:30 +0200"},
		"hourly through a repeat":                 {line("30 * * * *", berlin), "2027-10-31 01:30 +0200, 2027-10-31 02:30 +0200, 2027-10-31 02:30 +0100, 2027-10-31 03:30 +0100"},
		"hourly through a jump":                   {line("30 * * * *", berlin), "2027-03-28 01:30 +0100, 2027-03-28 03:30 +0200"},
		"cron passes over short months":           {line("0 0 31 * *", "UTC"), "2027-01-31 00:00 +0000, 2027-03-31 00:00 +0000"},
		"a leap day, over 2100":                   {line("0 0 29 2 *", berlin), "2096-02-29 00:00 +0100, 2104-02-29 00:00 +0100"},
		"a named line":                            {line("@weekly", "UTC"), "2027-01-01 00:00 +0000, 2027-01-03 00:00 +0000"},
		"weekly": {
			recurrence.Rule{Kind: recurrence.Weekly, Weekday: time.Monday, At: "6:05", Zone: "Asia/Kathmandu"},
			"2026-12-31 12:00 +0545, 2027-01-04 06:05 +0545, 2027-01-11 06:05 +0545",
		},
		"the 31st is the last of a short month": {
			recurrence.Rule{Kind: recurrence.Monthly, Day: 31, At: "02:30", Zone: berlin},
			"2024-01-31 02:30 +0100, 2024-02-29 02:30 +0100, 2024-03-31 03:00 +0200, 2024-04-30 02:30 +0200, 2024-05-31 02:30 +0200",
		},
	} {
		times, want := compile(t, c.rule), strings.Split(c.times, ", ")
		got, at := want[:1:1], instant(t, want[0])
		for range want[1:] {
			at = times.Next(at)
			got = append(got, at.Format(layout))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestADailyRuleFallsDueOnceOnEachDayOfAYear(t *testing.T) {
	for _, zone := range strings.Fields("Europe/Berlin Europe/Dublin America/Havana America/Santiago Australia/Lord_Howe Africa/Casablanca Antarctica/Troll") {
		for _, at := range strings.Fields("00:00 00:30 01:30 02:00 02:30 03:00 23:30") {
			times := compile(t, daily(at, zone))
			due := times.Next(instant(t, "2027-12-25 00:00 +0000"))
			for range 380 {
				next := times.Next(due)
				if want := time.Date(due.Year(), due.Month(), due.Day()+1, 0, 0, 0, 0, time.UTC); next.YearDay() != want.YearDay() {
					t.Fatalf("%s in %s: %v is followed by %v", at, zone, due, next)
				}
				due = next
			}
		}
	}
}

func TestTheLatestTimeAfterDowntime(t *testing.T) {
	first, now := instant(t, "1990-01-01 02:30 +0000"), instant(t, "2027-01-05 01:00 +0000").Add(time.Second)
	for text, want := range map[string]string{
		"* * * * *": "2027-01-05 01:00 +0000", "30 2 * * *": "2027-01-04 02:30 +0000", "* * 1 6 *": "2026-06-01 23:59 +0000",
	} {
		if got := compile(t, line(text, "UTC")).Latest(first, now).Format(layout); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if got := compile(t, daily("02:30", "UTC")).Latest(first, first.Add(time.Hour)); !got.Equal(first) {
		t.Errorf("with none missed: got %v", got)
	}
}

func TestAFaultyRuleNamesItsPart(t *testing.T) {
	for want, rules := range map[string][]recurrence.Rule{
		"every must be daily":            {{Zone: "UTC"}},
		"at must be a time":              {daily("", "UTC"), daily("24:00", "UTC"), daily("2:30 pm", "UTC")},
		"zone must be the name":          {daily("02:30", ""), daily("02:30", "Local"), daily("02:30", "Mars/Olympus"), daily("02:30", "a\x00")},
		"weekday must be":                {{Kind: recurrence.Weekly, Weekday: 7, At: "02:30", Zone: "UTC"}},
		"day must be":                    {{Kind: recurrence.Monthly, Day: 32, At: "02:30", Zone: "UTC"}},
		"cron must have five fields":     {line("", "UTC"), line("* * * * * *", "UTC"), line("@every 1s", "UTC")},
		"cron cannot be read":            {line("60 * * * *", "UTC"), line("*/0 * * * *", "UTC"), line("@sometimes", "UTC"), line("@every 1s * * *", "UTC")},
		"cron cannot name a time zone":   {line("TZ=UTC", "UTC"), line("CRON_TZ=UTC * * * *", "UTC")},
		"cron names no time that exists": {line("0 0 30 2 *", "UTC"), line(", * * * *", "UTC"), line("* * * , *", "UTC")},
		"cron must be text of at most":   {line(strings.Repeat("1,", 300)+"1 * * * *", "UTC"), line("\x00 * * * *", "UTC")},
	} {
		for _, rule := range rules {
			_, err := rule.Compile()
			if _, ok := errors.AsType[*recurrence.Problem](err); !ok || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%+v: got %v, want %q", rule, err, want)
			}
		}
	}
}

func TestDatesKeepTheirDistanceFromTheDay(t *testing.T) {
	made, due := instant(t, "2026-12-31 23:30 -0800"), instant(t, "2027-03-28 00:30 +0100")
	for typed, want := range map[string]string{
		"2026-12-01": "2027-02-26", "2027-01-01T09:00": "2027-03-29T09:00", "2026-12-31\r\n\r\n 2026-12-30": "2027-03-28\n2027-03-27",
		"1600-01-01": "1600-03-28", "": "",
	} {
		moving, ok := recurrence.MakeMoving(typed, made)
		if got := recurrence.ResolveDates(moving, due); !ok || got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
	if _, ok := recurrence.MakeMoving("1 Dec 2026", made); ok {
		t.Error("a date in another notation was taken")
	}
	for typed, want := range map[string]string{"today": "2027-03-28", "2020-01-01": "2020-01-01", "today-x": "today-x"} {
		if got := recurrence.ResolveDates(typed, due); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestADateThatMovesIsPutIntoWords(t *testing.T) {
	for typed, want := range map[string]string{
		"today": "The day of the run", "today-1": "1 day before the run", "today+1200": "1,200 days after the run",
		"today-7T09:00": "7 days before the run, 09:00", "2020-01-01": "2020-01-01", "today-x": "today-x",
	} {
		if got := recurrence.DescribeDate(typed).String(); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
