package forms

import (
	"reflect"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a worker's image may have no zone database
)

// timeCodec stores an instant with its zone: 2026-12-31T14:30:00+01:00[Europe/Paris].
type timeCodec struct{}

func (timeCodec) read(typed string, zone *time.Location) (string, error) {
	instant, err := readTime(Plain(typed), zone)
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

func formatInstant(instant time.Time) string {
	name := instant.Location().String()
	if !hasWholeMinuteOffset(instant) {
		instant = instant.UTC()
	}
	return instant.Format(time.RFC3339Nano) + "[" + name + "]"
}

// parseInstant restores the named zone if this process agrees on its offset,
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

// hasWholeMinuteOffset is false for the local mean times that came before
// standard zones, whose offsets RFC 3339 cannot write.
func hasWholeMinuteOffset(t time.Time) bool {
	_, offset := t.Zone()
	return offset%60 == 0
}

// zones caches time.LoadLocation, which reads a file on every call.
var zones sync.Map

func loadZone(name string) *time.Location {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, zone)
	return zone
}
