package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
)

const warehouseCalls = 32

var notifyAction = ix.Action[Order]{
	Name: "notify-warehouse", Label: "Notify warehouse {of}", Icon: "send", Allow: staff, Description: notifyDescription(),
	Do: ix.Async(ix.External("orders.notify-warehouse", notifyWarehouse,
		ix.OnFailure(ix.Continue), ix.Concurrency(warehouseCalls), ix.CallTimeout(10*time.Second), ix.Retries(3, time.Second))),
}

func notifyDescription() string {
	const what = "Tells the warehouse of each order, once."
	if os.Getenv("SHOP_WAREHOUSE_URL") == "" {
		return what + " SHOP_WAREHOUSE_URL is not set, so the calls go to a slow stand-in that the sample runs itself."
	}
	return what
}

// No idle connections: Go's client resends a request that has an Idempotency-Key
// when a reused connection breaks, and this warehouse does not honour the key.
// No redirects: failing to reach the second address would hide that the first was reached.
var warehouseClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true, Proxy: http.ProxyFromEnvironment},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func notifyWarehouse(ctx context.Context, _ *ix.Run[ix.NoInput], o *Order, idempotencyKey string) error {
	url, err := warehouseURL()
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(fmt.Sprintf(`{"order_id": %d}`, o.ID)))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", idempotencyKey)
	reply, err := warehouseClient.Do(request)
	if err != nil {
		// Rundesk still counts it as uncertain if the request may have arrived.
		return ix.Temporary(err)
	}
	defer reply.Body.Close()

	answer := ix.Failf("The warehouse answered %d %s.", reply.StatusCode, http.StatusText(reply.StatusCode))
	switch code := reply.StatusCode; {
	case code < 300:
		return nil
	case code == http.StatusTooManyRequests, code == http.StatusServiceUnavailable:
		return ix.Temporary(answer)
	case code == http.StatusBadGateway, code == http.StatusGatewayTimeout:
		return ix.Uncertain(answer)
	}
	return answer
}

var warehouseURL = sync.OnceValues(func() (string, error) {
	if url := os.Getenv("SHOP_WAREHOUSE_URL"); url != "" {
		return url, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	standIn := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(400 * time.Millisecond)
		w.WriteHeader(http.StatusNoContent)
	})}
	go func() { slog.Error("the stand-in warehouse stopped", "error", standIn.Serve(listener)) }()
	slog.Info("SHOP_WAREHOUSE_URL is not set: started a slow stand-in warehouse", "address", listener.Addr().String())
	return "http://" + listener.Addr().String(), nil
})
