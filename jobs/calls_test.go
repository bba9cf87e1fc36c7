package jobs_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

// heldCalls is outside work whose first call for each item from a given one on waits at the gate.
func (g *gate) heldCalls(calls *tally, from int64) func(context.Context, *plainRun, *item, string) error {
	return func(ctx context.Context, _ *plainRun, it *item, _ string) error {
		if calls.add(it.ID) > 1 || it.ID < from {
			return nil
		}
		return g.pass(ctx)
	}
}

func TestIntentIsCommittedAndNoTransactionIsOpenDuringACall(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var calls tally
	w := newWorld(t, 3, app{each: external(g.heldCalls(&calls, 2))})
	id := w.submit()
	turn := w.begin(id)
	g.await(1)
	same(t, "calls on the row", w.expect(id, models.Running, counts{Total: 3, Succeeded: 1}).Calls, []models.Call{{Position: 1, Key: "2", Tries: 1}})
	w.exec("SELECT FROM items FOR UPDATE NOWAIT")
	g.open()
	turn.wait()
	w.expect(id, models.Completed, counts{Total: 3, Succeeded: 3})
	same(t, "calls", calls.upTo(3), "111")
}

func TestCallIsMadeOnceThoughItsRoundMustBeWrittenAgain(t *testing.T) {
	t.Parallel()
	var calls tally
	w := newWorld(t, 4, app{each: external(newGate(t).heldCalls(&calls, 99))})
	w.sabotageOnce("NEW.position = 3", "PERFORM pg_terminate_backend(pg_backend_pid())")
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 4, Succeeded: 4})
	same(t, "calls", calls.upTo(4), "1111")
}

func TestIdempotencyKeyIsStableAcrossTriesAndRetriesAndDiffersOtherwise(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	uses := map[string][]int64{}
	w := newWorld(t, 3, app{each: external(func(_ context.Context, _ *plainRun, it *item, key string) error {
		mu.Lock()
		defer mu.Unlock()
		if uses[key] = append(uses[key], it.ID); it.ID == 3 {
			return ix.Temporary(errors.New("busy"))
		}
		return nil
	}, carryOn, ix.Retries(1, time.Millisecond))})
	id := w.perform(w.submit())
	for range 2 {
		id = w.perform(w.retry(id, models.RetryUnfinished))
	}
	same(t, "keys", len(uses), 3)
	for _, items := range uses {
		if len(items) > 1 {
			same(t, "uses of one key", items, []int64{3, 3, 3, 3, 3, 3})
		}
	}
	w.perform(w.submit())
	same(t, "keys after a run of its own", len(uses), 6)
}

func TestCallThatMayHaveHadItsEffectIsUncertainAndRepeatedOnlyByChoice(t *testing.T) {
	t.Parallel()
	hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangUp.Close()
	var calls tally
	w := newWorld(t, 7, app{each: external(func(_ context.Context, _ *plainRun, it *item, _ string) error {
		if calls.add(it.ID) > 1 {
			return nil
		}
		switch it.ID {
		case 1:
			panic("broken")
		case 2:
			return ix.Uncertain(ix.Failf("The other side answered 504."))
		case 3:
			return ix.Temporary(context.DeadlineExceeded)
		case 4:
			response, err := hangUp.Client().Post(hangUp.URL, "text/plain", nil)
			if err == nil {
				return response.Body.Close()
			}
			return ix.Temporary(err)
		case 5:
			return &net.OpError{Op: "dial", Err: errors.New("connection refused")}
		case 6:
			return ix.Failf("Refused.")
		}
		return nil
	}, carryOn, ix.Retries(3, time.Millisecond))})
	id := w.perform(w.submit())
	w.expect(id, models.Completed, counts{Total: 7, Succeeded: 1, Failed: 2, Uncertain: 4})
	w.expectFailures(id, "1 uncertain", "2 uncertain", "3 uncertain", "4 uncertain", "5 failed", "6 failed")
	same(t, "calls", calls.upTo(7), "1111111")

	w.perform(w.retry(id, models.RetryUnfinished))
	same(t, "calls after a retry", calls.upTo(7), "1111221")
	_, ask := w.retryForm(id, models.RetryUncertain)
	same(t, "repeating uncertain calls asks first", ask, true)
	w.perform(w.retry(id, models.RetryUncertain))
	same(t, "calls after that choice", calls.upTo(7), "2222221")
}

func TestCallPastItsTimeoutIsUncertainEvenIfItNeverReturns(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 2, app{each: external(func(ctx context.Context, _ *plainRun, it *item, _ string) error {
		if it.ID == 1 {
			g.freeze()
		}
		return ix.Temporary(g.pass(ctx))
	}, carryOn, ix.CallTimeout(shortWait), ix.Retries(2, time.Millisecond), ix.StallAfter(time.Second))})
	id := w.perform(w.submit())
	w.expect(id, models.Completed, counts{Total: 2, Uncertain: 2})
	same(t, "reason", w.failures(id)[0].Reason, "No answer came within 50ms.")
}

func TestIdempotentCallWithNoAnswerIsRepeatedAndStaysUncertainUntilOneSucceeds(t *testing.T) {
	t.Parallel()
	var calls tally
	w := newWorld(t, 3, app{each: external(func(_ context.Context, _ *plainRun, it *item, _ string) error {
		switch nth := calls.add(it.ID); {
		case nth == 1 || it.ID == 3:
			return context.DeadlineExceeded
		case it.ID == 2:
			return ix.Failf("Refused.")
		}
		return nil
	}, carryOn, ix.Idempotent(), ix.Retries(2, time.Millisecond))})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 3, Succeeded: 1, Uncertain: 2})
	same(t, "calls", calls.upTo(3), "223")
}

func TestCallsInFlightWhenTheWorkerGoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		interrupt string
		options   []ix.Option
		state     models.State
		counts    counts
		calls     string
	}{
		"are uncertain after a crash":    {"lost worker", []ix.Option{carryOn}, models.Completed, counts{Total: 5, Succeeded: 3, Uncertain: 2}, "11111"},
		"are uncertain after a shutdown": {"shutdown", []ix.Option{carryOn}, models.Completed, counts{Total: 5, Succeeded: 3, Uncertain: 2}, "11111"},
		"halt a run that halts":          {"lost worker", nil, models.Failed, counts{Total: 5, Succeeded: 1, Uncertain: 2}, "11100"},
		"are made again when idempotent": {"lost worker", []ix.Option{ix.Idempotent()}, models.Completed, counts{Total: 5, Succeeded: 5}, "12211"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			var calls tally
			held := g.heldCalls(&calls, 2)
			w := newWorld(t, 5, app{each: external(func(ctx context.Context, r *plainRun, it *item, key string) error {
				if it.ID > 3 {
					calls.add(it.ID)
					return nil
				}
				return held(ctx, r, it, key)
			}, append(c.options, ix.Concurrency(2))...)})
			id := w.submit()
			turn := w.begin(id)
			g.await(2)
			interruptions[c.interrupt](w, id, turn)
			w.expect(w.perform(id), c.state, c.counts)
			same(t, "calls", calls.upTo(5), c.calls)
		})
	}
}

func TestTemporaryErrorIsRetriedUpToTheLimit(t *testing.T) {
	t.Parallel()
	var calls tally
	w := newWorld(t, 3, app{each: external(func(_ context.Context, _ *plainRun, it *item, _ string) error {
		if calls.add(it.ID) >= 2*int(it.ID) {
			return nil
		}
		return ix.Temporary(ix.Failf("Busy."))
	}, carryOn, ix.Retries(3, time.Millisecond), ix.Concurrency(2))})
	id := w.perform(w.submit())
	w.expect(id, models.Completed, counts{Total: 3, Succeeded: 2, Failed: 1})
	same(t, "calls", calls.upTo(3), "244")
	same(t, "reason", w.failures(id)[0].Reason, "Busy.")
}

func TestBackoffDoublesSurvivesAPauseAndEndsAsAFailureOnCancel(t *testing.T) {
	t.Parallel()
	var calls tally
	w := newWorld(t, 1, app{each: external(func(_ context.Context, _ *plainRun, it *item, _ string) error {
		calls.add(it.ID)
		return ix.Temporary(ix.Failf("Busy."))
	}, ix.Retries(9, 2*time.Minute))})
	id := w.submit()
	for try, backoff := range []time.Duration{2 * time.Minute, 4 * time.Minute, 5 * time.Minute} {
		before := time.Now()
		turn := w.begin(id)
		w.until(id, "waits to try again", func(run *models.Run) bool {
			return len(run.Calls) == 1 && run.Calls[0].Tries == try+1 && run.Calls[0].RetryAt != nil
		})
		if failedAt := w.get(id).Calls[0].RetryAt.Add(-backoff); failedAt.Before(before) || failedAt.After(time.Now()) {
			t.Errorf("try %d is not followed by a wait of %s", try+1, backoff)
		}
		w.must(w.runs.Pause(t.Context(), id, runstore.Actor{Name: "Ann"}))
		turn.wait()
		w.exec(`UPDATE rundesk.runs SET calls = jsonb_set(calls, '{0,at}', '"2001-01-01T00:00:00Z"')`)
		w.must(w.runs.Resume(t.Context(), id, runstore.Actor{Name: "Ann"}))
	}
	w.must(w.runs.Cancel(t.Context(), id, runstore.Actor{Name: "Ann"}))
	w.expect(id, models.Cancelled, counts{Total: 1, Failed: 1})
	same(t, "calls", calls.upTo(1), "3")
}

func TestCallsInFlightAreLeftToFinishAndRecorded(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		stop  func(w *world, id string)
		state models.State
	}{
		"on pause":          {func(w *world, id string) { w.must(w.runs.Pause(w.t.Context(), id, runstore.Actor{Name: "Ann"})) }, models.Paused},
		"on cancel":         {func(w *world, id string) { w.must(w.runs.Cancel(w.t.Context(), id, runstore.Actor{Name: "Ann"})) }, models.Cancelled},
		"on a revoked role": {func(w *world, _ string) { w.exec(revokeAnn) }, models.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			var calls tally
			w := newWorld(t, 6, app{each: external(func(ctx context.Context, r *plainRun, it *item, _ string) error {
				calls.add(it.ID)
				return errors.Join(g.pass(ctx), r.Heartbeat(ctx))
			}, ix.Concurrency(3))})
			id := w.submit()
			turn := w.begin(id)
			g.await(3)
			c.stop(w, id)
			w.untilRenewed(id)
			g.open()
			turn.wait()
			w.expect(id, c.state, counts{Total: 6, Succeeded: 3})
			same(t, "calls", calls.upTo(6), "111000")
		})
	}
}

func TestHaltStartsNoMoreCallsAndRecordsThoseInFlight(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	var calls tally
	w := newWorld(t, 6, app{each: external(func(ctx context.Context, _ *plainRun, it *item, _ string) error {
		if calls.add(it.ID); it.ID == 2 {
			return ix.Failf("Refused.")
		}
		return g.pass(ctx)
	}, ix.Concurrency(3))})
	id := w.submit()
	turn := w.begin(id)
	await.Until(t, "the failure is recorded", func() bool { return w.get(id).Failed == 1 })
	g.open()
	turn.wait()
	same(t, "detail", w.expect(id, models.Failed, counts{Total: 6, Succeeded: 2, Failed: 1}).ErrorDetail, "Item 2: Refused.")
	same(t, "calls", calls.upTo(6), "111000")
}

func TestGarbledReplyIsUncertainThoughMarkedTemporary(t *testing.T) {
	t.Parallel()
	var calls tally
	garbled := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.add(1)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = conn.Write([]byte("not HTTP\r\n\r\n"))
			_ = conn.Close()
		}
	}))
	defer garbled.Close()
	w := newWorld(t, 1, app{each: external(func(context.Context, *plainRun, *item, string) error {
		response, err := garbled.Client().Post(garbled.URL, "text/plain", nil)
		if err == nil {
			return response.Body.Close()
		}
		return ix.Temporary(err)
	}, carryOn, ix.Retries(3, time.Millisecond))})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 1, Uncertain: 1})
	same(t, "calls", calls.upTo(1), "1")
}
