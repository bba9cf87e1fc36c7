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

// addFollowUps registers the workers of the jobs that follow a commit: rules to apply, and events to deliver.
func (w *Worker) addFollowUps(workers *river.Workers) {
	river.AddWorker(workers, &followUp[runstore.RuleJob]{timeout: ruleTimeout,
		work: func(ctx context.Context, job runstore.RuleJob) error { return w.config.ApplyRule(ctx, job.RuleID) }})
	river.AddWorker(workers, &followUp[runstore.EventJob]{timeout: eventTimeout, work: w.deliverEvent})
}

// deliverEvent passes an audit entry to the application's OnEvent hook.
func (w *Worker) deliverEvent(ctx context.Context, job runstore.EventJob) (err error) {
	if w.config.OnEvent == nil {
		// During a rolling deploy, the event is for a worker that has the hook.
		return river.JobSnooze(5 * time.Second)
	}
	defer func() {
		if err != nil {
			w.config.Log.Warn("an event will be delivered again", "event", job.EntryID, "error", err)
		}
	}()
	entry, err := w.config.Runs.AuditEntry(ctx, job.EntryID)
	if err != nil {
		return err
	}
	return w.config.OnEvent(ctx, entry)
}
