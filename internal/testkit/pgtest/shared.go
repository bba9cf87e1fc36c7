package pgtest

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
)

const (
	emptyTemplate    = "empty"
	migratedTemplate = "migrated"
	adminConnections = 4
)

// shared is set by Main.
var shared *sharedServer

// sharedServer is this test binary's connection to the server that all packages of a run share.
type sharedServer struct {
	connectOnce func() error

	url       string
	admin     *sql.DB
	databases atomic.Int64
}

func newSharedServer() *sharedServer {
	s := &sharedServer{}
	s.connectOnce = sync.OnceValue(s.connect)
	return s
}

func (s *sharedServer) connect() (err error) {
	if s.url, err = findOrStartSharedServer(); err != nil {
		return err
	}
	if s.admin, err = sql.Open("pgx", s.url); err != nil {
		return err
	}
	s.admin.SetMaxOpenConns(adminConnections)
	s.admin.SetMaxIdleConns(adminConnections)
	return nil
}

func (s *sharedServer) disconnect() {
	if s.admin != nil {
		_ = s.admin.Close() // The process is about to exit.
	}
}

func newDatabase(t testing.TB, template string) string {
	t.Helper()
	if shared == nil {
		t.Fatal("pgtest: this package needs func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }")
	}
	if err := shared.connectOnce(); err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	name := fmt.Sprintf("test_%d_%d", os.Getpid(), shared.databases.Add(1))
	if err := copyDatabase(shared.admin, name, template); err != nil {
		t.Fatalf("pgtest: create a database: %v", err)
	}
	t.Cleanup(func() {
		if _, err := shared.admin.Exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("pgtest: drop %s: %v", name, err)
		}
	})
	return withDatabase(shared.url, name)
}

// copyDatabase copies the template's files. From PostgreSQL 15 the default is to go through the
// write-ahead log, which takes twice as long when fsync is off.
func copyDatabase(admin *sql.DB, name, template string) error {
	var version int
	if err := admin.QueryRow("SELECT current_setting('server_version_num')::int / 10000").Scan(&version); err != nil {
		return err
	}
	statement := "CREATE DATABASE " + name + " TEMPLATE " + template
	if version >= 15 {
		statement += " STRATEGY FILE_COPY"
	}
	_, err := admin.Exec(statement)
	return err
}

func withDatabase(serverURL, database string) string {
	u, err := url.Parse(serverURL)
	if err != nil {
		panic(err) // localpg made it.
	}
	u.Path = "/" + database
	return u.String()
}
