package notation

import (
	"regexp"
	"strings"
	"time"
)

// Clock is a time of day.
type Clock struct {
	SinceMidnight time.Duration
	// Offset is how far the clock is ahead of UTC, if HasOffset.
	Offset    time.Duration
	HasOffset bool
}

var (
	// trailingClock only finds where a time of day starts, so that the date before a faulty one can be read.
	trailingClock = regexp.MustCompile(
		`(?i)(?:T|,? (?:at )?)(\d\d?:\d\d[^a-z]*(?:[ap]\.?m\.?)?(?: ?(?:Z|UTC|GMT|[+-][\d:]+))?)$`)
	clockSpellings = strings.NewReplacer("A.M.", "AM", "P.M.", "PM", "GMT", "UTC")

	validClock = regexp.MustCompile(`^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?` + // 2:30:00.5
		`(?: ?([AP])M)?` +
		`(?: ?(Z|UTC|([+-])(\d\d)(?::?(\d\d))?))?$`)
	midnight = regexp.MustCompile(`^(?:0?0:00(?::00(?:[.,]0+)?)?|12:00(?::00)? ?AM)(?: ?(?:Z|UTC|[+-][\d:]+))?$`)
)

// cutClock splits a time of day off the end of text, and respells it for ParseClock.
func cutClock(text string) (date, clock string) {
	match := trailingClock.FindStringSubmatch(text)
	if match == nil {
		return text, ""
	}
	return strings.TrimSuffix(text, match[0]), clockSpellings.Replace(strings.ToUpper(match[1]))
}

// ParseClock reads a Date's Clock, such as "14:30", "2:30 PM" or "14:30:00.5+01:00".
func ParseClock(text string) (Clock, bool) {
	match := validClock.FindStringSubmatch(text)
	if match == nil {
		return Clock{}, false
	}
	hour, hourOK := hourOfDay(atoi(match[1]), match[5])
	minute, second := atoi(match[2]), atoi(match[3])
	nanosecond := atoi((match[4] + "000000000")[:9])
	offsetHours, offsetMinutes := atoi(match[8]), atoi(match[9])
	if !hourOK || minute > 59 || second > 59 || offsetHours > 23 || offsetMinutes > 59 {
		return Clock{}, false
	}
	clock := Clock{
		SinceMidnight: time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(nanosecond),
		Offset:        time.Duration(offsetHours*60+offsetMinutes) * time.Minute,
		HasOffset:     match[6] != "",
	}
	if match[7] == "-" {
		clock.Offset = -clock.Offset
	}
	return clock, true
}

// hourOfDay converts an hour to the 24-hour clock. half is "A" for AM, "P" for PM, or "".
func hourOfDay(hour int, half string) (int, bool) {
	switch half {
	case "A":
		return hour % 12, hour >= 1 && hour <= 12
	case "P":
		return hour%12 + 12, hour >= 1 && hour <= 12
	}
	return hour, hour <= 23
}

// IsMidnight reports whether a Date's Clock is midnight, with whatever offset. Programs
// add such a time to a value that is only a date.
func IsMidnight(clock string) bool { return midnight.MatchString(clock) }
