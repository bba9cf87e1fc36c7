package forms

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

var notTime = problemf("must be a date and a time of day, such as 2026-12-31 14:30")

var timePattern = regexp.MustCompile(`(?i)^(.+?)(?:T|,? )` +
	`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([ap])m)?` +
	`(?: ?(Z|UTC|([+-])(\d\d)(?::?(\d\d))?))?$`)

// readTime reads a date and a time of day, in zone unless it has an offset.
func readTime(text string, zone *time.Location) (time.Time, error) {
	match := timePattern.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, notTime
	}
	day, err := readDate(match[1])
	if errors.Is(err, notDate) {
		return time.Time{}, notTime
	} else if err != nil {
		return time.Time{}, err
	}
	hour, hourOK := readHour(atoi(match[2]), match[6])
	minute, second, nanosecond := atoi(match[3]), atoi(match[4]), atoi((match[5] + "000000000")[:9])
	offsetHours, offsetMinutes := atoi(match[9]), atoi(match[10])
	if !hourOK || minute > 59 || second > 59 || offsetHours > 23 || offsetMinutes > 59 {
		return time.Time{}, notTime
	}
	wall := time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanosecond, time.UTC)
	if match[7] == "" {
		return onlyInstant(wall, zone)
	}
	offset := time.Duration(offsetHours*60+offsetMinutes) * time.Minute
	if match[8] == "-" {
		offset = -offset
	}
	instant := wall.Add(-offset).In(zone)
	if instant.Year() < 1 || instant.Year() > 9999 {
		return time.Time{}, noSuchDay
	}
	return instant, nil
}

func readHour(hour int, half string) (int, bool) {
	switch strings.ToLower(half) {
	case "a":
		return hour % 12, hour >= 1 && hour <= 12
	case "p":
		return hour%12 + 12, hour >= 1 && hour <= 12
	}
	return hour, hour <= 23
}

func onlyInstant(wall time.Time, zone *time.Location) (time.Time, error) {
	switch instants := instantsAt(wall, zone); len(instants) {
	case 0:
		return time.Time{}, problemf("does not exist in %v, where the clocks skip it: choose an earlier or a later time", zone)
	case 1:
		return instants[0], nil
	default:
		return time.Time{}, problemf("happens twice in %v, where the clocks go back: add %s for the first or %s for the second",
			zone, instants[0].Format("-07:00"), instants[1].Format("-07:00"))
	}
}

// instantsAt lists, earliest first, the instants at which the clocks of zone
// read what wall reads in UTC. time.Date would silently pick one.
func instantsAt(wall time.Time, zone *time.Location) []time.Time {
	var instants []time.Time
	for _, nearby := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		_, offset := wall.Add(nearby).In(zone).Zone()
		candidate := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := candidate.Zone(); actual == offset && !slices.ContainsFunc(instants, candidate.Equal) {
			instants = append(instants, candidate)
		}
	}
	return instants
}

// typedTime writes the value of a datetime-local control, and adds the offset
// only where the clock reading alone would not lead back to the instant.
func typedTime(instant time.Time, zone *time.Location) string {
	local := instant.In(zone)
	layout := "2006-01-02T15:04"
	if local.Second() != 0 || local.Nanosecond() != 0 {
		layout += ":05.999999999"
	}
	_, offset := local.Zone()
	if wall := local.UTC().Add(time.Duration(offset) * time.Second); len(instantsAt(wall, zone)) == 1 {
		return local.Format(layout)
	}
	if !hasWholeMinuteOffset(local) {
		return local.UTC().Format(time.RFC3339Nano)
	}
	return local.Format(layout + "-07:00")
}

func shownTime(local time.Time) string {
	if local.Second() != 0 {
		return local.Format("2 Jan 2006, 15:04:05 MST")
	}
	return local.Format("2 Jan 2006, 15:04 MST")
}

func orUTC(zone *time.Location) *time.Location {
	if zone == nil {
		return time.UTC
	}
	return zone
}
