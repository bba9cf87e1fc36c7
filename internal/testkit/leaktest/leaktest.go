// Package leaktest fails a package whose tests leave goroutines running.
package leaktest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"go.uber.org/goleak"
)

// exitTimeout is how long goroutines get to end after the last test. goleak alone allows under half a
// second, which is too little on a loaded machine.
const exitTimeout = 10 * time.Second

var ignored = []goleak.Option{
	// GORM's. It starts one to expire the statements of a handle that is opened with PrepareStmt, as an
	// application's own may be, and has no way to stop it.
	goleak.IgnoreAnyFunction("gorm.io/gorm/internal/lru.NewLRU[...].func1"),
}

// IgnoreRunning excuses the goroutines that are running now. Call it from TestMain before the tests, with a
// comment that says whose they are and why they stay.
func IgnoreRunning() { ignored = append(ignored, goleak.IgnoreCurrent()) }

// Check returns a package's exit code, which is 1 if its tests passed but left a goroutine running. It prints
// the stack of each. pgtest.Main calls it, and a package that needs no database has:
//
//	func TestMain(m *testing.M) { os.Exit(leaktest.Check(m.Run())) }
func Check(exitCode int) int { return check(exitCode, exitTimeout, os.Stderr) }

func check(exitCode int, timeout time.Duration, report io.Writer) int {
	if exitCode != 0 {
		return exitCode // A test that failed may have skipped its clean-up.
	}
	if err := find(timeout); err != nil {
		fmt.Fprintln(report, "FAIL: the tests passed, but leaked goroutines:", err)
		return 1
	}
	return 0
}

func find(timeout time.Duration) error {
	deadline := time.Now().Add(timeout)
	for {
		// Tests share the default transport, which keeps two goroutines for each idle connection.
		http.DefaultClient.CloseIdleConnections()
		err := goleak.Find(ignored...)
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
