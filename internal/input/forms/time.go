package forms

import (
	"reflect"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/input/notation"
)

var notTime = problemf("must be a date and a time of day, such as 2026-12-31 14:30")

// timeCodec stores an instant with its zone: 2026-12-31T14:30:00+01:00[Europe/Paris].
type timeCodec struct{}

func (timeCodec) read(typed string, zone *time.Location) (string, error) {
	instant, err := readTime(typed, zone)
	return formatInstant(instant), err
}

func (timeCodec) load(canonical string, into reflect.Value) error {
	instant, err := parseInstant(canonical)
	into.Set(reflect.ValueOf(instant))
	return err
}

func (timeCodec) store(value reflect.Value) (string, error) {
	return formatInstant(value.Interface().(time.Time)), nil
}

func (timeCodec) compare(a, b string) int {
	x, _ := parseInstant(a)
	y, _ := parseInstant(b)
	return x.Compare(y)
}

// readTime reads a date and a time of day, in zone unless it has an offset.
func readTime(typed string, zone *time.Location) (time.Time, error) {
	wall, clock, err := readWallTime(typed)
	if err != nil {
		return time.Time{}, err
	}
	if !clock.HasOffset {
		return onlyInstant(wall, zone)
	}
	instant := wall.Add(-clock.Offset).In(zone)
	if instant.Year() < 1 || instant.Year() > 9999 {
		return time.Time{}, noSuchDay
	}
	return instant, nil
}

// readWallTime reads a date and a time of day as a wall clock shows them. wall
// holds them as if they were in UTC, whatever offset clock has.
func readWallTime(typed string) (wall time.Time, clock notation.Clock, err error) {
	date := notation.ParseDate(typed)
	clock, ok := notation.ParseClock(date.Clock)
	if !ok {
		return time.Time{}, clock, notTime
	}
	day, err := onlyDay(date, notTime)
	return day.Midnight().Add(clock.SinceMidnight), clock, err
}

// formatInstant writes an instant's canonical text.
func formatInstant(instant time.Time) string {
	name := instant.Location().String()
	if !hasWholeMinuteOffset(instant) {
		instant = instant.UTC()
	}
	return instant.Format(time.RFC3339Nano) + "[" + name + "]"
}

// parseInstant reads canonical text. It restores the named zone if this process agrees on its offset,
// and otherwise a fixed zone, so that the clock reads as it was typed.
func parseInstant(canonical string) (time.Time, error) {
	stamp, name, _ := strings.Cut(strings.TrimSuffix(canonical, "]"), "[")
	instant, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil {
		return time.Time{}, err
	}
	_, stored := instant.Zone()
	if zone := loadZone(name); zone != nil {
		local := instant.In(zone)
		if _, offset := local.Zone(); offset == stored || !hasWholeMinuteOffset(local) {
			return local, nil
		}
	}
	return instant.In(time.FixedZone(name, stored)), nil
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
	wall := local.UTC().Add(time.Duration(offset) * time.Second)
	if len(instantsAt(wall, zone)) == 1 {
		return local.Format(layout)
	}
	if !hasWholeMinuteOffset(local) {
		return local.UTC().Format(time.RFC3339Nano)
	}
	return local.Format(layout + "-07:00")
}
