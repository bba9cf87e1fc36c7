package pgtest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"testing"

	"github.com/rundesk/rundesk/internal/postgres/localpg"
)

// Server is a server that one test has to itself, with fsync on, for fault tests and benchmarks. Its
// methods end the test on failure, so call them from the test's goroutine.
type Server struct {
	t       testing.TB
	dir     string
	current *localpg.Server
	running bool
}

// NewServer starts a server that is stopped and removed when the test ends. It does not need Main.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, dir: t.TempDir()}
	s.Start()
	t.Cleanup(s.Stop)
	return s
}

// URL returns the server's database, which begins empty. It stays the same across restarts.
func (s *Server) URL() string { return s.current.URL() }

// Start starts a stopped server and waits until it accepts connections. It does nothing to a running one.
func (s *Server) Start() {
	s.t.Helper()
	if s.running {
		return
	}
	server, err := startServer(s.dir, nil)
	if err != nil {
		s.t.Fatalf("pgtest: %v", err)
	}
	s.current, s.running = server, true
}

// Stop disconnects all clients and shuts the server down cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	s.end(s.current.Stop)
}

// Crash shuts the server down at once, so that the next Start goes through crash recovery.
func (s *Server) Crash() {
	s.t.Helper()
	s.end(s.current.Crash)
}

// Restart is Stop, then Start.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.Start()
}

func (s *Server) end(shutDown func() error) {
	s.t.Helper()
	s.running = false
	if err := shutDown(); err != nil {
		s.t.Fatalf("pgtest: %v", err)
	}
}

func startServer(dir string, overrides map[string]string) (*localpg.Server, error) {
	settings := map[string]string{"max_connections": "500"}
	maps.Copy(settings, overrides)
	return localpg.Start(context.Background(), localpg.Options{
		DataDir:  dir,
		BinDir:   os.Getenv("RUNDESK_POSTGRES_BIN"),
		Settings: settings,
		Notify:   func(message string) { fmt.Fprintln(os.Stderr, "pgtest:", message) },
	})
}
