//go:build unix

package pgtest

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rundesk/rundesk/migrations"
)

// Each package's tests are a process of their own, so none of them can own the server that they share. The
// first to need it starts a copy of itself as the supervisor. That runs the server until the go command
// has exited, however it exits, and then removes its files.

// supervisorVariable makes a test binary act as the supervisor. Its value is the id of the process whose
// exit stops the server.
const supervisorVariable = "PGTEST_SUPERVISE_FOR"

// This is not in Main, so that nothing of the package's own TestMain runs in the supervisor.
func init() {
	if os.Getenv(supervisorVariable) == "" {
		return
	}
	if err := supervise(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// findOrStartSharedServer returns the URL of this run's server.
func findOrStartSharedServer() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	// go test builds every test binary of a run in one private folder, as go-build123/b001/web.test.
	runDir := filepath.Dir(filepath.Dir(program))
	if !strings.HasPrefix(filepath.Base(runDir), "go-build") {
		return startSupervisor(program, os.Getpid())
	}
	// The parent is in the name because under go test -exec each binary has its own, which exits with it.
	goCommand := os.Getppid()
	file, err := os.OpenFile(filepath.Join(runDir, fmt.Sprintf("pgtest-%d.url", goCommand)), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if saved, err := io.ReadAll(file); err != nil || len(saved) > 0 {
		return string(saved), err
	}
	url, err := startSupervisor(program, goCommand)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(url)
	return url, err
}

// startSupervisor returns the URL of a new server that lasts as long as the process ownerPID.
func startSupervisor(program string, ownerPID int) (string, error) {
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), fmt.Sprint(supervisorVariable, "=", ownerPID))
	// In a session of its own, it misses the Ctrl-C that ends the tests, and is still there to clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// It must not inherit this process's output, whose end go test waits for.
	output, input, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = input, input
	if err := errors.Join(cmd.Start(), input.Close()); err != nil {
		return "", err
	}
	var printed bytes.Buffer
	if _, err := io.Copy(&printed, output); err != nil {
		return "", err
	}
	notices, url, started := strings.Cut(printed.String(), readyMessage)
	if !started {
		return "", fmt.Errorf("the shared server did not start (%w): %s", cmd.Wait(), notices)
	}
	fmt.Fprint(os.Stderr, notices)
	return url, cmd.Process.Release()
}

// readyMessage comes before the URL, which is the last thing that the supervisor prints.
const readyMessage = "pgtest: ready at "

func supervise() error {
	ownerPID, err := strconv.Atoi(os.Getenv(supervisorVariable))
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // The test that reads the output may be killed first.

	dir, err := os.MkdirTemp(fastestTempDir(), fmt.Sprintf("pgtest-%d-", ownerPID))
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := startServer(dir, sharedSettings())
	if err != nil {
		return err
	}
	defer func() { _ = server.Crash() }() // Its data is not wanted, and there is nobody left to tell.
	if err := createTemplates(ctx, server.URL()); err != nil {
		return fmt.Errorf("create the template databases: %w", err)
	}
	fmt.Print(readyMessage, server.URL())
	if err := errors.Join(os.Stdout.Close(), os.Stderr.Close()); err != nil {
		return err
	}
	for ctx.Err() == nil && syscall.Kill(ownerPID, 0) == nil {
		time.Sleep(50 * time.Millisecond)
	}
	return nil
}

// fastestTempDir is Linux's folder in memory if that has room to spare, and otherwise the usual one.
func fastestTempDir() string {
	const inMemory, roomNeeded = "/dev/shm", 4 << 30
	var stat unix.Statfs_t
	if unix.Access(inMemory, unix.W_OK) == nil && unix.Statfs(inMemory, &stat) == nil && float64(stat.Bavail)*float64(stat.Bsize) >= roomNeeded {
		return inMemory
	}
	return os.TempDir()
}

// sharedSettings give up durability and background work. None changes what a statement does.
func sharedSettings() map[string]string {
	// go test runs one package for each core, and few of them use many connections.
	const connectionsPerPackage = 200
	return map[string]string{
		"max_connections":  strconv.Itoa(connectionsPerPackage * min(max(runtime.NumCPU(), 2), 6)),
		"fsync":            "off",
		"full_page_writes": "off",
		"wal_level":        "minimal",
		"max_wal_senders":  "0",
		"wal_init_zero":    "off",
		"max_wal_size":     "256MB",
		"log_checkpoints":  "off",
		// Each checkpoint and each dropped database scans all the buffers.
		"shared_buffers": "32MB",
	}
}

func createTemplates(ctx context.Context, serverURL string) error {
	admin, err := sql.Open("pgx", serverURL)
	if err != nil {
		return err
	}
	defer admin.Close()
	for _, name := range []string{emptyTemplate, migratedTemplate} {
		if err := copyDatabase(admin, name, "template0"); err != nil {
			return err
		}
		if err := prepareTemplate(ctx, withDatabase(serverURL, name), name == migratedTemplate); err != nil {
			return err
		}
		// A database cannot be copied while anyone is connected to it.
		if _, err := admin.ExecContext(ctx, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false"); err != nil {
			return err
		}
	}
	return nil
}

func prepareTemplate(ctx context.Context, url string, migrate bool) error {
	db, err := sql.Open("pgx", url)
	if err != nil {
		return err
	}
	defer db.Close()
	if migrate {
		if err := migrations.Up(ctx, db); err != nil {
			return err
		}
	}
	// A new connection writes the catalog cache file, which every copy would otherwise have to build.
	db.SetMaxIdleConns(0)
	return db.PingContext(ctx)
}
