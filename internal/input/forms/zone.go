package forms

import (
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // a worker's image may have no zone database
)

// This file deals with time zones, and the times that their clock changes skip or repeat.

// IsRepeatedTime reports whether typed is a time of day with no offset that the clocks of zone
// show twice. A form refuses it until an offset is added, which a datetime-local control cannot hold.
func IsRepeatedTime(typed string, zone *time.Location) bool {
	wall, clock, err := readWallTime(typed)
	return err == nil && !clock.HasOffset && len(instantsAt(wall, orUTC(zone))) > 1
}

// onlyInstant returns the instant at which the clocks of zone show wall, if there is exactly one.
func onlyInstant(wall time.Time, zone *time.Location) (time.Time, error) {
	instants := instantsAt(wall, zone)
	switch len(instants) {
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
		_, actual := candidate.Zone()
		if actual == offset && !slices.ContainsFunc(instants, candidate.Equal) {
			instants = append(instants, candidate)
		}
	}
	return instants
}

func orUTC(zone *time.Location) *time.Location {
	if zone == nil {
		return time.UTC
	}
	return zone
}

// hasWholeMinuteOffset is false for the local mean times that came before
// standard zones, whose offsets RFC 3339 cannot write.
func hasWholeMinuteOffset(t time.Time) bool {
	_, offset := t.Zone()
	return offset%60 == 0
}

// zones caches time.LoadLocation, which reads a file on every call.
var zones sync.Map

// loadZone returns the zone of that name, or nil if there is none.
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
