package pgtest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver

	"github.com/rundesk/rundesk/internal/postgres/localpg"
	"github.com/rundesk/rundesk/migrations"
)

const (
	emptyTemplate    = "template0"
	migratedTemplate = "migrated"
	adminConnections = 8
)

// shared is set by Main.
var shared *sharedServer

// sharedServer is the one server of a test binary. It starts, and migrates, only on first need.
type sharedServer struct {
	ensureStarted  func() error
	ensureTemplate func() error

	dir       string
	server    *localpg.Server
	baseURL   *url.URL
	admin     *sql.DB
	databases atomic.Int64
}

func newSharedServer() *sharedServer {
	s := &sharedServer{}
	s.ensureStarted = sync.OnceValue(s.start)
	s.ensureTemplate = sync.OnceValue(s.createTemplate)
	return s
}

func startedSharedServer(t testing.TB) *sharedServer {
	t.Helper()
	if shared == nil {
		t.Fatal("pgtest: this package needs func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }")
	}
	if err := shared.ensureStarted(); err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	return shared
}

func (s *sharedServer) start() (err error) {
	if s.dir, err = os.MkdirTemp("", "pgtest-"); err != nil {
		return err
	}
	s.server, err = startServer(s.dir, map[string]string{"fsync": "off", "full_page_writes": "off"})
	if err != nil {
		return err
	}
	if s.baseURL, err = url.Parse(s.server.URL()); err != nil {
		return err
	}
	if s.admin, err = sql.Open("pgx", s.server.URL()); err != nil {
		return err
	}
	s.admin.SetMaxOpenConns(adminConnections)
	return nil
}

func (s *sharedServer) createTemplate() error {
	if err := s.createDatabase(migratedTemplate, emptyTemplate); err != nil {
		return err
	}
	db, err := sql.Open("pgx", s.urlOf(migratedTemplate))
	if err != nil {
		return err
	}
	// A database cannot be cloned while anyone is connected to it.
	return errors.Join(migrations.Up(context.Background(), db), db.Close())
}

func (s *sharedServer) cloneFor(t testing.TB, template string) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", s.databases.Add(1))
	if err := s.createDatabase(name, template); err != nil {
		t.Fatalf("pgtest: create a database: %v", err)
	}
	t.Cleanup(func() {
		if _, err := s.admin.Exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("pgtest: drop %s: %v", name, err)
		}
	})
	return s.urlOf(name)
}

func (s *sharedServer) createDatabase(name, template string) error {
	_, err := s.admin.Exec("CREATE DATABASE " + name + " TEMPLATE " + template)
	return err
}

func (s *sharedServer) urlOf(database string) string {
	u := *s.baseURL
	u.Path = "/" + database
	return u.String()
}

func (s *sharedServer) close() error {
	var errs []error
	if s.admin != nil {
		errs = append(errs, s.admin.Close())
	}
	if s.server != nil {
		errs = append(errs, s.server.Stop())
	}
	if s.dir != "" {
		errs = append(errs, os.RemoveAll(s.dir))
	}
	return errors.Join(errs...)
}
