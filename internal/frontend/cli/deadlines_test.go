package cli

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

func TestASenderWhoStandsStillIsCutOff(t *testing.T) {
	read := make(chan error, 1)
	server := httptest.NewServer(withStallLimit(50*time.Millisecond, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		read <- err
	})))
	defer server.Close()
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 10\r\n\r\nhalf")
	if err := await.Receive(t, "the read to end", read); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the read gave %v", err)
	}
}

func TestWorkThatOutlastsTheStallLimitIsNotCutOff(t *testing.T) {
	const limit = 200 * time.Millisecond
	server := httptest.NewServer(withStallLimit(limit, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case <-r.Context().Done():
		case <-time.After(3 * limit):
			_, _ = w.Write(body)
		}
	})))
	defer server.Close()
	reply, err := server.Client().Post(server.URL, "text/plain", strings.NewReader("echo"))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); string(body) != "echo" {
		t.Errorf("got %q, %v", body, err)
	}
}
