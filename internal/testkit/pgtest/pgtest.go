// Package pgtest gives tests real PostgreSQL databases, on servers that it starts itself.
package pgtest

import (
	"flag"
	"runtime"
	"strconv"
	"testing"

	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/rundesk/rundesk/internal/testkit/leaktest"
)

// parallelTests replaces the default of -parallel, which is one test for each core. Tests here often wait for
// a timer, so two leave cores idle. More than two for each core only make one another's time limits run out.
func parallelTests() int { return min(2*runtime.GOMAXPROCS(0), 8) }

// Main runs a package's tests, calls each cleanup, and then fails the package if a goroutine is left running.
// A package that uses URL or EmptyURL must have:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
func Main(m *testing.M, cleanups ...func()) int {
	// The command line is parsed later, and so overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(parallelTests())); err != nil {
		panic(err)
	}
	shared = newSharedServer()
	code := m.Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
	shared.disconnect()
	return leaktest.Check(code)
}

// URL returns a new database with Rundesk's migrations applied, dropped when the test ends. It is safe
// in parallel tests. The server is shared with every other test of the run, so a test that stops or
// reconfigures a server needs NewServer, and one that creates a role must give it a unique name.
func URL(t testing.TB) string {
	t.Helper()
	return newDatabase(t, migratedTemplate)
}

// EmptyURL is like URL, but the database has nothing in it.
func EmptyURL(t testing.TB) string {
	t.Helper()
	return newDatabase(t, emptyTemplate)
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
