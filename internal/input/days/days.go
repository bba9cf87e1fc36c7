// Package days finds where calendar days begin in a time zone. It is done in Go alone, since PostgreSQL reads some zones'
// names another way ("CET" has no summer time there) and lacks others.
package days

import (
	"iter"
	"time"
)

// Start returns the first instant of the day that date's own clock shows. time.Date does not serve: where midnight is
// skipped it may answer with the evening before, and where midnight comes twice, with the second.
// A day that the zone skipped starts with the next one.
func Start(date time.Time, zone *time.Location) time.Time {
	const largestOffset = 26 * time.Hour
	midnight := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, time.UTC)
	var start time.Time
	first := true
	for from, offset := range Offsets(zone, midnight.Add(-largestOffset), midnight.Add(largestOffset)) {
		if !first && start.Before(from) {
			break
		}
		start, first = midnight.Add(-offset), false
		if start.Before(from) {
			start = from
		}
	}
	return start.In(zone)
}

// End returns the first instant after that day.
func End(date time.Time, zone *time.Location) time.Time {
	return Start(time.Date(date.Year(), date.Month(), date.Day()+1, 0, 0, 0, 0, time.UTC), zone)
}

// Offsets yields a zone's offset from UTC at from, and then each change of it before until, with its instant.
func Offsets(zone *time.Location, from, until time.Time) iter.Seq2[time.Time, time.Duration] {
	return func(yield func(time.Time, time.Duration) bool) {
		previous := 0
		for at := from.In(zone); at.Before(until); {
			_, offset := at.Zone()
			if (at.Equal(from) || offset != previous) && !yield(at, time.Duration(offset)*time.Second) {
				return
			}
			previous = offset
			_, end := at.ZoneBounds()
			if end.IsZero() {
				return
			}
			// On the last day of a leap year, ZoneBounds answers with an end that has passed.
			if !end.After(at) {
				end = at.Add(time.Hour)
			}
			at = end
		}
	}
}
