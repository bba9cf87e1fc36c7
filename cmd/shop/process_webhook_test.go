//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/internal/testkit/pgtest"
)

func killedWebhookIsSentAgain(in *installation) {
	var hang atomic.Bool
	hang.Store(true)
	ids := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		hangs := hang.Swap(false)
		ids <- r.Header.Get("webhook-id")
		if hangs {
			<-r.Context().Done()
		}
	}))
	in.Cleanup(receiver.Close)
	in.seed(pgtest.URL(in.T), "10")
	in.set("RUNDESK_WEBHOOK_URL="+receiver.URL, "RUNDESK_WEBHOOK_SECRET=whsec_b25seSBmb3IgdGVzdHMsIGFuZCBsb25nIGVub3VnaA==")
	in.run(0, "token", "create", operator, "--tenant", "acme")

	worker := in.start("worker")
	first := await.Receive(in.T, "the first try", ids)
	worker.Kill()
	in.start("worker")
	// In place of the 20 seconds for which the dead worker holds it.
	in.exec("UPDATE rundesk.deliveries SET due_at = now(); UPDATE rundesk.river_job SET attempted_at = attempted_at - interval '20 seconds'")
	// The worker's start makes an event of its own, for the sample's schedule, which may come in between.
	for next := ""; next != first; {
		next = await.Receive(in.T, "a second try with the id "+first, ids)
	}
	await.Until(in.T, "it is delivered", func() bool {
		return in.count("SELECT count(*) FROM rundesk.deliveries WHERE message_id::text = ? AND state = 'delivered' AND tries = 2", first) == 1
	})
}
