package jobs_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	ix "github.com/rundesk/rundesk/interactions"
	"github.com/rundesk/rundesk/models"
)

// tlsServer starts a server on loopback. Its Client trusts it.
func tlsServer(t *testing.T, http2 bool, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handle)
	server.EnableHTTP2, server.Config.ErrorLog = http2, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// postTo is outside work as an application would write it, with every network error marked as temporary.
func postTo(ctx context.Context, client *http.Client, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader("{}"))
	if err != nil {
		return err
	}
	reply, err := client.Do(request)
	if err != nil {
		return ix.Temporary(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return ix.Temporary(ix.Failf("It answered %d.", reply.StatusCode))
	}
	return nil
}

func TestOverTLSOnlyACallThatMayHaveArrivedIsUncertain(t *testing.T) {
	t.Parallel()
	for protocol, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			// The first item meets no trouble.
			const busyOnce, refuses, hangsUp, untrusted, withoutTLS, down = 2, 3, 4, 5, 6, 7
			var tries, arrivals tally
			server := tlsServer(t, http2, func(w http.ResponseWriter, r *http.Request) {
				same(t, "the protocol", r.Proto, protocol)
				id, _ := strconv.ParseInt(r.URL.Path[1:], 10, 64)
				switch nth := arrivals.add(id); {
				case id == refuses, id == busyOnce && nth == 1:
					w.WriteHeader(http.StatusServiceUnavailable)
				case id == hangsUp:
					panic(http.ErrAbortHandler)
				}
			})
			plain, closed := httptest.NewServer(nil), tlsServer(t, http2, nil)
			defer plain.Close()
			closed.Close()
			distrustful := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: x509.NewCertPool()}}}

			w := newWorld(t, down, app{each: external(func(ctx context.Context, _ *plainRun, it *item, _ string) error {
				tries.add(it.ID)
				client, address := server.Client(), server.URL
				switch it.ID {
				case untrusted:
					client = distrustful
				case withoutTLS:
					address = "https://" + plain.Listener.Addr().String()
				case down:
					address = closed.URL
				}
				return postTo(ctx, client, address+"/"+strconv.FormatInt(it.ID, 10))
			}, carryOn, ix.Retries(1, time.Millisecond))})
			id := w.perform(w.submit())
			w.expect(id, models.Completed, counts{Total: down, Succeeded: 2, Failed: 4, Uncertain: 1})
			same(t, "tries", tries.upTo(down), "1221222")
			same(t, "arrivals", arrivals.upTo(down), "1221000")
			var reasons []string
			for _, failure := range w.failures(id) {
				reasons = append(reasons, failure.Reason)
			}
			for i, want := range []string{"It answered 503.", "No clear answer", "certificate was refused", "does not speak TLS", "could not be reached"} {
				contains(t, "a reason", reasons[i], want)
			}
		})
	}
}

func TestOverTLSASilentServerLeavesTheCallUncertain(t *testing.T) {
	t.Parallel()
	server := tlsServer(t, true, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	var tries tally
	w := newWorld(t, 1, app{each: external(func(ctx context.Context, _ *plainRun, it *item, _ string) error {
		tries.add(it.ID)
		return postTo(ctx, server.Client(), server.URL)
	}, carryOn, ix.Retries(1, time.Millisecond), ix.CallTimeout(time.Second))})
	w.expect(w.perform(w.submit()), models.Completed, counts{Total: 1, Uncertain: 1})
	same(t, "tries", tries.upTo(1), "1")
}
