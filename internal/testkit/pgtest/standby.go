package pgtest

import (
	"os/exec"
	"path/filepath"
)

// Standby starts a streaming replica of the server, from a base backup. It is stopped and removed when the test ends.
func (s *Server) Standby() *Server {
	s.t.Helper()
	var bin string
	if err := Open(s.t, s.URL()).Raw("SELECT setting FROM pg_config WHERE name = 'BINDIR'").Scan(&bin).Error; err != nil {
		s.t.Fatalf("pgtest: %v", err)
	}
	program := filepath.Join(bin, "pg_basebackup")
	if _, err := exec.LookPath(program); err != nil {
		s.t.Skipf("pgtest: this PostgreSQL has no pg_basebackup: %v", err)
	}
	standby := &Server{t: s.t, dir: s.t.TempDir()}
	backup := exec.CommandContext(s.t.Context(), program,
		"--dbname", s.URL(), "--pgdata", filepath.Join(standby.dir, "postgres"), "--write-recovery-conf", "--checkpoint", "fast", "--no-sync")
	if output, err := backup.CombinedOutput(); err != nil {
		s.t.Fatalf("pgtest: pg_basebackup: %v\n%s", err, output)
	}
	standby.Start()
	s.t.Cleanup(standby.Stop)
	return standby
}
