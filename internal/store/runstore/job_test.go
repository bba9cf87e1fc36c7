package runstore_test

import (
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

func TestOnlyARunThatCouldStartNowIsDue(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	wantDue := func(when string, wantNew, wantAny bool) {
		t.Helper()
		for countYielded, want := range map[bool]bool{false: wantNew, true: wantAny} {
			due, err := f.AnyRunDue(t.Context(), []string{"default", "spare"}, countYielded)
			f.must(err)
			if due != want {
				t.Errorf("%s, counting yielded runs %t: due is %t", when, countYielded, due)
			}
		}
	}
	f.queue(func(run *models.Run) { run.Queue = "other" })
	f.queue(func(run *models.Run) { run.ScheduledAt = new(time.Now().Add(time.Hour)) })
	wantDue("with runs for later and elsewhere", false, false)

	id := f.queue()
	wantDue("with a new run", true, true)
	f.exec("UPDATE rundesk.river_job SET state = 'running', attempted_at = now() WHERE id = ?", f.get(id).JobID)
	wantDue("once its job is fetched", false, false)
	f.must(f.claim(id).Yield(t.Context()))
	wantDue("once it has yielded", false, true)
	f.must(f.Cancel(t.Context(), id, runstore.Actor{Name: "Ann"}))
	wantDue("once it is cancelled", false, false)
}

func TestCancellingARunNeitherWaitsForItsJobNorLeavesItForEver(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue()
	fetch := f.db.Begin()
	defer fetch.Rollback()
	f.must(fetch.Exec("UPDATE rundesk.river_job SET state = 'running', attempted_at = now() - interval '1 minute'").Error)
	f.must(f.Cancel(t.Context(), id, runstore.Actor{Name: "Ann"}))
	f.must(fetch.Commit().Error)

	f.must(f.SweepJobs(t.Context()))
	var jobs int64
	f.must(f.db.Table("rundesk.river_job").Count(&jobs).Error)
	if jobs != 0 {
		t.Errorf("%d jobs are left", jobs)
	}
}

func TestARunOfAnUnknownKindIsNeitherPausedNorStartedAgain(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	id := f.queue(func(run *models.Run) { run.Kind = "from_a_later_release" })
	if err := f.Pause(t.Context(), id, runstore.Actor{Name: "Ann"}); !fault.Is(err, fault.Conflict) {
		t.Errorf("pausing it gave %v", err)
	}
	f.must(f.claim(id).Abandon(t.Context()))
	f.reap()
	sameText(t, "its error", f.messages(id).Error, runstore.InterruptedReason)
}
