package service_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/service"
	"github.com/rundesk/rundesk/internal/store/runstore"
)

func TestThePaceOfALongRun(t *testing.T) {
	t.Parallel()
	const hour = int64(3_600_000)
	w := newWorld(t)
	id := w.scheduled()
	// It has run for an hour, since a pause of a month. done gives its count at a time.
	paceOf := func(done func(ms int64) int64, movedMs int64) service.Pace {
		var samples []runstore.Sample
		for ms := int64(0); ms < hour-15_000; ms += 35_000 {
			samples = append(samples, runstore.Sample{Ms: ms, Done: done(ms)})
		}
		for ms := hour - 14_000; ms <= hour; ms += 1000 {
			samples = append(samples, runstore.Sample{Ms: ms, Done: done(ms)})
		}
		w.exec("DELETE FROM rundesk.run_samples")
		w.exec("INSERT INTO rundesk.run_samples VALUES (?, ?::text::json, ?)", id, string(must(json.Marshal(samples))(t)), movedMs)
		w.exec(`UPDATE rundesk.runs SET state = 'running', started_at = now() - interval '30 days', lease_until = now() + interval '1 hour',
			claimed_at = now(), moved_at = now(), stall_after_ms = ?, spent_ms = ?, total = 1000000, succeeded = ?`, hour, hour, done(hour))
		return must(must(w.as("nora").Runs().Get(id))(t).Pace())(t)
	}

	steady := func(ms int64) int64 { return ms / 10 }
	pace := paceOf(steady, hour)
	if n := len(pace.History); n < 30 || n > 60 || pace.History[n-1].To != time.Hour {
		t.Fatalf("the history is %v", pace.History)
	}
	for _, period := range pace.History {
		if period.PerSecond != 100 {
			t.Errorf("%+v is not at 100 a second", period)
		}
	}

	stuck := paceOf(func(ms int64) int64 { return steady(min(ms, hour-60_000)) }, hour-60_000)
	if stuck.Standstill < time.Minute || stuck.Left != 0 || stuck.PerSecond != 0 {
		t.Errorf("a minute after its last record: %+v", stuck)
	}
	slow := paceOf(func(ms int64) int64 { return (ms + 60_000) / 120_000 }, hour-60_000)
	if slow.Standstill != 0 || slow.Left == 0 || slow.PerSecond != 30.0/3600 {
		t.Errorf("a minute into a record that takes two: %+v", slow)
	}
}
