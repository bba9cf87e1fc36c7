package jobs_test

import (
	"context"
	"errors"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/engine"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

func TestJobDeliveredAgainAppliesNothingAgain(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 5, app{each: perRecord(g.hitAndHoldAt(3))})
	id := w.submit()
	job := w.job(id)
	deliver := func(when string) { same(t, "the job is done with "+when, w.Worker.Perform(t.Context(), job), true) }
	turn := w.begin(id)
	g.await(1)
	deliver("while the run works")
	g.open()
	turn.wait()
	deliver("after the run")
	w.expect(id, models.Completed, counts{Total: 5, Succeeded: 5})
	w.expectTimeline(id, "queued by Ann", "started", "completed")

	job = w.job(w.submit())
	w.exec("DELETE FROM rundesk.runs")
	deliver("for a deleted run")
	w.expectHits(ones(5))
}

// Both claims are by one process, and the first still holds its row locks when it is reaped.
func TestReapedWorkerThatWakesChangesNothing(t *testing.T) {
	t.Parallel()
	for name, verdict := range map[string]error{"and commits": nil, "and fails": errors.New("broken")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			slow, later := newGate(t), newGate(t)
			woke := make(chan struct{})
			var calls tally
			w := newWorld(t, 5, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
				if calls.add(it.ID) > 1 || it.ID != 3 {
					return later.hitAndHoldAt(4)(ctx, r, it)
				}
				defer close(woke)
				_ = hit(r.DB, it)
				slow.freeze()
				_ = hit(r.DB.WithContext(context.Background()), it)
				return verdict
			}, ix.MaxChunk(1))})
			id := w.submit()
			first := w.begin(id)
			slow.await(1)
			w.lose(id)
			second := w.begin(id)
			later.await(1)

			slow.open()
			await.Receive(t, "the first worker to wake", woke)
			first.wait()
			w.expect(id, models.Running, counts{Total: 5, Succeeded: 3})
			later.open()
			second.wait()
			same(t, "attempts", w.expect(id, models.Completed, counts{Total: 5, Succeeded: 5}).Attempts, 1)
			w.expectHits(ones(5))
			w.expectTimeline(id, "queued by Ann", "started", "worker_lost", "continued", "completed")
		})
	}
}

// The worker's connection lives on, so only the fence can stop it.
func TestChunkOfAClaimThatHasPassedDoesNotCommit(t *testing.T) {
	t.Parallel()
	for policy, want := range map[ix.FailurePolicy]string{ix.Halt: "110", ix.Transactional: "000"} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			w := newWorld(t, 3, app{each: perRecord(g.hitAndHoldAt(3), ix.OnFailure(policy), ix.MaxChunk(1))})
			id := w.submit()
			turn := w.begin(id)
			g.await(1)
			w.exec("UPDATE rundesk.runs SET lock_version = lock_version + 2")
			g.open()
			turn.wait()
			w.expectHits(want)
			same(t, "state", w.get(id).State, models.Running)
		})
	}
}

func TestOnlyLossesInARowWithNoProgressFailARun(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var calls tally
	w := newWorld(t, 4, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		// Items 1 and 2 cost two workers each, and item 3 every one.
		if calls.add(it.ID) < maxAttempts || it.ID == 3 {
			return g.pass(ctx)
		}
		return hit(r.DB, it)
	}, ix.MaxChunk(1)), tune: slots(7)})
	id := w.submit()
	for range 7 {
		same(t, "state", w.get(id).State, models.Pending)
		w.begin(id)
		g.await(1)
		w.lose(id)
	}
	run := w.expect(id, models.Failed, counts{Total: 4, Succeeded: 2})
	same(t, "attempts", run.Attempts, 7)
	contains(t, "error", run.Error, "3 attempts in a row made no progress; on the last, its worker was lost")
	w.expectHits("1100")
}

func TestHaltIsNotUndoneByALostWorker(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 6, app{each: perRecord(hitAndFailAt(3))})
	// The connection dies the first time that the failed run is written.
	w.sabotageOnce("NEW.state = 'failed'", "PERFORM pg_terminate_backend(pg_backend_pid())")
	w.expect(w.perform(w.submit()), models.Failed, counts{Total: 6, Succeeded: 2, Failed: 1})
	w.expectHits("110000")
	same(t, "writes of the ending", w.number("SELECT last_value FROM sabotaged"), 2)
}

func (w *world) sabotageOnce(when, how string) {
	w.t.Helper()
	w.exec(`CREATE SEQUENCE sabotaged;
		CREATE FUNCTION sabotage() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN IF nextval('sabotaged') = 1 THEN ` + how + `; END IF; RETURN NEW; END $$;
		CREATE TRIGGER sabotage BEFORE UPDATE ON rundesk.runs FOR EACH ROW WHEN (` + when + `) EXECUTE FUNCTION sabotage()`)
}

func TestEndingThatCannotBeWrittenAtFirstIsWrittenAgain(t *testing.T) {
	t.Parallel()
	for state, verdict := range map[models.State]error{models.Completed: nil, models.Failed: ix.Failf("No good.")} {
		t.Run(string(state), func(t *testing.T) {
			t.Parallel()
			var calls tally
			w := newWorld(t, 0, app{whole: opaque(func(context.Context, *plainRun) (ix.Result, error) {
				calls.add(1)
				return ix.Flash("Done."), verdict
			})})
			w.sabotageOnce("NEW.finished_at IS NOT NULL", "RAISE 'the disk is full'")
			w.expect(w.perform(w.submit(whole)), state, counts{})
			same(t, "writes of the ending", w.number("SELECT last_value FROM sabotaged"), 2)
			same(t, "calls", calls.upTo(1), "1")
		})
	}
}

func TestOnlyHeartbeatsKeepSlowWorkFromStalling(t *testing.T) {
	t.Parallel()
	beforeBeat, afterBeat := newGate(t), newGate(t)
	w := newWorld(t, 1, app{each: perRecord(func(ctx context.Context, r *plainRun, it *item) error {
		return errors.Join(hit(r.DB, it), beforeBeat.pass(ctx), r.Heartbeat(ctx), afterBeat.pass(ctx))
	}, ix.StallAfter(10*time.Minute))})
	const age = "UPDATE rundesk.runs SET moved_at = moved_at - interval '11 minutes', lease_until = now()"
	id := w.submit()
	turn := w.begin(id)
	beforeBeat.await(1)
	w.exec(age)
	beforeBeat.open()
	afterBeat.await(1)
	renewed := func(run *models.Run) bool { return time.Until(*run.LeaseUntil) > time.Minute }
	w.until(id, "has its lease renewed", renewed)
	same(t, "runs reaped after a heartbeat", w.reap(), 0)

	w.exec(age)
	w.until(id, "has its lease renewed", renewed)
	await.Until(t, "the silent run is reaped", func() bool { return w.reap() == 1 })
	turn.wait()
	afterBeat.open()
	same(t, "attempts", w.expect(w.perform(id), models.Completed, counts{Total: 1, Succeeded: 1}).Attempts, 1)
	w.expectTimeline(id, "queued by Ann", "started", "stalled", "continued", "completed")
	w.expectHits("1")
}

func TestShutdownHandsBackAtNoCostWithoutWaitingForTheWork(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var calls tally
	w := newWorld(t, 5, app{each: perRecord(func(_ context.Context, r *plainRun, it *item) error {
		err := hit(r.DB, it)
		if calls.add(it.ID) == 1 && it.ID == 3 {
			g.freeze()
		}
		return err
	}, ix.MaxChunk(1))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	turn.shutDown()
	w.expect(id, models.Pending, counts{Total: 5, Succeeded: 2})
	same(t, "attempts", w.expect(w.perform(id), models.Completed, counts{Total: 5, Succeeded: 5}).Attempts, 0)
	w.expectHits(ones(5))
	w.expectTimeline(id, "queued by Ann", "started", "handed_back", "continued", "completed")
}

func TestRunWhoseJobWasLostIsOfferedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, app{each: perRecord(justHit)})
	id := w.submit()
	w.exec("DELETE FROM rundesk.river_job")
	w.serve()
	w.untilEnded(id)
	same(t, "attempts", w.expect(id, models.Completed, counts{Total: 3, Succeeded: 3}).Attempts, 0)
	w.expectTimeline(id, "queued by Ann", "job_lost", "started", "completed")
}

func TestWorkThatOutlivesItsBudgetFailsThoughItHeartbeats(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own, most time.Duration
		spentMs   int64
		limit     string
	}{
		"its own limit":         {own: shortWait, most: time.Hour, limit: "50ms"},
		"the worker's maximum":  {own: time.Hour, most: shortWait, limit: "50ms"},
		"across earlier claims": {own: time.Hour, most: 2 * time.Hour, spentMs: (time.Hour - shortWait).Milliseconds(), limit: "1h0m0s"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := app{whole: opaque(func(ctx context.Context, r *plainRun) (result ix.Result, err error) {
				for err == nil {
					err = r.Heartbeat(ctx)
				}
				return result, err
			}, ix.Timeout(c.own), ix.Repeatable())}
			w := newWorld(t, 0, a)
			id := w.submit(whole)
			w.exec("UPDATE rundesk.runs SET spent_ms = ?", c.spentMs)
			a.tune = func(o *engine.Options) { o.AsyncTimeoutMax = c.most }
			contains(t, "error", w.expect(w.deploy(a).perform(id), models.Failed, counts{}).Error, "time limit of "+c.limit)
		})
	}
}
