// Package localpg runs a private PostgreSQL server out of a directory, for when no DATABASE_URL is
// given and for tests. The server listens only on a unix socket that other users cannot reach.
//
// The first process to start a directory owns its server, which lives no longer than that process.
// Later ones attach to it.
package localpg

import "fmt"

// Options says where a server keeps its data and how it runs.
type Options struct {
	// DataDir holds the cluster (postgres/), its log (postgres.log) and a lock file. It is required,
	// and created if missing.
	DataDir string

	// BinDir is the folder with postgres and initdb, from the setting RUNDESK_POSTGRES_BIN. When it is
	// empty, PATH and the usual install folders are searched, and failing those a build is downloaded.
	BinDir string

	// Settings are server settings that add to or replace the defaults. They have no effect when
	// attaching.
	Settings map[string]string

	// Notify, if set, receives what a user should be told, such as that a download has begun.
	Notify func(message string)
}

func (o Options) notifyf(format string, args ...any) {
	if o.Notify != nil {
		o.Notify(fmt.Sprintf(format, args...))
	}
}

// Server is a running server, started by this process or by another.
type Server struct {
	url   string
	owner stopper // nil when attached
}

// stopper is the part of ownedServer that Server needs. That type exists only on Unix.
type stopper interface {
	shutDown() error
	crash() error
}

// URL returns the pgx connection URL of the database "rundesk". It stays the same across restarts of
// one directory.
func (s *Server) URL() string { return s.url }

// Owned reports whether this Server started PostgreSQL, as opposed to attaching to it.
func (s *Server) Owned() bool { return s.owner != nil }

// Stop disconnects clients, shuts the server down cleanly and waits for it to exit. It does nothing
// when attached or already stopped.
func (s *Server) Stop() error {
	if s.owner == nil {
		return nil
	}
	return s.owner.shutDown()
}

// Crash is Stop without the final checkpoint, so the next start goes through crash recovery. It is
// for fault tests.
func (s *Server) Crash() error {
	if s.owner == nil {
		return nil
	}
	return s.owner.crash()
}
