// Package pgtest gives tests real PostgreSQL databases, on servers that it starts itself.
package pgtest

import (
	"fmt"
	"os"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// Main runs a package's tests, then stops and removes the server behind URL and EmptyURL if any test
// needed it. A package that uses those two must have:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
func Main(m *testing.M) int {
	shared = newSharedServer()
	code := m.Run()
	if err := shared.close(); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return max(code, 1)
	}
	return code
}

// URL returns a new database with Rundesk's migrations applied, dropped when the test ends. It is safe
// in parallel tests.
func URL(t testing.TB) string {
	t.Helper()
	server := startedSharedServer(t)
	if err := server.ensureTemplate(); err != nil {
		t.Fatalf("pgtest: migrate the template database: %v", err)
	}
	return server.cloneFor(t, migratedTemplate)
}

// EmptyURL is like URL, but the database has nothing in it.
func EmptyURL(t testing.TB) string {
	t.Helper()
	return startedSharedServer(t).cloneFor(t, emptyTemplate)
}

// Open connects GORM to url with logging off, and closes it when the test ends.
func Open(t testing.TB, url string) *gorm.DB {
	t.Helper()
	db, err := gorm.Open(postgres.Open(url), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		t.Fatalf("pgtest: connect: %v", err)
	}
	pool, err := db.DB()
	if err != nil {
		t.Fatalf("pgtest: connect: %v", err)
	}
	t.Cleanup(func() {
		if err := pool.Close(); err != nil {
			t.Logf("pgtest: close connections: %v", err) // expected of a test that stopped its server
		}
	})
	return db
}
