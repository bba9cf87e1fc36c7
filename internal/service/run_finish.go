package service

import (
	"context"
	"sync"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// Worker performs runs and recovers lost ones. A process that waits for a run is its own worker when no other is about.
type Worker interface {
	Perform(context.Context, runstore.Job) bool
	Reap(context.Context) error
}

const (
	finishPoll = 50 * time.Millisecond
	// workersTurn is how long a run is left for a worker before this process performs it.
	workersTurn = 300 * time.Millisecond
	reapEvery   = 2 * time.Second
)

// Finish returns when a run has ended or has paused by itself, and tells report how it stands as it goes. If no worker
// takes the run, this process performs it, and hands it back if the caller's context ends first.
func (rs Runs) Finish(id string, report func(*Run)) error {
	ctx, worker := rs.caller.ctx, rs.caller.service.worker
	var performing sync.WaitGroup
	defer performing.Wait()
	dueSince, reapedAt := time.Now(), time.Now()
	for {
		run, err := rs.Get(id)
		if err != nil && !database.Transient(err) {
			return err
		}
		if err == nil {
			report(run)
			switch {
			case !run.Active():
				return run.MarkSeen()
			case run.PausedByItself():
				return nil
			case run.State != models.Pending || run.IsScheduled():
				dueSince = time.Now()
			case time.Since(dueSince) > workersTurn:
				dueSince = time.Now()
				performing.Go(func() { worker.Perform(ctx, runstore.Job{RunID: run.ID, LockVersion: run.LockVersion}) })
			}
		}
		if time.Since(reapedAt) > reapEvery {
			reapedAt = time.Now()
			_ = worker.Reap(ctx) // The next is only seconds away.
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(finishPoll):
		}
	}
}
