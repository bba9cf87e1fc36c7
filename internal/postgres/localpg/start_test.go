//go:build unix

package localpg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rundesk/rundesk/internal/testkit/slowtest"
)

func TestDefaultsAndRestart(t *testing.T) {
	t.Parallel()
	o := testOptions(filepath.Join(t.TempDir(), strings.Repeat("long 'name' ", 12), ".rundesk"))
	o.Settings = nil
	first := start(t, o)
	for query, want := range map[string]string{
		"SELECT current_database()":    "rundesk",
		"SHOW server_encoding":         "UTF8",
		"SHOW fsync":                   "on",
		"SHOW max_connections":         "200",
		"SHOW listen_addresses":        "",
		"SELECT 'ÉCOLE' ILIKE 'école'": "t",
	} {
		wantResult(t, first.URL(), query, want)
	}
	writeNote(t, first.URL())

	pid := serverPID(t, o.DataDir)
	must(t, first.Stop())
	must(t, first.Stop())
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlived Stop: signalling it gave %v", err)
	}
	if socket := clusterIn(t, o.DataDir).socket.path; exists(socket) {
		t.Errorf("%s outlived Stop", socket)
	}

	o.Settings = map[string]string{"max_connections": "30", "listen_addresses": "127.0.0.1"}
	second := start(t, o)
	wantNote(t, first.URL())
	wantResult(t, second.URL(), "SHOW max_connections", "30")
	wantResult(t, second.URL(), "SHOW listen_addresses", "")
}

func TestANewDatabaseSortsNamesAsPeopleDoAndAnOlderOneOpensAsItIs(t *testing.T) {
	t.Parallel()
	const sorted = "SELECT string_agg(name, ', ' ORDER BY name) FROM unnest(ARRAY['Zoë', 'de Vries', 'Émile', 'Adams']) AS name"
	o := testOptions(t.TempDir())
	first := start(t, o)
	admin, err := pgx.Connect(t.Context(), clusterIn(t, o.DataDir).socket.url(maintenanceDatabase))
	must(t, err)
	var hasICU bool
	must(t, admin.QueryRow(t.Context(), `SELECT current_setting('server_version_num')::int >= 150000
		AND EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i')`).Scan(&hasICU))
	if hasICU {
		wantResult(t, first.URL(), sorted, "Adams, de Vries, Émile, Zoë")
	}

	// As the release before made it.
	for _, statement := range []string{"DROP DATABASE rundesk WITH (FORCE)", "CREATE DATABASE rundesk"} {
		_, err = admin.Exec(t.Context(), statement)
		must(t, err)
	}
	must(t, admin.Close(t.Context()))
	writeNote(t, first.URL())
	must(t, first.Stop())
	wantNote(t, start(t, o).URL())
}

func TestAttachesThroughAnySpellingOfTheDirectory(t *testing.T) {
	t.Parallel()
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	owner := start(t, testOptions(dir))
	writeNote(t, owner.URL())

	attached := start(t, testOptions(link))
	if !owner.Owned() || attached.Owned() {
		t.Fatalf("Owned() = %t then %t, want true then false", owner.Owned(), attached.Owned())
	}
	must(t, attached.Stop())
	wantNote(t, attached.URL())
}

func TestPrivateFoldersStayPrivate(t *testing.T) {
	t.Parallel()
	if os.Geteuid() == 0 && runtime.GOOS != "linux" {
		t.Skip("only on Linux can root use a folder that the server's account cannot reach")
	}
	home := t.TempDir()
	must(t, os.Chmod(home, 0o700))
	dir := filepath.Join(home, ".rundesk")
	server := start(t, testOptions(dir))
	wantResult(t, server.URL(), "SELECT pg_reload_conf()", "t")

	c := clusterIn(t, dir)
	for _, path := range []string{home, dir, c.dataPath(), c.socket.path} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != 0o700 {
			t.Errorf("%s has mode %v, want 0700", path, info.Mode().Perm())
		}
	}
}

func TestRootAdoptsAClusterThatItCopied(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	o := testOptions(t.TempDir())
	server := start(t, o)
	writeNote(t, server.URL())
	must(t, server.Stop())

	must(t, filepath.WalkDir(o.DataDir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, 0, 0))
	}))
	wantNote(t, start(t, o).URL())
}

func TestFailedStartQuotesTheServerAndFreesTheDirectory(t *testing.T) {
	t.Parallel()
	o := testOptions(t.TempDir())
	o.Settings["no_such_setting"] = "1"
	_, err := Start(t.Context(), o)
	wantError(t, err, "no_such_setting", "postgres.log")

	if !start(t, testOptions(o.DataDir)).Owned() {
		t.Error("the next Start attached, want it to own the server")
	}
}

func TestCancelledInitdbDoesNotWedgeTheDirectory(t *testing.T) {
	t.Parallel()
	o := testOptions(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := Start(ctx, o)
		failed <- err
	}()
	awaitInitdb(t, o.DataDir)
	cancel()
	if err := <-failed; !errors.Is(err, context.Canceled) {
		t.Fatalf("error = %v, want context.Canceled", err)
	}
	writeNote(t, start(t, o).URL())
}

func TestStartsAfterAPowerCutThoughThePIDIsInUseAgain(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	o := testOptions(t.TempDir())
	server := start(t, o)
	writeNote(t, server.URL())
	c := clusterIn(t, o.DataDir)
	pidFile, err := os.ReadFile(c.pidPath())
	must(t, err)
	must(t, server.Crash())

	// PostgreSQL takes a live pid for its own only if it belongs to the same user.
	other := t.TempDir()
	start(t, testOptions(other))
	_, rest, _ := strings.Cut(string(pidFile), "\n")
	must(t, os.WriteFile(c.pidPath(), []byte(strconv.Itoa(serverPID(t, other))+"\n"+rest), 0o600))
	must(t, os.Lchown(c.pidPath(), c.account.uid, c.account.gid))

	wantNote(t, start(t, o).URL())
}

func TestServerThatDiesFreesTheDirectory(t *testing.T) {
	slowtest.Skip(t)
	t.Parallel()
	o := testOptions(t.TempDir())
	first := start(t, o)
	writeNote(t, first.URL())
	must(t, syscall.Kill(serverPID(t, o.DataDir), syscall.SIGKILL))

	second := start(t, o)
	must(t, first.Stop())
	wantNote(t, second.URL())
}

func TestUnusableDataIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ file, content, want string }{
		"another major version": {"PG_VERSION", "8.4\n", "needs PostgreSQL 8.4"},
		"not a cluster":         {"notes.txt", "mine", "no PG_VERSION"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			file := filepath.Join(dir, "postgres", test.file)
			must(t, os.Mkdir(filepath.Dir(file), 0o700))
			must(t, os.WriteFile(file, []byte(test.content), 0o600))

			_, err := Start(t.Context(), testOptions(dir))
			wantError(t, err, test.want)
			if content, err := os.ReadFile(file); string(content) != test.content {
				t.Errorf("%s now holds %q (%v)", file, content, err)
			}
		})
	}
}

func TestRefusesASocketFolderThatOthersCanEnter(t *testing.T) {
	t.Parallel()
	socket := socketDir{path: t.TempDir(), account: account{uid: os.Geteuid()}}
	must(t, os.Chmod(socket.path, 0o777))
	wantError(t, socket.create(), "not private", socket.path)
}

func awaitInitdb(t *testing.T, dir string) {
	t.Helper()
	marker := filepath.Join(clusterIn(t, dir).stagingPath(), "PG_VERSION")
	eventually(t, "initdb to be under way", func() bool { return exists(marker) })
}
