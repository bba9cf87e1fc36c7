//go:build unix

package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// cluster is a data directory, with the account that runs it and the socket it answers on.
type cluster struct {
	root    string
	account account
	socket  socketDir
}

// openCluster creates the data directory if need be, and works out its account and socket. It starts nothing.
func openCluster(dataDir string) (*cluster, error) {
	if dataDir == "" {
		return nil, errors.New("no data directory was given")
	}
	root, err := makeDataDir(dataDir)
	if err != nil {
		return nil, fmt.Errorf("create the data directory: %w; choose a writable one with RUNDESK_DATA_DIR, or set DATABASE_URL", err)
	}
	c := &cluster{root: root}
	c.account, err = accountFor(c.dataPath())
	if err != nil {
		return nil, err
	}
	c.socket = socketDirFor(root, c.account)
	return c, nil
}

// makeDataDir creates a directory and returns its real path, so that every spelling of it leads to one socket.
func makeDataDir(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (c *cluster) dataPath() string    { return filepath.Join(c.root, "postgres") }
func (c *cluster) stagingPath() string { return filepath.Join(c.root, "postgres.new") }
func (c *cluster) lockPath() string    { return filepath.Join(c.root, "postgres.lock") }
func (c *cluster) logPath() string     { return filepath.Join(c.root, "postgres.log") }
func (c *cluster) pidPath() string     { return filepath.Join(c.dataPath(), "postmaster.pid") }

// majorVersion returns the version that wrote the cluster, or "" if there is no cluster yet.
func (c *cluster) majorVersion() (string, error) {
	version, err := os.ReadFile(filepath.Join(c.dataPath(), "PG_VERSION"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if major := strings.TrimSpace(string(version)); major != "" {
		return major, nil
	}
	if entries, _ := os.ReadDir(c.dataPath()); len(entries) > 0 {
		return "", fmt.Errorf("%s has files in it but no PG_VERSION, so it is not a whole cluster; restore it, or move it away to start afresh", c.dataPath())
	}
	return "", nil
}

// lockData waits until the previous owner's server has gone, and returns the locked cluster directory.
func (c *cluster) lockData(ctx context.Context, o Options) (*os.File, error) {
	dir, err := os.Open(c.dataPath())
	if err != nil {
		return nil, err
	}
	// Where the system does not stop a dead owner's server, it is told to stop here, once.
	signalled := childDiesWithParent
	err = waitFor(ctx, o, "the previous server in "+c.dataPath()+" to shut down", func() (bool, error) {
		locked, err := tryLock(dir)
		if !locked && err == nil && !signalled {
			pid, ours := c.recordedPID()
			signalled = ours && syscall.Kill(pid, fastShutdown) == nil
		}
		return locked, err
	})
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return dir, nil
}

// removeStalePIDFile removes the pid file of a server that the lock from lockData proves dead.
// PostgreSQL judges by the pid alone, and pids come round again after a reboot or in a new container.
func (c *cluster) removeStalePIDFile() error {
	if _, ours := c.recordedPID(); ours {
		return os.Remove(c.pidPath())
	}
	return nil
}

// recordedPID reads the pid file. A server that someone started by hand is not ours: it holds no lock.
func (c *cluster) recordedPID() (pid int, ours bool) {
	const pidLine, socketDirLine = 0, 4
	content, err := os.ReadFile(c.pidPath())
	lines := strings.Split(string(content), "\n")
	if err != nil || len(lines) <= socketDirLine {
		return 0, false
	}
	pid, err = strconv.Atoi(lines[pidLine])
	return pid, err == nil && pid > 1 && strings.HasPrefix(filepath.Base(lines[socketDirLine]), socketDirPrefix)
}
