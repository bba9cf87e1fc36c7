//go:build unix

package localpg

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestSimultaneousProcessesShareOneServer(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	dir := t.TempDir()
	apps := []*app{launchApp(t, dir), launchApp(t, dir), launchApp(t, dir)}

	owners, urls := 0, map[string]bool{}
	for _, a := range apps {
		owned, url := a.awaitServer(t)
		wantResult(t, url, "SELECT current_database()", "rundesk")
		urls[url] = true
		if owned {
			owners++
		}
	}
	if owners != 1 || len(urls) != 1 {
		t.Errorf("%d owners and the URLs %v, want one of each", owners, urls)
	}
}

func TestCtrlCReachesOnlyTheApplicationAndLeavesNoServer(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	a := launchApp(t, dir)
	a.awaitServer(t)
	pid := serverPID(t, dir)

	must(t, syscall.Kill(-a.Process.Pid, syscall.SIGINT))
	if err := a.Wait(); err != nil {
		t.Fatalf("the application could not use its database while shutting down: %v", err)
	}
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlived the application: signalling it gave %v", err)
	}
}

func TestServerStopsWhenItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	if !childDiesWithParent {
		t.Skip("this system has no parent-death signal")
	}
	dir := t.TempDir()
	a := launchApp(t, dir)
	a.awaitServer(t)
	c := clusterIn(t, dir)
	defer os.RemoveAll(c.socket.path)

	must(t, a.Process.Kill())
	eventually(t, "the server to shut down", func() bool { return !exists(c.pidPath()) })
}

func TestStartRightAfterAKillOwnsANewServer(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	dir := t.TempDir()
	for round := range 3 {
		a := launchApp(t, dir)
		_, url := a.awaitServer(t)
		if round == 0 {
			writeNote(t, url)
		}

		must(t, a.Process.Kill())
		server := start(t, testOptions(dir))
		if !server.Owned() {
			t.Fatal("attached to the dying server")
		}
		wantNote(t, server.URL())
		must(t, server.Stop())
	}
}

func TestStartWaitsForAServerThatIsSlowToShutDown(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	o := testOptions(t.TempDir())
	must(t, start(t, o).Stop())
	lingering, err := clusterIn(t, o.DataDir).lockData(t.Context(), o)
	must(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err = Start(ctx, o)
	wantError(t, err, "stopped waiting for the previous server")

	must(t, lingering.Close())
	writeNote(t, start(t, o).URL())
}

func TestKillDuringInitdbDoesNotWedgeTheDirectory(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	dir := t.TempDir()
	a := launchApp(t, dir)
	awaitInitdb(t, dir)

	must(t, a.Process.Kill())
	writeNote(t, start(t, testOptions(dir)).URL())
}

func TestAttachesWhileTheOwnerIsSuspended(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	dir := t.TempDir()
	a := launchApp(t, dir)
	_, url := a.awaitServer(t)
	writeNote(t, url)

	must(t, a.Process.Signal(syscall.SIGSTOP))
	defer func() { must(t, a.Process.Signal(syscall.SIGCONT)) }()
	wantNote(t, start(t, testOptions(dir)).URL())
}
