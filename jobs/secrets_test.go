package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

type unlocking struct {
	Key string `form:"key,required,secret"`
}

// Every spelling of the secret has its first word.
const (
	secretWord = "sesame"
	secret     = secretWord + ` "&/<1`
)

func (w *world) expectNoSecret() {
	w.t.Helper()
	for _, table := range []string{"runs", "run_failures", "run_failure_groups", "run_logs", "run_events", "river_job", "selections"} {
		if w.number("SELECT count(*) FROM rundesk."+table+" AS r WHERE r::text LIKE ?", "%"+secretWord+"%") > 0 {
			w.t.Errorf("the secret is in %s", table)
		}
	}
	if strings.Contains(w.log.String(), secretWord) {
		w.t.Error("the secret is in the log")
	}
}

// blab goes wrong in the nth way that quotes the secret.
func blab(ctx context.Context, r *ix.Run[unlocking], nth int64) error {
	key := r.Input.Key
	if key != secret {
		return nil
	}
	if err := r.Logf(ctx, "using %s", key); err != nil {
		return nil //nolint:nilerr // Success is what fails the test.
	}
	switch nth {
	case 1:
		return ix.Failf("The key %s was refused.", key)
	case 2:
		return fmt.Errorf("get /?key=%s with %q", url.QueryEscape(key), key)
	case 3:
		return r.DB.Exec("SELECT ?::text::integer", key).Error
	case 4:
		return errors.Join(ix.Invalid("key", "is not %s", key), ix.Failf("Nor %s.", key))
	}
	panic(r.Input)
}

func TestSecretsThatWorkQuotesAreNeitherStoredNorLogged(t *testing.T) {
	t.Parallel()
	var nth int64
	each := func(ctx context.Context, r *ix.Run[unlocking], it *item) error { return blab(ctx, r, it.ID) }
	w := newWorld(t, 5, app{
		each: ix.Async(ix.PerRecord("each", each, carryOn)),
		whole: ix.Async(ix.Opaque("whole", func(ctx context.Context, r *ix.Run[unlocking]) (ix.Result, error) {
			if nth++; nth <= 5 {
				return ix.Result{}, blab(ctx, r, nth)
			}
			result := ix.Value(map[string]any{"input": r.Input, "n": 1})
			result.Message = "Used " + r.Input.Key
			return result, nil
		})),
	})
	key := typed("key", secret)
	id := w.perform(w.submit(key))
	w.expect(id, models.Completed, counts{Total: 5, Failed: 5})
	same(t, "reason", w.failures(id)[0].Reason, "The key [secret] was refused.")
	for range 5 {
		w.expect(w.perform(w.submit(whole, key)), models.Failed, counts{})
	}
	result := w.expect(w.perform(w.submit(whole, key)), models.Completed, counts{}).Result
	same(t, "value", string(result.Value), `{"input":{"Key":"[secret]"},"n":1}`)

	w = w.deploy(app{each: ix.Async(ix.External("call", func(ctx context.Context, r *ix.Run[unlocking], it *item, _ string) error {
		return ix.Temporary(each(ctx, r, it))
	}, carryOn))})
	w.expect(w.perform(w.submit(key)), models.Completed, counts{Total: 5, Failed: 4, Uncertain: 1})
	contains(t, "log", w.log.String(), "[secret]")
	w.expectNoSecret()
}

func TestSecretsAreWipedAtEveryEnding(t *testing.T) {
	t.Parallel()
	g := newGate(t)
	w := newWorld(t, 0, app{whole: ix.Async(ix.Opaque("whole", func(ctx context.Context, _ *ix.Run[unlocking]) (ix.Result, error) {
		return ix.Result{}, g.pass(ctx)
	}))})
	submit := func() string {
		id := w.submit(whole, typed("key", secret))
		contains(t, "a waiting run's secrets", string(w.get(id).Secrets), secretWord)
		return id
	}
	cancelled, expired, interrupted, completed := submit(), submit(), submit(), submit()
	w.must(w.runs.Cancel(t.Context(), cancelled, runstore.Actor{Name: "Ann"}))
	w.exec("UPDATE rundesk.runs SET expires_at = now() WHERE id = ?", expired)
	w.reap()
	w.begin(interrupted)
	g.await(1)
	w.lose(interrupted)
	g.open()
	w.perform(completed)
	for id, state := range map[string]models.State{
		cancelled: models.Cancelled, expired: models.Expired, interrupted: models.Failed, completed: models.Completed,
	} {
		w.expect(id, state, counts{})
	}
	w.expectNoSecret()

	form, ask := w.retryForm(interrupted, models.RetryUnfinished)
	if _, err := w.Dispatcher.Submit(t.Context(), form); !ask || !fault.Is(err, fault.Invalid) {
		t.Errorf("a retry must ask for the secret again: ask is %v, and without it the error is %v", ask, err)
	}
}
