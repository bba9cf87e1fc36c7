package runstore_test

import (
	"errors"
	"flag"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gorm.io/gorm"
	"pgregory.net/rapid"

	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// The same histories every time, unless -rapid.seed and -rapid.checks ask for others.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "50")
}

// standing is what the model predicts of a run.
type standing struct {
	State                       models.State
	Version                     int64
	Position, Succeeded, Failed int64
	Attempts, InRow             int
	CancelAsked, PauseAsked     bool
	Finals                      int64
	LiveJobs                    int64
	HasSecrets                  bool
}

// machine does each step to the real store and to the model, which is written from the promises and not from the SQL.
type machine struct {
	fixture
	id                   string
	stoppable, resumable bool

	want                  standing
	stale, overdue, noJob bool
	// offers and claims keep every one there has been, so that void ones are tried too.
	offers []*models.Run
	claims []*runstore.Claim
}

func TestStateMachineAgreesWithItsModel(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	reached := map[models.State]bool{}
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{fixture: f}
		m.t = t
		m.exec("DELETE FROM rundesk.runs")
		m.begin(t)
		t.Repeat(map[string]func(*rapid.T){
			"claim": m.tryClaim, "claim again": m.tryClaim, "checkpoint": m.checkpoint, "report": m.report,
			"control": m.control, "release": m.release, "end": m.end, "lose worker": m.loseWorker,
			"neglect": m.neglect, "reap": m.sweep, "next run": m.begin,
			"": func(t *rapid.T) { m.check(t); reached[m.want.State] = true },
		})
	})
	if len(reached) != 7 && !t.Failed() {
		t.Errorf("the histories reached only %v", reached)
	}
}

func (m *machine) begin(t *rapid.T) {
	if m.id != "" && m.active() {
		t.Skip()
	}
	kind := rapid.SampledFrom([]string{"chunks", "transactional", "repeatable", "opaque"}).Draw(t, "kind")
	*m = machine{
		fixture: m.fixture, stoppable: kind == "chunks", resumable: kind != "opaque", want: standing{State: models.Pending},
	}
	m.id = m.queue(func(run *models.Run) {
		switch kind {
		case "transactional":
			run.OnFailure = models.Transactional
		case "repeatable", "opaque":
			run.Kind, run.Repeatable = models.Opaque, m.resumable
		}
	})
}

func (m *machine) active() bool {
	return slices.Contains([]models.State{models.Pending, models.Running, models.Paused}, m.want.State)
}

func (m *machine) moveTo(state models.State) {
	m.want.State, m.want.PauseAsked = state, false
	m.want.Version++
	// Time already waited carries through a pause.
	m.stale, m.noJob, m.overdue = false, false, m.overdue && state != models.Running
}

func (m *machine) interrupted() {
	switch {
	case m.want.CancelAsked:
		m.moveTo(models.Cancelled)
	case !m.resumable:
		m.moveTo(models.Failed)
	case m.want.PauseAsked:
		m.moveTo(models.Paused)
	default:
		m.moveTo(models.Pending)
	}
}

// latestOrAny favours the newest, which is the only one that may be live.
func latestOrAny[T any](t *rapid.T, all []T) T {
	if len(all) == 0 {
		t.Skip()
	}
	if rapid.IntRange(0, 3).Draw(t, "old") == 3 {
		return all[rapid.IntRange(0, len(all)-1).Draw(t, "which")]
	}
	return all[len(all)-1]
}

func (m *machine) tryClaim(t *rapid.T) {
	if m.want.State == models.Pending {
		m.offers = append(m.offers, m.get(m.id))
	}
	offer := latestOrAny(t, m.offers)
	claim, err := m.Claim(t.Context(), offer, terms)
	m.must(err)
	if due := offer.LockVersion == m.want.Version && !m.overdue; due != (claim != nil) {
		t.Fatalf("claiming at version %d gave %v", offer.LockVersion, claim)
	}
	if claim != nil {
		m.claims = append(m.claims, claim)
		m.moveTo(models.Running)
	}
}

// fenced checks that a claim's write passed if and only if the claim is the live one.
func (m *machine) fenced(claim *runstore.Claim, err error) (passed bool) {
	live := claim.Run.LockVersion == m.want.Version
	if live && err != nil || !live && !errors.Is(err, runstore.ErrLost) {
		m.t.Fatalf("a write at version %d, with the run at %d, gave %v", claim.Run.LockVersion, m.want.Version, err)
	}
	return live
}

func (m *machine) hears(signals runstore.Signals) {
	if signals != (runstore.Signals{Cancel: m.want.CancelAsked, Pause: m.want.PauseAsked}) {
		m.t.Fatalf("the worker heard %+v", signals)
	}
}

func (m *machine) checkpoint(t *rapid.T) {
	claim := latestOrAny(t, m.claims)
	from := m.want.Position - rapid.Int64Range(0, min(1, m.want.Position)).Draw(t, "repeats")
	if from == targets {
		t.Skip()
	}
	step := runstore.Step{From: from, To: from + 1, Succeeded: 1, Progressed: true}
	if rapid.Bool().Draw(t, "fails") {
		step.Succeeded = 0
		step.Failures = []runstore.Failure{runstore.NewFailure(from, strconv.FormatInt(from, 10), models.TargetFailed, message.Text{}, "")}
	}
	var signals runstore.Signals
	err := m.db.Transaction(func(tx *gorm.DB) (err error) {
		signals, err = claim.Checkpoint(tx, step)
		return err
	})
	if from < m.want.Position {
		if !errors.Is(err, runstore.ErrLost) {
			t.Fatalf("recording a step twice gave %v", err)
		}
	} else if m.fenced(claim, err) {
		m.hears(signals)
		m.want.Position, m.want.InRow = step.To, 0
		m.want.Succeeded += step.Succeeded
		m.want.Failed += 1 - step.Succeeded
	}
}

func (m *machine) report(t *rapid.T) {
	claim := latestOrAny(t, m.claims)
	m.fenced(claim, claim.Log(m.db, "line"))
	if signals, err := claim.SavePrepared(m.db, 1); m.fenced(claim, err) {
		m.hears(signals)
	}
	if renewal, err := claim.Renew(t.Context(), runstore.Wait{}); m.fenced(claim, err) {
		m.hears(renewal.Signals)
		m.stale = false
	}
}

func (m *machine) control(t *rapid.T) {
	var err error
	w, refuses := &m.want, !m.active()
	switch rapid.SampledFrom([]string{"pause", "resume", "pause", "resume", "cancel"}).Draw(t, "ask") {
	case "cancel":
		err = m.Cancel(t.Context(), m.id, runstore.Actor{Name: "Ann"})
		if w.State == models.Running {
			w.CancelAsked = true
		} else if !refuses {
			m.moveTo(models.Cancelled)
		}
	case "pause":
		err = m.Pause(t.Context(), m.id, runstore.Actor{Name: "Ann"})
		switch refuses = refuses || w.CancelAsked || !m.stoppable; {
		case refuses:
		case w.State == models.Pending:
			m.moveTo(models.Paused)
		case w.State == models.Running:
			w.PauseAsked = true
		}
	case "resume":
		err = m.Resume(t.Context(), m.id, runstore.Actor{Name: "Ann"})
		switch refuses = refuses || w.CancelAsked; {
		case refuses:
		case w.State == models.Paused:
			m.moveTo(models.Pending)
		default:
			w.PauseAsked = false
		}
	}
	if refuses && !fault.Is(err, fault.Conflict) || !refuses && err != nil {
		t.Fatalf("got %v; a conflict was expected: %v", err, refuses)
	}
}

func (m *machine) release(t *rapid.T) {
	claim := latestOrAny(t, m.claims)
	release := claim.HandBack
	if m.stoppable && rapid.Bool().Draw(t, "yields") {
		release = claim.Yield
	}
	if m.fenced(claim, release(t.Context())) {
		m.interrupted()
	}
}

func (m *machine) end(t *rapid.T) {
	claim := latestOrAny(t, m.claims)
	state := rapid.SampledFrom([]models.State{models.Completed, models.Failed}).Draw(t, "state")
	if m.fenced(claim, claim.End(t.Context(), runstore.Ending{State: state}, nil)) {
		m.moveTo(state)
	}
}

// loseWorker lets leases run out, often several in a row, so that histories reach the attempt limit.
func (m *machine) loseWorker(t *rapid.T) {
	if m.want.State != models.Running {
		t.Skip()
	}
	for more := rapid.IntRange(0, maxAttempts).Draw(t, "more"); m.want.State == models.Running; more-- {
		m.exec("UPDATE rundesk.runs SET lease_until = now() - interval '1 second' WHERE id = ?", m.id)
		if m.stale = true; more == 0 {
			return
		}
		if m.sweep(t); m.want.State == models.Pending {
			m.tryClaim(t)
		}
	}
}

func (m *machine) neglect(t *rapid.T) {
	if m.want.State != models.Pending {
		t.Skip()
	}
	if rapid.IntRange(0, 2).Draw(t, "how") == 2 {
		m.exec("UPDATE rundesk.runs SET expires_at = now() - interval '1 hour' WHERE id = ?", m.id)
		m.overdue = true
		return
	}
	m.exec("DELETE FROM rundesk.river_job")
	m.noJob = true
}

func (m *machine) sweep(*rapid.T) {
	m.reap()
	switch w := &m.want; {
	case m.stale:
		w.Attempts++
		if w.InRow++; w.InRow >= maxAttempts && !w.CancelAsked {
			m.moveTo(models.Failed)
		} else {
			m.interrupted()
		}
	case w.State == models.Pending && m.overdue:
		m.moveTo(models.Expired)
	case m.noJob:
		m.moveTo(models.Pending)
	}
}

func (m *machine) check(t *rapid.T) {
	var got standing
	m.must(m.db.Raw(`
		SELECT state, lock_version AS version, position, succeeded, attempts, losses_in_row AS in_row,
			cancel_by IS NOT NULL AS cancel_asked, pause_by IS NOT NULL AS pause_asked, secrets IS NOT NULL AS has_secrets,
			CASE failed WHEN (SELECT count(*) FROM rundesk.run_failures WHERE run_id = runs.id) THEN failed ELSE -1 END AS failed,
			(SELECT count(*) FROM rundesk.run_events WHERE run_id = runs.id
				AND kind IN ('completed', 'failed', 'cancelled', 'expired')) AS finals,
			(SELECT count(*) FROM rundesk.river_job AS job WHERE job.state = 'available'
				AND args = jsonb_build_object('run_id', runs.id, 'lock_version', lock_version)) AS live_jobs
		FROM rundesk.runs WHERE id = ?`, m.id).Scan(&got).Error)
	want := m.want
	if want.HasSecrets = m.active(); !m.active() {
		want.Finals = 1
	}
	if want.State == models.Pending && !m.noJob {
		want.LiveJobs = 1
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("the run (-model +store):\n%s", diff)
	}
}
