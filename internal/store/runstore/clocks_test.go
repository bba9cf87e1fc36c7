package runstore_test

import (
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

func TestRunExpiresOnceItHasWaitedForTheQueueTTL(t *testing.T) {
	t.Parallel()
	const hour = time.Hour
	// Each leaves a pending run, and says how much longer it may wait.
	cases := map[string]func(f fixture) (string, time.Duration){
		"from its submission": func(f fixture) (string, time.Duration) { return f.queue(), queueTTL },
		"from its scheduled start": func(f fixture) (string, time.Duration) {
			return f.queue(startIn(100 * hour)), 100*hour + queueTTL
		},
		"leaving out a pause": func(f fixture) (string, time.Duration) {
			id := f.queue()
			f.pass(10 * hour)
			f.pauseFor(id, 100*hour)
			return id, queueTTL - 10*hour
		},
		"leaving out a pause across its scheduled start": func(f fixture) (string, time.Duration) {
			id := f.queue(startIn(10 * hour))
			f.pauseFor(id, 100*hour)
			return id, queueTTL
		},
		"afresh after a yield": func(f fixture) (string, time.Duration) {
			id := f.queue()
			f.pass(20 * hour)
			f.must(f.claim(id).Yield(f.t.Context()))
			return id, queueTTL
		},
		"afresh after a hand-back": func(f fixture) (string, time.Duration) {
			id := f.queue()
			f.pass(20 * hour)
			f.must(f.claim(id).HandBack(f.t.Context()))
			return id, queueTTL
		},
		"afresh after a lost worker": func(f fixture) (string, time.Duration) {
			id := f.queue()
			f.claim(id)
			f.pass(100 * hour)
			f.reap()
			return id, queueTTL
		},
		"afresh after a lost job": func(f fixture) (string, time.Duration) {
			id := f.queue()
			f.pass(20 * hour)
			f.exec("DELETE FROM rundesk.river_job")
			f.reap()
			return id, queueTTL
		},
	}
	f := newFixture(t)
	for name, stage := range cases {
		t.Run(name, func(t *testing.T) {
			f.t = t
			id, left := stage(f)
			f.pass(left - hour)
			if reaped := f.reap(); len(reaped) > 0 {
				t.Fatalf("an hour early, the reaper did %v", reaped)
			}
			f.pass(2 * hour)
			if claim, err := f.Claim(t.Context(), f.get(id), terms); claim != nil || err != nil {
				t.Fatalf("claiming an overdue run gave %v, %v", claim, err)
			}
			f.reap()
			if run := f.get(id); run.State != models.Expired || !strings.Contains(run.Error, "the queue “default”") {
				t.Errorf("an hour late, the run is %s: %s", run.State, run.Error)
			}
		})
	}
}

func startIn(d time.Duration) func(*models.Run) {
	return func(run *models.Run) { run.ScheduledAt = new(time.Now().Add(d)) }
}

func (f fixture) pauseFor(id string, d time.Duration) {
	f.t.Helper()
	f.must(f.Pause(f.t.Context(), id, runstore.Actor{Name: "Ann"}))
	f.pass(d)
	f.reap()
	f.must(f.Resume(f.t.Context(), id, runstore.Actor{Name: "Ann"}))
}

func TestRunningTimeAddsUpOverClaimsAndStopsWithALease(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue()
	claim := f.claim(id)
	f.pass(30 * time.Minute)
	f.must(claim.Yield(t.Context()))
	f.pass(5 * time.Hour)
	f.claim(id)
	f.pass(9 * time.Hour)
	f.reap()
	spent := (time.Duration(f.get(id).SpentMs) * time.Millisecond).Round(10 * time.Minute)
	if want := 30*time.Minute + terms.Lease; spent != want {
		t.Errorf("spent %s, want %s", spent, want)
	}
}

func TestSweepsRequeueOnceAndKeepEachRunsPlace(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	workerLost, jobLost, fetchedAndDropped := f.queue(), f.queue(), f.queue()
	want := []string{workerLost, jobLost, fetchedAndDropped, f.queue(), f.queue()}
	f.must(f.claim(workerLost).Abandon(t.Context()))
	f.exec("DELETE FROM rundesk.river_job WHERE id = ?", f.get(jobLost).JobID)
	f.exec("UPDATE rundesk.river_job SET state = 'running', attempted_at = now() - interval '1 minute' WHERE id = ?", f.get(fetchedAndDropped).JobID)

	if first, second := f.reap(), f.reap(); len(first) != 3 || len(second) != 0 {
		t.Errorf("the first sweep did %v, and the second %v", first, second)
	}
	var got []string
	f.must(f.db.Raw("SELECT args->>'run_id' FROM rundesk.river_job ORDER BY priority, scheduled_at, id").Scan(&got).Error)
	if strings.Join(got, " ") != strings.Join(want, " ") {
		t.Errorf("the queue is\n%v, want\n%v", got, want)
	}
}

func TestOnlyANewCheckpointIsProgressForOpaqueWork(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue(func(run *models.Run) { run.Kind, run.Repeatable, run.Total = models.Opaque, true, 0 })
	for _, checkpoint := range []string{"1", "1", "2", "2", "2"} {
		claim := f.claim(id)
		_, err := claim.SaveCheckpoint(f.db, []byte(checkpoint))
		f.must(err)
		f.must(claim.Abandon(t.Context()))
		f.reap()
	}
	if run := f.get(id); run.State != models.Failed || run.Attempts != 5 {
		t.Errorf("the run is %s after %d attempts", run.State, run.Attempts)
	}
}

func TestRunKeepsOnlyItsLatestLogLines(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue()
	claim := f.claim(id)
	for range runstore.MaxLogLines + 2 {
		f.must(claim.Log(f.db, "line"))
	}
	lines, err := runstore.LogLines(f.db, id, 2*runstore.MaxLogLines)
	f.must(err)
	if len(lines) != runstore.MaxLogLines || lines[0].Number != 3 {
		t.Errorf("%d lines are kept, from number %d", len(lines), lines[0].Number)
	}
}

func TestRunThatCannotBeRecoveredDoesNotHoldUpTheOthers(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	broken, sound := f.queue(), f.queue()
	f.claim(broken)
	f.claim(sound)
	f.exec("UPDATE rundesk.runs SET lease_until = now() - interval '1 second', queue = CASE WHEN id = ? THEN 'Not A Queue' ELSE queue END", broken)
	reaped, err := f.Reap(t.Context(), 3)
	if err == nil || len(reaped) != 1 || f.get(sound).State != models.Pending || f.get(broken).State != models.Running {
		t.Errorf("reaped %v, with the error %v", reaped, err)
	}
}
