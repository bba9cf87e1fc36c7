//go:build unix

package pgtest

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

func TestARunHasOneServer(t *testing.T) {
	t.Parallel()
	if !strings.Contains(os.Args[0], "go-build") {
		t.Skip("a test binary that is run by itself shares nothing")
	}
	// Nothing is kept in the process between these calls, so the second is what another package would do.
	first, err := findOrStartSharedServer()
	must(t, err)
	second, err := findOrStartSharedServer()
	must(t, err)
	if first != second {
		t.Errorf("found %s, then %s", first, second)
	}
}

func TestTheServerLeavesNothingOnceItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	owner := exec.CommandContext(t.Context(), "sleep", "600")
	must(t, owner.Start())
	program, err := os.Executable()
	must(t, err)
	serverURL, err := startSupervisor(program, owner.Process.Pid)
	must(t, err)
	db := Open(t, serverURL)
	parsed, err := url.Parse(serverURL)
	must(t, err)
	folders := func() []string {
		data, _ := filepath.Glob(filepath.Join(fastestTempDir(), fmt.Sprintf("pgtest-%d-*", owner.Process.Pid)))
		socket, _ := filepath.Glob(parsed.Query().Get("host"))
		return append(data, socket...)
	}
	if found := folders(); len(found) != 2 {
		t.Fatalf("found the folders %q, want one for the data and one for the socket", found)
	}

	must(t, owner.Process.Kill())
	_ = owner.Wait() // It reports the kill.
	await.Until(t, "the server's folders have gone", func() bool { return len(folders()) == 0 })
	if db.Exec("SELECT 1").Error == nil {
		t.Error("the server still answers")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
