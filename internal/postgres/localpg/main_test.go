//go:build unix

package localpg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rundesk/rundesk/internal/testkit/leaktest"
)

// appDirVariable makes the test binary act as an application that runs the named data directory.
const appDirVariable = "LOCALPG_TEST_APP_DIR"

func TestMain(m *testing.M) {
	dir := os.Getenv(appDirVariable)
	if dir == "" {
		os.Exit(leaktest.Check(m.Run()))
	}
	if err := runApp(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runApp prints its server's state, waits for Ctrl-C or the end of its input, and then needs the
// database once more, as a real shutdown does.
func runApp(dir string) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()

	server, err := Start(interrupted, testOptions(dir))
	if err != nil {
		return err
	}
	fmt.Println(server.Owned(), server.URL())
	<-interrupted.Done()
	if server.Owned() {
		if _, err := queryText(server.URL(), "SELECT 'still up'"); err != nil {
			return err
		}
	}
	return server.Stop()
}

type app struct {
	*exec.Cmd
	output *bufio.Reader
}

// launchApp gives the application a process group, as a shell does.
func launchApp(t *testing.T, dir string) *app {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), appDirVariable+"="+dir)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		stdin.Close()
		_ = cmd.Wait() // tests that care about the exit status have already asked
	})
	return &app{Cmd: cmd, output: bufio.NewReader(stdout)}
}

func (a *app) awaitServer(t *testing.T) (owned bool, url string) {
	t.Helper()
	if _, err := fmt.Fscanln(a.output, &owned, &url); err != nil {
		t.Fatalf("the application did not start: %v", err)
	}
	return owned, url
}

func testOptions(dir string) Options {
	return Options{DataDir: dir, BinDir: os.Getenv("RUNDESK_POSTGRES_BIN"), Settings: map[string]string{"fsync": "off"}}
}

func start(t *testing.T, o Options) *Server {
	t.Helper()
	server, err := Start(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop()) })
	return server
}

func queryText(url, query string) (string, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, query).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func wantResult(t *testing.T, url, query, want string) {
	t.Helper()
	got, err := queryText(url, query)
	if err != nil || got != want {
		t.Fatalf("%s = %q, %v; want %q", query, got, err, want)
	}
}

func writeNote(t *testing.T, url string) {
	t.Helper()
	wantResult(t, url, "CREATE TABLE notes AS SELECT 'kept' AS note; TABLE notes", "kept")
}

func wantNote(t *testing.T, url string) {
	t.Helper()
	wantResult(t, url, "TABLE notes", "kept")
}

func wantError(t *testing.T, err error, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if err == nil || !strings.Contains(err.Error(), fragment) {
			t.Fatalf("error = %v, want one that says %q", err, fragment)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func clusterIn(t *testing.T, dir string) *cluster {
	t.Helper()
	c, err := openCluster(dir)
	must(t, err)
	return c
}

func serverPID(t *testing.T, dir string) int {
	t.Helper()
	pid, ours := clusterIn(t, dir).recordedPID()
	if !ours {
		t.Fatal("no server has recorded its pid")
	}
	return pid
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, waitFor(ctx, Options{}, what, func() (bool, error) { return holds(), nil }))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
