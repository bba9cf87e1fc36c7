package webhook_test

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rundesk/rundesk/internal/frontend/webhook"
	"github.com/rundesk/rundesk/models"
)

const (
	oldSecret = "whsec_b25seSBmb3IgdGVzdHMsIGFuZCBsb25nIGVub3VnaA=="
	newSecret = "whsec_YW5vdGhlciBvbmUgdGhhdCBpcyBvbmx5IGZvciB0ZXN0cw=="
)

func send(ctx context.Context, t *testing.T, server *httptest.Server) error {
	t.Helper()
	sender, err := webhook.New(strings.Replace(server.URL, "://", "://private:private@", 1)+"/private?key=private", oldSecret+" "+newSecret)
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close()
	return sender.Send(ctx, "an-id", models.AuditEntry{ID: 7, Event: models.RunEnded})
}

func TestEitherSecretVerifiesAPost(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for _, secret := range []string{oldSecret, newSecret} {
			verifier, _ := standardwebhooks.NewWebhook(secret)
			if err := verifier.Verify(body, r.Header); err != nil {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}
	}))
	defer server.Close()
	if err := send(t.Context(), t, server); err != nil {
		t.Error(err)
	}
}

func TestAFailureSaysWhyAndNotWhere(t *testing.T) {
	slowly, timeOut := context.WithCancel(t.Context())
	defer timeOut()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	down := httptest.NewServer(nil)
	down.Close()
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	for want, server := range map[string]*httptest.Server{
		"connection refused":      down,
		"certificate was refused": untrusted,
		"answered 404.":           httptest.NewServer(http.NotFoundHandler()),
		"answered 307, and":       httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect)),
		"No answer came":          httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })),
		"did not answer within": httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			timeOut()
			<-r.Context().Done()
		})),
	} {
		ctx := t.Context()
		if want == "did not answer within" {
			ctx = slowly
		}
		if err := send(ctx, t, server); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("got %v, want %q", err, want)
		}
		server.Close()
	}
}
