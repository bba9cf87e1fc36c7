//go:build unix

package chaos

import (
	"fmt"
	"strings"
	"time"

	"github.com/rundesk/rundesk/internal/testkit/await"
	"github.com/rundesk/rundesk/models"
)

// These faults make a run wait. Each counts only if the run said why.

// holdRecords locks some of a run's records, as the application might. They are spread through the run,
// so that its next chunk meets one: on a slow machine its turn ends before it gets much further.
func holdRecords(s *injection) bool {
	job := s.jobs.of(queryValue[string](s.t, s.cluster, "SELECT input::text FROM rundesk.runs WHERE id = ?", s.run))
	if job == nil || job.kind.targets == 0 || strings.HasPrefix(job.kind.name, "external") {
		return false
	}
	s.serverUp.RLock() // A restart would free it.
	defer s.serverUp.RUnlock()
	tx := s.db.Begin()
	defer tx.Rollback()
	var held []int64
	if tx.Raw("SELECT id FROM items WHERE id IN ? AND id % 4 = 0 FOR UPDATE SKIP LOCKED", job.ids()).Scan(&held); len(held) == 0 {
		return false
	}
	s.send()
	return s.awaitWaiting("another transaction")
}

// exhaustConnections breaks the run's connection, and lets its process make no other.
func exhaustConnections(s *injection) bool {
	s.serverUp.RLock() // After a restart it would have none to say so with.
	defer s.serverUp.RUnlock()
	limit := func(connections int) {
		must(s.t, s.db.Exec(fmt.Sprintf("ALTER ROLE %q CONNECTION LIMIT %d", s.name, connections)).Error)
	}
	limit(0)
	defer limit(-1)
	// With those of its pool for work, which are the ones whose last statement ended a transaction.
	queryValue[int](s.t, s.cluster, "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE application_name = ? AND query IN ('commit', 'rollback')", s.label)
	s.cut()
	return s.awaitWaiting("none left")
}

// awaitWaiting reports whether the run said what it waits for. It returns once the
// run has gone on waiting past the role's lock_timeout, or has left this process.
func (s *injection) awaitWaiting(reason string) bool {
	var first *time.Time
	await.Until(s.t, "the run "+s.run+" waits, or moves on", func() bool {
		run := queryValue[models.Run](s.t, s.cluster, "SELECT waiting_for, moved_at FROM rundesk.runs WHERE id = ?", s.run)
		if first == nil && strings.Contains(run.WaitingFor, reason) {
			first = run.MovedAt
		}
		return s.heldAt() != s.version || first != nil && run.MovedAt.Sub(*first) > 400*time.Millisecond
	})
	return first != nil
}
