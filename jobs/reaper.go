package jobs

import (
	"context"
	"errors"
	"time"
)

const (
	reapEvery  = 2 * time.Second
	sweepEvery = 5 * time.Minute
)

// reapUntil calls Reap regularly until ctx ends.
func (w *Worker) reapUntil(ctx context.Context) {
	w.every(ctx, min(reapEvery, w.config.ClaimLimits.Lease/3), "reap runs", w.Reap)
}

// Reap makes one pass that recovers the runs that nobody is working on, and moves up those that others keep overtaking.
func (w *Worker) Reap(ctx context.Context) error {
	reaped, err := w.config.Runs.Reap(ctx, w.config.MaxAttempts)
	for _, r := range reaped {
		w.config.Log.Warn("the reaper took up a run", "run", r.RunID, "cause", r.Event)
	}
	return errors.Join(err, w.config.Runs.PromoteOvertaken(ctx, w.config.Queues))
}

// sweepUntil regularly deletes what has expired, until ctx ends.
func (w *Worker) sweepUntil(ctx context.Context) {
	// Off the control pool: a slow clean-up must not hold up a lease.
	runs := w.config.Runs.On(w.config.Pools.Side)
	sweeps := append([]func(context.Context) error{
		runs.SweepJobs,
		runs.ExpireJournals,
		func(ctx context.Context) error { return runs.ExpireRuns(ctx, w.config.KeepRuns) },
		runs.SweepSelections,
		runs.ExpireNoticeReads,
		func(ctx context.Context) error {
			_, err := w.config.Storage.Sweep(ctx)
			return err
		},
		func(ctx context.Context) error { return runs.ExpireAudit(ctx, w.config.KeepAudit) },
		runs.SweepFeed,
		runs.ExpireDeliveries,
	}, w.config.Sweeps...)
	w.every(ctx, min(sweepEvery, w.config.KeepRuns), "clean up", sweeps...)
}

// every runs tasks now and at each interval. It is not a River periodic job,
// because those stop for as long as there is no leader.
func (w *Worker) every(ctx context.Context, interval time.Duration, name string, tasks ...func(context.Context) error) {
	const taskTimeout = time.Minute
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		// Each has its own time, so that one with a backlog does not starve the rest.
		for _, task := range tasks {
			taskCtx, cancel := context.WithTimeout(ctx, taskTimeout)
			err := task(taskCtx)
			if err != nil && ctx.Err() == nil {
				w.config.Log.Warn("could not "+name, "error", err)
			}
			cancel()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
