package service_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/frontend/script"
	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

const (
	webhookSecret = "whsec_b25seSBmb3IgdGVzdHMsIGFuZCBsb25nIGVub3VnaA=="
	webhookPath   = "/hooks/private-path?key=private-key"
)

// post is a webhook as it arrived.
type post struct {
	ID   string
	Type string
	Data script.Event
}

// receiver takes webhooks, and checks their signatures.
type receiver struct {
	*httptest.Server
	posts chan post
	// answer, if set, replies in place of a 200.
	answer atomic.Pointer[http.HandlerFunc]
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{posts: make(chan post, 1000)}
	verifier := must(standardwebhooks.NewWebhook(webhookSecret))(t)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		arrived := post{ID: request.Header.Get("webhook-id")}
		if err := verifier.Verify(body, request.Header); err != nil || json.Unmarshal(body, &arrived) != nil || request.RequestURI != webhookPath {
			t.Errorf("%s came to %s: %v", body, request.RequestURI, err)
		}
		answer := r.answer.Load()
		r.posts <- arrived
		if answer != nil {
			(*answer)(w, request)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) setUp(c *rundesk.Config) {
	c.WebhookURL, c.WebhookSecret = r.URL+webhookPath, webhookSecret
}

func (r *receiver) answerWith(answer http.HandlerFunc) { r.answer.Store(&answer) }

func (r *receiver) hang() {
	r.answerWith(func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
}

// process starts another process on the world's database. It is no worker until work is called.
func (w *world) process(changes ...func(*rundesk.Config)) *rundesk.App {
	w.t.Helper()
	config := w.config
	for _, change := range changes {
		change(&config)
	}
	app := must(rundesk.New(w.t.Context(), config))(w.t)
	w.t.Cleanup(func() { check(w.t, app.Close()) })
	check(w.t, app.Migrate(w.t.Context()))
	return app
}

func (w *world) work(app *rundesk.App) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := app.Work(ctx); err != nil {
			w.t.Errorf("the worker stopped: %v", err)
		}
	})
	w.t.Cleanup(worker.Wait)
	return func() { cancel(); worker.Wait() }
}

// awaitDeliveries waits until exactly that many meet a condition.
func (w *world) awaitDeliveries(count int, condition string) {
	w.t.Helper()
	await.Until(w.t, "deliveries have "+condition, func() bool { return len(w.texts("SELECT id FROM rundesk.deliveries WHERE "+condition)) == count })
}

func (w *world) makeDeliveriesDue() {
	w.exec("UPDATE rundesk.deliveries SET due_at = now() WHERE state = 'waiting' AND NOT sending")
}

func TestWebhooksBeginWhenTurnedOnAndLoseNothingToProcessesWithoutThem(t *testing.T) {
	t.Parallel()
	r, w := newReceiver(t), newWorld(t)
	w.finished(w.as("nora"), "count", "")
	w.process(r.setUp)
	f := w.follow("")
	// Written and performed by processes that have no webhook, while no worker has one.
	for range 10 {
		w.finished(w.as("nora"), "note", "1")
	}
	want := map[string]script.Event{}
	for _, event := range f.news() {
		want[event.ID] = event
	}
	for range 3 {
		w.work(w.process(r.setUp))
	}
	w.awaitDeliveries(len(want)+1, "state = 'delivered' AND tries = 1")
	equal(t, "posts", len(r.posts), len(want)+1)
	got := map[string]script.Event{}
	for len(r.posts) > 0 {
		if arrived := <-r.posts; arrived.Type != "token.made" {
			got[arrived.Data.ID] = arrived.Data
		}
	}
	equal(t, "events", got, want)
}

func TestARefusedWebhookIsTriedWithGrowingDelaysAndCanBeSentAgain(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	r, w := newReceiver(t), newWorld(t)
	var tries atomic.Int64
	r.answerWith(func(w http.ResponseWriter, _ *http.Request) {
		// From the third try on, the test says when.
		if tries.Add(1) > 1 {
			w.Header().Set("Retry-After", "600")
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	w.work(w.process(r.setUp))
	w.exec(addEntry, "1", "orders", "Archive <b>3</b> orders")
	first := await.Receive(t, "the first try", r.posts)
	equal(t, "the id of the second try, which comes by itself", await.Receive(t, "the second try", r.posts).ID, first.ID)
	w.awaitDeliveries(1, "failures = 2 AND due_at - tried_at BETWEEN interval '10 minutes' AND interval '14 minutes'")
	w.exec("UPDATE rundesk.deliveries SET failures = 10, due_at = now()")
	w.awaitDeliveries(1, "failures = 11 AND due_at - tried_at BETWEEN interval '34 minutes' AND interval '40 minutes'")
	w.exec("UPDATE rundesk.deliveries SET failures = 24, due_at = now()")
	w.awaitDeliveries(1, "state = 'failed'")

	server := httptest.NewServer(w.process(r.setUp).Handler())
	defer server.Close()
	ada := w.signIn("ada")
	ada.Base = server.URL
	page := ada.Get("/t/acme").Click("Webhooks").Click("Failed")
	page.Says("main", "Archive <b>3</b> orders", "The receiver answered 503.", first.ID, strings.TrimPrefix(r.URL, "http://"))
	page.Omits("private-path", "private-key", webhookSecret)
	_, press := page.Form("Send again")
	ada.Get("/t/globex/-/webhooks").Omits(first.ID)
	ada.Post("/t/globex/-/webhooks/resend", press).Want(http.StatusNotFound)
	ada.Post("/t/globex/-/webhooks/resend-failed", nil).Follow().Says("body", "0 events are being sent again.")
	ada.Post("/t/acme/-/webhooks/resend", url.Values{"id": {"x"}}).Want(http.StatusNotFound)
	ada.Get("/t/acme/-/webhooks?state=other").Want(http.StatusBadRequest)

	r.answer.Store(nil)
	page.Press("Send all failed again", nil).Follow().Says("body", "1 event is being sent again.")
	w.awaitDeliveries(2, "state = 'delivered'")
	ada.Post("/t/acme/-/webhooks/resend", press).Follow()
	w.awaitDeliveries(3, "state = 'delivered'")
	equal(t, "tries", w.texts("SELECT tries FROM rundesk.deliveries WHERE message_id = ?", first.ID), []string{"6"})
	equal(t, "the audit log", w.texts("SELECT DISTINCT actor_name || ': ' || title FROM rundesk.audit_log WHERE event = 'webhook.resent'"),
		[]string{"Ada: Send the webhook " + first.ID + " again"})

	w.exec("UPDATE rundesk.deliveries SET due_at = now() - interval '31 days' WHERE message_id = ?", first.ID)
	check(t, w.engine.Dispatcher.Runs.ExpireDeliveries(t.Context()))
	equal(t, "deliveries that are left", len(w.texts("SELECT id FROM rundesk.deliveries")), 2)
}

func TestAReceiverThatHangsHoldsUpNoRunAndAShutdownHandsItsWebhooksOn(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	r, w := newReceiver(t), newWorld(t)
	r.hang()
	// The only worker of its queue, with one slot for runs.
	alone := w.process(r.setUp, func(c *rundesk.Config) { c.Queue, c.Workers = "alone", 1 })
	ada := w.signIn("ada")
	stop := w.work(alone)
	for range 9 {
		w.exec(addEntry, "1", "orders", "x")
	}
	w.awaitDeliveries(4, "sending")
	receipt := must(alone.Dispatch(t.Context(), nil, rundesk.Call{Action: "orders.note", As: email("nora"), Tenant: "acme", IDs: []string{"1"}}))(t)
	w.awaitEnd(receipt.RunID)

	held := w.texts("SELECT id FROM rundesk.deliveries WHERE sending")[0]
	ada.Post("/t/acme/-/webhooks/resend", url.Values{"id": {held}}).Follow()
	equal(t, "resends of one that is being sent", w.texts("SELECT id FROM rundesk.audit_log WHERE event = 'webhook.resent'"), nil)

	stop()
	r.answer.Store(nil)
	w.work(w.process(r.setUp))
	w.awaitDeliveries(11, "state = 'delivered' AND failures = 0")
}

func TestAWebhookOutlivesAJobThatWasLostOrDiscarded(t *testing.T) {
	t.Parallel()
	r, w := newReceiver(t), newWorld(t)
	app, runs := w.process(r.setUp), w.engine.Dispatcher.Runs
	for range 3 {
		w.exec(addEntry, "1", "orders", "x")
	}
	check(t, runs.AddDeliveries(t.Context(), "webhook", w.texts("SELECT id FROM rundesk.audit_log")))
	for range 2 {
		check(t, runs.OfferDeliveries(t.Context(), "webhook"))
	}
	jobs := w.texts("SELECT id FROM rundesk.river_job WHERE kind = 'rundesk_delivery'")
	equal(t, "jobs", len(jobs), 3)
	w.exec("UPDATE rundesk.river_job SET state = 'running', attempt = 1, attempted_at = now() - interval '6 seconds' WHERE id = ?", jobs[0])
	w.exec("UPDATE rundesk.river_job SET state = 'discarded', finalized_at = now() WHERE id = ?", jobs[1])
	w.exec("DELETE FROM rundesk.river_job WHERE id = ?", jobs[2])
	w.work(app)
	w.awaitDeliveries(3, "state = 'delivered' AND tries = 1")
}

func TestBadWebhookSettingsAreNamedAndNotShown(t *testing.T) {
	t.Parallel()
	for want, config := range map[string]rundesk.Config{
		"RUNDESK_WEBHOOK_URL must be an address":           {WebhookURL: "ftp://127.0.0.1/private", WebhookSecret: webhookSecret},
		"RUNDESK_WEBHOOK_URL needs RUNDESK_WEBHOOK_SECRET": {WebhookURL: "http://127.0.0.1/private"},
		"RUNDESK_WEBHOOK_SECRET must be whsec_":            {WebhookURL: "http://127.0.0.1/private", WebhookSecret: "whsec_private0"},
	} {
		if _, err := rundesk.New(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
