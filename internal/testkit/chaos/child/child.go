//go:build unix

// Package child runs real processes for tests, and leaves none behind.
package child

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rundesk/rundesk/internal/testkit/await"
)

// Process is a program that a test has started.
type Process struct {
	cmd    *exec.Cmd
	exited chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

// Start runs a program with the given settings and none of the developer's own. The caller must Kill it.
func Start(t testing.TB, program string, settings []string, args ...string) *Process {
	t.Helper()
	p := &Process{cmd: exec.Command(program, args...), exited: make(chan struct{})}
	p.cmd.Env = append(slices.DeleteFunc(os.Environ(), isSetting), settings...)
	p.cmd.Stdout, p.cmd.Stderr = p, p
	p.cmd.SysProcAttr = diesWithParent()
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // ExitCode tells the rest.
	}()
	return p
}

func isSetting(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return name == "DATABASE_URL" || strings.HasPrefix(name, "SHOP_") ||
		strings.HasPrefix(name, "RUNDESK_") && name != "RUNDESK_POSTGRES_BIN"
}

func (p *Process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(text)
}

// Output is all that the process has written so far, to either stream.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// WaitForOutput waits for output that matches a pattern, and returns its last group.
func (p *Process) WaitForOutput(t testing.TB, pattern string) string {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	await.Until(t, "the process prints "+pattern, func() bool { return p.Exited() || wanted.MatchString(p.Output()) })
	found := wanted.FindStringSubmatch(p.Output())
	if found == nil {
		t.Fatalf("the process ended (%s) without printing %s:\n%s", p.cmd.ProcessState, pattern, p.Output())
	}
	return found[len(found)-1]
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal fails the test if the process has already ended.
func (p *Process) Signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		t.Fatalf("send %s: %v\n%s", signal, err, p.Output())
	}
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// ExitCode waits for the process to end. It is -1 if a signal ended it.
func (p *Process) ExitCode(t testing.TB) int {
	t.Helper()
	await.Receive(t, "the process to end", p.exited)
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends a signal, and fails the test unless the process then exits with 0.
func (p *Process) Stop(t testing.TB, signal syscall.Signal) {
	t.Helper()
	p.Signal(t, signal)
	if p.ExitCode(t) != 0 {
		t.Fatalf("after the signal %q, the process ended with %s:\n%s", signal, p.cmd.ProcessState, p.Output())
	}
}

// Kill sends SIGKILL, if the process still runs, and waits for its end.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // Fails only if it has gone.
	<-p.exited
}
