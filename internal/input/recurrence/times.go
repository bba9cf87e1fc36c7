package recurrence

import (
	"time"

	"github.com/robfig/cron/v3"

	"github.com/rundesk/rundesk/internal/input/days"
)

// Times are the instants at which a Rule falls due.
//
// Package cron is asked only about readings of the clock, written as times in UTC. Given a zone, it would pass over a day
// whose 02:30 is skipped, and answer twice for one whose 02:30 is repeated.
type Times struct {
	zone *time.Location
	spec *cron.SpecSchedule
	// monthDay is the Day of a monthly rule, and otherwise 0.
	monthDay int
	// hourly is set if the rule has every hour of the day. It then goes on through an hour that is repeated.
	hourly bool
}

const (
	day = 24 * time.Hour
	// longestGap is that between two 29ths of February, around a year such as 2100.
	longestGap = 9 * 366 * day
)

// Next returns the first instant after another. A reading that the clocks skip falls due as they
// jump. One that they show twice falls due the first time, unless the rule is hourly.
func (t *Times) Next(after time.Time) time.Time {
	// unseen is the first reading that the clocks have not shown before the stretch.
	var unseen time.Time
	// From two days back, since after may be within a repeat.
	for _, s := range t.stretches(after.Add(-2*day), after.Add(longestGap)) {
		first := unseen
		if t.hourly {
			first = s.reading(s.from)
		}
		if end := s.reading(s.until); end.After(unseen) {
			unseen = end
		}
		if !s.until.After(after) {
			continue
		}
		passed := first.Add(-time.Second)
		if !s.from.After(after) {
			passed = later(passed, s.reading(after))
		}
		due := later(t.nextReading(passed).Add(-s.offset), s.from)
		if due.Before(s.until) {
			return due.In(t.zone)
		}
	}
	return after.Add(longestGap).In(t.zone)
}

// Latest returns the last instant up to now, given first, which has passed. It does not go through all those in between.
func (t *Times) Latest(first, now time.Time) time.Time {
	latest := first
	for back := time.Minute; back > 0 && now.Add(-back).After(first); back *= 2 {
		if found := t.Next(now.Add(-back)); !found.After(now) {
			latest = found
			break
		}
	}
	for next := t.Next(latest); !next.After(now); next = t.Next(next) {
		latest = next
	}
	return latest
}

// nextReading returns the first reading of the clock that the rule has, after another.
func (t *Times) nextReading(after time.Time) time.Time {
	for {
		next := t.spec.Next(after)
		if next.IsZero() {
			after = after.AddDate(4, 0, 0) // It has looked five years ahead.
			continue
		}
		lastDay := time.Date(next.Year(), next.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
		if t.monthDay == 0 || next.Day() == min(t.monthDay, lastDay) {
			return next
		}
		after = next
	}
}

// stretch is a time in which a zone's clocks do not change.
type stretch struct {
	from, until time.Time
	offset      time.Duration
}

// reading returns what the clocks show at an instant, by the stretch's offset.
func (s stretch) reading(at time.Time) time.Time { return at.UTC().Add(s.offset) }

func (t *Times) stretches(from, until time.Time) (all []stretch) {
	for begins, offset := range days.Offsets(t.zone, from, until) {
		if len(all) > 0 {
			all[len(all)-1].until = begins
		}
		all = append(all, stretch{from: begins, until: until, offset: offset})
	}
	return all
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
