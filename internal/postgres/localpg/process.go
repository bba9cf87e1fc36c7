//go:build unix

package localpg

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// The signals that ask PostgreSQL for each of its shutdown modes.
const (
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT
)

// stopTimeout is how long each shutdown mode gets before a harsher one is used.
const stopTimeout = time.Minute

// childEnv keeps PGPORT and its like from the server, which on macOS will not start without a locale.
var childEnv = []string{"LC_ALL=C"}

// process is a running initdb or postgres.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // valid once exited is closed
}

// spawn runs a PostgreSQL program as the account, on the cluster in dir. The program inherits dir, and
// with it any lock on it.
func spawn(a account, program string, dir *os.File, output io.Writer, args ...string) (*process, error) {
	cmd := exec.Command(program, append([]string{"-D", pathForChild(a, dir)}, args...)...)
	cmd.Dir = "/"
	cmd.Env = childEnv
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{dir}
	// In a group of its own, the server misses a terminal's Ctrl-C and outlasts its parent's shutdown.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: a.credential()}
	stopWithParent(cmd.SysProcAttr)

	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The parent-death signal follows the thread that forked, so keep that thread alive.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()

		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.exited)
		}
	}()

	err := <-started
	if errors.Is(err, fs.ErrPermission) && !a.isSelf() {
		return nil, fmt.Errorf("uid %d, which runs it in place of root, cannot run %s: %w; install PostgreSQL where all users can reach it, or run as an ordinary user", a.uid, program, err)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// signalAndWait sends a signal and reports whether the program ends within stopTimeout.
func (p *process) signalAndWait(signal syscall.Signal) bool {
	_ = p.cmd.Process.Signal(signal) // fails only if it has already gone
	select {
	case <-p.exited:
		return true
	case <-time.After(stopTimeout):
		return false
	}
}

// kill ends the program and the children that share its group, and waits.
func (p *process) kill() {
	if !p.hasExited() {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) // fails only if they have just gone
	}
	<-p.exited
}
