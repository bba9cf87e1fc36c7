package days

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestDaysOnWhichTheClocksChange(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ zone, date, start, end string }{
		{"America/Santiago", "2026-09-05", "2026-09-05T04:00:00Z", "2026-09-06T04:00:00Z"},
		{"America/Santiago", "2026-09-06", "2026-09-06T04:00:00Z", "2026-09-07T03:00:00Z"}, // no midnight
		{"America/Santiago", "2026-04-04", "2026-04-04T03:00:00Z", "2026-04-05T04:00:00Z"}, // 25 hours
		{"Asia/Amman", "2021-10-29", "2021-10-28T21:00:00Z", "2021-10-29T22:00:00Z"},       // two midnights
		{"America/Havana", "2026-11-01", "2026-11-01T04:00:00Z", "2026-11-02T05:00:00Z"},
		{"Pacific/Apia", "2011-12-30", "2011-12-30T10:00:00Z", "2011-12-30T10:00:00Z"}, // no such day
		{"CET", "2026-07-01", "2026-06-30T22:00:00Z", "2026-07-01T22:00:00Z"},
		{"Asia/Calcutta", "2026-07-01", "2026-06-30T18:30:00Z", "2026-07-01T18:30:00Z"},
		{"Europe/Paris", "2040-12-31", "2040-12-30T23:00:00Z", "2040-12-31T23:00:00Z"},
		{"UTC", "0001-01-01", "0001-01-01T00:00:00Z", "0001-01-02T00:00:00Z"},
	} {
		date, _ := time.Parse(time.DateOnly, c.date)
		zone := zoneNamed(t, c.zone)
		start, end := Start(date, zone).UTC().Format(time.RFC3339), End(date, zone).UTC().Format(time.RFC3339)
		if start != c.start || end != c.end {
			t.Errorf("%s in %s is from %s to %s, want %s to %s", c.date, c.zone, start, end, c.start, c.end)
		}
	}
}

func TestEachDayStartsAtItsFirstInstant(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"America/Santiago", "America/Sao_Paulo", "Asia/Gaza", "Asia/Beirut", "Africa/Cairo", "Atlantic/Azores", "Australia/Lord_Howe", "Pacific/Apia"} {
		zone := zoneNamed(t, name)
		for date := time.Date(2005, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() < 2042; date = date.AddDate(0, 0, 1) {
			start, day := Start(date, zone), date.Format(time.DateOnly)
			if start.Format(time.DateOnly) < day || start.Add(-time.Nanosecond).Format(time.DateOnly) >= day {
				t.Fatalf("%s in %s starts at %s", day, name, start)
			}
		}
	}
}
