//go:build unix

package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// recordingTriggers record each effect and each write by a worker that has lost its run. What they write commits with what they saw, or not at all.
const recordingTriggers = `
CREATE FUNCTION count_update() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	INSERT INTO updates VALUES (NEW.job, NEW.id);
	RETURN NULL;
END $$;
CREATE TRIGGER counted AFTER UPDATE ON items FOR EACH ROW EXECUTE FUNCTION count_update();

CREATE TABLE owners (run uuid PRIMARY KEY, owner text NOT NULL);
CREATE TABLE stale_writes (run uuid NOT NULL, what text NOT NULL);
CREATE FUNCTION watch_owner() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
	writer text := current_setting('application_name');
BEGIN
	IF OLD.state = 'pending' AND NEW.state = 'running' THEN
		INSERT INTO owners VALUES (NEW.id, writer) ON CONFLICT (run) DO UPDATE SET owner = writer;
	ELSIF OLD.finished_at IS NOT NULL THEN
		INSERT INTO stale_writes VALUES (NEW.id, writer || ' wrote after the end');
	ELSIF NEW.kind NOT LIKE '%+lanes%' AND (NEW.moved_at <> OLD.moved_at OR NEW.lease_until <> OLD.lease_until)
		AND (OLD.state <> 'running' OR writer <> (SELECT owner FROM owners WHERE run = NEW.id)) THEN
		INSERT INTO stale_writes VALUES (NEW.id, writer || ' wrote without holding it');
	END IF;
	RETURN NULL;
END $$;
CREATE TRIGGER watched AFTER UPDATE ON rundesk.runs FOR EACH ROW EXECUTE FUNCTION watch_owner();

CREATE TABLE lane_owners (run uuid, lane integer, owner text NOT NULL, PRIMARY KEY (run, lane));
CREATE FUNCTION watch_lane_owner() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
	writer text := current_setting('application_name');
BEGIN
	IF OLD.lease_until IS NULL AND NEW.lease_until IS NOT NULL THEN
		INSERT INTO lane_owners VALUES (NEW.run_id, NEW.number, writer) ON CONFLICT (run, lane) DO UPDATE SET owner = writer;
	ELSIF (NEW.position <> OLD.position OR NEW.moved_at <> OLD.moved_at OR NEW.lease_until <> OLD.lease_until)
		AND (OLD.lease_until IS NULL OR writer <> (SELECT owner FROM lane_owners WHERE run = NEW.run_id AND lane = NEW.number)) THEN
		INSERT INTO stale_writes VALUES (NEW.run_id, writer || ' wrote a lane without holding it');
	END IF;
	RETURN NULL;
END $$;
CREATE TRIGGER watched AFTER UPDATE ON rundesk.run_lanes FOR EACH ROW EXECUTE FUNCTION watch_lane_owner();`

// evidence is what became of one job: first as the triggers and the receiver recorded it, then as Rundesk reports it.
type evidence struct {
	job     *job
	updates []int64
	calls   map[int64][]string

	run           *models.Run
	listed        map[models.Disposition][]int64
	recorded      []int64
	events        []string
	interruptions int

	violations []string
}

// violated notes a broken promise. The words before any colon name the promise.
func (e *evidence) violated(format string, args ...any) {
	e.violations = append(e.violations, fmt.Sprintf(format, args...))
}

// checkPromises reports each broken promise once, with how often it broke and a few examples.
func (c *cluster) checkPromises(t *testing.T) {
	const examples = 3
	calls, violations := c.receiver.snapshot(), map[string][]string{}
	for _, j := range c.jobs.all {
		e := &evidence{job: j, calls: calls[j.Job], listed: map[models.Disposition][]int64{}}
		c.collectEvidence(t, e)
		j.kind.promise(e)
		for _, violation := range e.violations {
			promise, detail, _ := strings.Cut(violation, ":")
			violations[promise] = append(violations[promise], fmt.Sprintf("%s%s:%s; events %v", j.Job, j.kind.name, detail, e.events))
		}
	}
	for _, promise := range slices.Sorted(maps.Keys(violations)) {
		cases := violations[promise]
		t.Errorf("%s (%d times)\n%s", promise, len(cases), strings.Join(cases[:min(examples, len(cases))], "\n"))
	}
}

func (c *cluster) collectEvidence(t *testing.T, e *evidence) {
	e.updates = queryValue[[]int64](t, c, "SELECT item FROM updates WHERE job = ? ORDER BY item", e.job.Job)
	runs := queryValue[[]*models.Run](t, c, "SELECT * FROM rundesk.runs WHERE "+runsOfJob, e.job.runArguments())
	if e.job.undone != nil {
		e.job.after = c.rowsOf(t, e.job.undone)
	}
	if len(runs) == 0 {
		return
	}
	if e.run = runs[0]; len(runs) > 1 {
		e.violated("one form made several runs: %d", len(runs))
	}
	type failure struct {
		Item        int64
		Disposition models.Disposition
	}
	for _, f := range queryValue[[]failure](t, c,
		"SELECT key::bigint AS item, disposition FROM rundesk.run_failures WHERE run_id = ? ORDER BY 1", e.run.ID) {
		if e.job.kind.sheet != nil {
			f.Item += e.job.first - firstRow
		}
		e.listed[f.Disposition] = append(e.listed[f.Disposition], f.Item)
	}
	e.recorded = queryValue[[]int64](t, c, "SELECT unnest(keys)::bigint FROM rundesk.run_changes WHERE run_id = ? ORDER BY 1", e.run.ID)
	if e.job.kind.sheet != nil {
		for i := range e.recorded {
			e.recorded[i] += e.job.first - firstRow
		}
	}
	e.events = queryValue[[]string](t, c, "SELECT kind FROM rundesk.run_events WHERE run_id = ? ORDER BY id", e.run.ID)
	if staleWrites := queryValue[[]string](t, c, "SELECT DISTINCT what FROM stale_writes WHERE run = ?", e.run.ID); len(staleWrites) > 0 {
		e.violated("a run was written by a worker that had lost it: %q", staleWrites)
	}
	e.checkTimeline()
}

func (e *evidence) count(kinds ...runstore.EventKind) (n int) {
	for _, event := range e.events {
		if slices.Contains(kinds, runstore.EventKind(event)) {
			n++
		}
	}
	return n
}

func (e *evidence) checkTimeline() {
	losses := e.count(runstore.EventWorkerLost, runstore.EventStalled)
	e.interruptions = losses + e.count(runstore.EventHandedBack)
	if e.run.Attempts != losses {
		e.violated("attempts are not the lost leases and stalls: %d, want %d", e.run.Attempts, losses)
	}
	if e.run.Active() {
		e.violated("a run stayed active: %s at %d of %d", e.run.State, e.run.Position, e.run.Total)
		return
	}
	if e.count("completed", "failed", "cancelled", "expired") != 1 || e.events[len(e.events)-1] != string(e.run.State) {
		e.violated("a run does not end with one final event: it is %s", e.run.State)
	}
}

// updatedOnce wants one committed update of each of the items, and of no other.
func (e *evidence) updatedOnce(want []int64) {
	distinct := slices.Compact(slices.Clone(e.updates))
	if repeats := len(e.updates) - len(distinct); repeats > 0 {
		e.violated("an effect landed more than once: %d repeats", repeats)
	}
	if !slices.Equal(distinct, want) {
		e.violated("the wrong records changed: %d, want %d", len(distinct), len(want))
	}
}

// ended wants the run's state, its counters and its lists of failures to agree with what happened.
func (e *evidence) ended(state models.State, succeeded int, failed, uncertain []int64) {
	if e.run == nil {
		e.violated("a form that was taken made no run")
		return
	}
	if e.run.State != state {
		e.violated("a run ended in the wrong state: %s, want %s; %s %s", e.run.State, state, e.run.Error, e.run.ErrorDetail)
	}
	want := models.Counts{
		Total: e.job.total(), Succeeded: int64(succeeded), Failed: int64(len(failed)), Uncertain: int64(len(uncertain)),
	}
	if e.run.Counts != want {
		e.violated("the counts do not add up: %+v, want %+v", e.run.Counts, want)
	}
	if !slices.Equal(e.listed[models.TargetFailed], failed) || !slices.Equal(e.listed[models.TargetUncertain], uncertain) {
		e.violated("the wrong targets are listed: %v, want %v failed and %v uncertain", e.listed, failed, uncertain)
	}
}

// uncertainOnlyIfInterrupted keeps "uncertain" from excusing more calls than can have been in flight.
func (e *evidence) uncertainOnlyIfInterrupted() {
	if uncertain := len(e.listed[models.TargetUncertain]); uncertain > e.interruptions*concurrency {
		e.violated("too many calls are uncertain: %d after %d interruptions", uncertain, e.interruptions)
	}
}
