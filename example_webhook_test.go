package rundesk_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/internal/testkit/await"
)

func ExampleConfig_webhook() {
	const secret = "whsec_b25seSBmb3IgdGVzdHMsIGFuZCBsb25nIGVub3VnaA=="
	received := make(chan string, 10)

	verifier, err := standardwebhooks.NewWebhook(secret)
	check(err)
	receive := func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		var event struct{ Type string }
		if err != nil || verifier.Verify(body, r.Header) != nil || json.Unmarshal(body, &event) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		received <- event.Type
	}

	receiver := httptest.NewServer(http.HandlerFunc(receive))
	defer receiver.Close()
	app, t := openApp(rundesk.Config{Portals: portals, WebhookURL: receiver.URL, WebhookSecret: secret})
	defer t.Close()
	var worker sync.WaitGroup
	worker.Go(func() { check(app.Work(t.Context())) })
	t.Cleanup(worker.Wait)
	check(app.SaveUser(t.Context(), rundesk.User{Email: "ada@example.com", Name: "Ada", Password: rundesk.NewPassword()}))
	fmt.Println(await.Receive(t, "a webhook", received))
	// Output: user.added
}
