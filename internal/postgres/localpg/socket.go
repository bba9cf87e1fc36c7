//go:build unix

package localpg

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	socketDirPrefix = "rundesk-pg-"
	// port only names the socket file; nothing listens on TCP.
	port = "5432"
	// suspendedAfter is how long a silent owner may take before it counts as suspended, not dying.
	suspendedAfter = 2 * time.Second
)

// socketDir is the private folder that holds a server's socket. Its mode is the only authentication.
type socketDir struct {
	path    string
	account account
}

// socketDirFor names the socket folder of a data directory. It prefers /tmp to TMPDIR, which may differ between two
// processes, be out of the account's reach, or be too long: a socket's path is limited to about 100 bytes.
func socketDirFor(root string, a account) socketDir {
	parent := "/tmp"
	if unix.Access(parent, unix.W_OK) != nil {
		parent = os.TempDir()
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%d:%s", a.uid, root))
	return socketDir{path: filepath.Join(parent, fmt.Sprintf("%s%x", socketDirPrefix, digest[:8])), account: a}
}

func (s socketDir) url(database string) string {
	query := url.Values{"host": {s.path}, "port": {port}, "sslmode": {"disable"}}
	return fmt.Sprintf("postgres://%s@/%s?%s", superuser, database, query.Encode())
}

// create makes the folder anew, clearing what a killed owner left in it.
func (s socketDir) create() error {
	if err := s.checkPrivate(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.RemoveAll(s.path); err != nil {
		return err
	}
	if err := os.Mkdir(s.path, 0o700); err != nil {
		return err
	}
	return s.account.takeOwnership(s.path)
}

// checkPrivate fails unless the folder is the account's or root's alone. Its name is predictable and its parent is open to
// all, so another user could have made it.
func (s socketDir) checkPrivate() error {
	info, err := os.Lstat(s.path)
	if err != nil {
		return err
	}
	uid := ownerOf(info).uid
	if !info.IsDir() || info.Mode().Perm() != 0o700 || (uid != s.account.uid && uid != 0) {
		return fmt.Errorf("the socket folder %s is not private to uid %d; remove it", s.path, s.account.uid)
	}
	return nil
}

func (s socketDir) ownerSocket() string { return filepath.Join(s.path, "owner") }

// announceOwner answers ownerIsAlive until the listener is closed. The lock file cannot do that job:
// a killed process holds its locks, and its server accepts connections, for a moment after the kill.
func (s socketDir) announceOwner() (net.Listener, error) {
	listener, err := net.Listen("unix", s.ownerSocket())
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = conn.Write([]byte{1})
			conn.Close()
		}
	}()
	return listener, nil
}

// ownerIsAlive reports whether an owner has finished starting and has not begun to stop or die.
func (s socketDir) ownerIsAlive() bool {
	if s.checkPrivate() != nil {
		return false
	}
	conn, err := net.DialTimeout("unix", s.ownerSocket(), suspendedAfter)
	if err != nil {
		return false
	}
	defer conn.Close()
	if conn.SetReadDeadline(time.Now().Add(suspendedAfter)) != nil {
		return false
	}
	_, err = conn.Read(make([]byte, 1))
	// A dying owner drops the connection. One suspended by Ctrl-Z keeps it, and its server still works.
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}
