package pgtest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Bouncer puts PgBouncer, in transaction mode with that many sessions, in front of a database
// and returns its URL. Without PgBouncer it skips the test, or in CI fails it.
func Bouncer(t testing.TB, url string, sessions int) string {
	t.Helper()
	program, _ := exec.LookPath("pgbouncer")
	program, err := exec.LookPath(cmp.Or(program, "/usr/sbin/pgbouncer"))
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("pgbouncer is not installed")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("pgtest: %v", err)
		}
	}
	must(err)
	server, err := pgconn.ParseConfig(url)
	must(err)
	// It may run as another user, who could not reach the server's socket.
	serverPort := forward(t, server)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	port := free.Addr().(*net.TCPAddr).Port
	must(free.Close())

	settings := filepath.Join(t.TempDir(), "pgbouncer.ini")
	must(os.WriteFile(settings, fmt.Appendf(nil, `[databases]
pooled = host=127.0.0.1 port=%d dbname=%s user=%s password='%s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
`, serverPort, server.Database, server.User, cmp.Or(server.Password, "none"), port, sessions), 0o600))
	cmd := exec.Command(program, settings)
	if os.Geteuid() == 0 {
		cmd = exec.Command(program, "--user=nobody", settings)
	}
	log, err := cmd.StderrPipe()
	must(err)
	must(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var output strings.Builder
	for lines := bufio.NewScanner(log); !strings.Contains(output.String(), "process up"); fmt.Fprintln(&output, lines.Text()) {
		if !lines.Scan() {
			t.Fatalf("pgtest: pgbouncer did not start:\n%s", &output)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/pooled?sslmode=disable", server.User, port)
}

// forward carries connections from a port on loopback to the server, and returns the port.
func forward(t testing.TB, server *pgconn.Config) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	network, address := pgconn.NetworkAddress(server.Host, server.Port)
	copyAndClose := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			backend, err := net.Dial(network, address)
			if err != nil {
				_ = client.Close()
				continue
			}
			go copyAndClose(client, backend)
			go copyAndClose(backend, client)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}
