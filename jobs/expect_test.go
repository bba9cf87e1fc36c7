package jobs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

type counts = models.Counts

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, what, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%s is %q, which lacks %q", what, text, part)
	}
}

// expect checks a run's state and counts, and what must hold of every run.
func (w *world) expect(id string, state models.State, want counts) *models.Run {
	w.t.Helper()
	run := w.get(id)
	if run.State != state || run.Counts != want {
		w.t.Fatalf("the run is %s with %+v (%s %s), want %s with %+v", run.State, run.Counts, run.Error, run.ErrorDetail, state, want)
	}
	same(w.t, "failure rows", w.number("SELECT count(*) FROM rundesk.run_failures WHERE run_id = ?", id), want.Problems())
	same(w.t, "grouped failures",
		w.number("SELECT coalesce(sum(count), 0) FROM rundesk.run_failure_groups WHERE run_id = ?", id), want.Problems())
	events := w.events(id)
	first := slices.IndexFunc(events, func(kind string) bool {
		return slices.Contains([]models.State{models.Completed, models.Failed, models.Cancelled, models.Expired}, models.State(kind))
	})
	if run.Active() && first >= 0 || !run.Active() && (first != len(events)-1 || events[first] != string(state)) {
		w.t.Errorf("a %s run has the timeline %v", state, events)
	}
	return run
}

func (w *world) events(id string) (kinds []string) {
	w.t.Helper()
	w.must(w.db.Raw("SELECT kind FROM rundesk.run_events WHERE run_id = ? ORDER BY id", id).Scan(&kinds).Error)
	return kinds
}

// expectTimeline takes events as "kind" or "kind by actor".
func (w *world) expectTimeline(id string, want ...string) {
	w.t.Helper()
	var got []string
	w.must(w.db.Raw("SELECT concat_ws(' by ', kind, nullif(actor, '')) FROM rundesk.run_events WHERE run_id = ? ORDER BY id", id).Scan(&got).Error)
	same(w.t, "timeline", got, want)
}

// expectHits takes one digit for each item, in key order.
func (w *world) expectHits(want string) {
	w.t.Helper()
	if got := w.hits(); got != want {
		w.t.Errorf("committed effects by item:\n got %s\nwant %s", got, want)
	}
}

func (w *world) hits() (digits string) {
	w.t.Helper()
	w.must(w.db.Raw("SELECT string_agg(hits::text, '' ORDER BY id) FROM items").Scan(&digits).Error)
	return digits
}

func ones(n int) string  { return strings.Repeat("1", n) }
func zeros(n int) string { return strings.Repeat("0", n) }

func (w *world) failures(id string) []models.Failure {
	w.t.Helper()
	failures, err := runstore.Failures(w.db, id, "", 0, 10_000)
	w.must(err)
	return failures
}

// expectFailures takes failures as "key disposition".
func (w *world) expectFailures(id string, want ...string) {
	w.t.Helper()
	same(w.t, "failures", w.failedKeys(id), want)
}

func (w *world) failedKeys(id string) (keys []string) {
	w.t.Helper()
	for _, failure := range w.failures(id) {
		keys = append(keys, failure.Key+" "+string(failure.Disposition))
	}
	return keys
}
