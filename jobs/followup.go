package jobs

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/rundesk/rundesk/internal/store/runstore"
)

const (
	followUpSlots = 4
	// eventTimeout bounds one call of the hook.
	eventTimeout = 30 * time.Second
	ruleTimeout  = 30 * time.Minute
	// rescueAfter is when River offers a follow-up again whose worker has died. It leaves runs' jobs, which have no timeout.
	rescueAfter = time.Minute
)

// followUp is work that River itself retries, with backoff, until it succeeds.
type followUp[Job river.JobArgs] struct {
	river.WorkerDefaults[Job]
	timeout time.Duration
	work    func(context.Context, Job) error
}

func (f *followUp[Job]) Timeout(*river.Job[Job]) time.Duration { return f.timeout }

func (f *followUp[Job]) Work(ctx context.Context, job *river.Job[Job]) error {
	return f.work(ctx, job.Args)
}

func (w *Worker) addFollowUps(workers *river.Workers) {
	river.AddWorker(workers, &followUp[runstore.RuleJob]{timeout: ruleTimeout,
		work: func(ctx context.Context, job runstore.RuleJob) error { return w.config.ApplyRule(ctx, job.RuleID) }})
	river.AddWorker(workers, &followUp[runstore.EventJob]{timeout: eventTimeout, work: w.deliver})
}

func (w *Worker) deliver(ctx context.Context, job runstore.EventJob) error {
	if w.config.OnEvent == nil {
		// During a rolling deploy, the event is for a worker that has the hook.
		return river.JobSnooze(5 * time.Second)
	}
	entry, err := w.config.Runs.AuditEntry(ctx, job.EntryID)
	if err == nil {
		err = w.config.OnEvent(ctx, entry)
	}
	if err != nil {
		w.config.Log.Warn("an event will be delivered again", "event", job.EntryID, "error", err)
	}
	return err
}
