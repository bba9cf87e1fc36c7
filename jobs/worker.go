// Package jobs is the worker: it takes runs from River, performs them under a
// lease, and sweeps for runs that other workers have dropped.
//
// Applications reach it through the rundesk package.
package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/models"
)

// Config is what a Worker is made from. Only package rundesk can fill it in.
type Config struct {
	Access  *access.Authorizer
	Pools   *database.Pools
	Runs    *runstore.Store
	Storage *runfiles.Storage
	Log     *slog.Logger

	Queues []string
	// Slots is how many runs the worker performs at once.
	Slots       int
	ClaimLimits runstore.ClaimLimits
	// Runs hold back while a replica is more than MaxReplicationLag behind, or Health returns an error. Either may be unset.
	MaxReplicationLag time.Duration
	Health            func(context.Context) error
	// MaxAttempts is how many workers in a row a run may lose, with no progress, before it fails.
	MaxAttempts int
	// KeepRuns and KeepAudit are how long finished runs and audit entries are stored.
	KeepRuns  time.Duration
	KeepAudit time.Duration
	// ApplyRule approves the requests that a rule covers.
	ApplyRule func(ctx context.Context, ruleID string) error
	// CheckFiles makes the queued checks of imports' files, until its context ends.
	CheckFiles func(context.Context)
	// Schedules starts those that fall due, until its context ends.
	Schedules func(context.Context)
	// OnEvent is the application's hook, and may be nil.
	OnEvent func(context.Context, models.AuditEntry) error
	// Channels are the ways out that this worker has been set up for.
	Channels []Channel
	// Sweeps are further clean-ups, run beside the worker's own.
	Sweeps []func(context.Context) error
}

// Worker performs background runs.
type Worker struct {
	config Config
	slots  *slots
	health *healthWatch
	// calls are the outside calls that have not returned, even those of runs that have moved on.
	calls runningCalls
}

// New returns a Worker that has not started.
func New(config Config) *Worker {
	config.Runs = config.Runs.On(config.Pools.Control)
	return &Worker{config: config, slots: newSlots(config.Slots), health: &healthWatch{config: config}}
}

const (
	// snoozeFor is how long a job that this worker cannot take waits for another.
	snoozeFor = 500 * time.Millisecond
	// stopBudget covers handBackAfter, the hand-back itself, and River's own stop.
	stopBudget = 6 * time.Second
)

// Run works until ctx ends. It then hands its runs back, at no cost of an attempt.
func (w *Worker) Run(ctx context.Context) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[runstore.Job]) error {
		if w.Perform(ctx, job.Args) {
			return nil
		}
		return river.JobSnooze(snoozeFor)
	}))
	w.addFollowUps(workers)
	queues := map[string]river.QueueConfig{runstore.FollowUpQueue: {MaxWorkers: followUpSlots}}
	for _, queue := range w.config.Queues {
		queues[queue] = river.QueueConfig{MaxWorkers: w.config.Slots}
	}
	w.addDeliveries(ctx, workers, queues)
	control := w.config.Pools.Control
	client, err := w.start(ctx, riverdatabasesql.NewWithPgxListener(control.SQL, control.Pgx), &river.Config{
		Schema: runstore.Schema, Workers: workers, Queues: queues,
		Logger:        slog.New(warningsOnly{w.config.Log.Handler()}),
		FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 200 * time.Millisecond,
		// A run has its own lease and time limit.
		JobTimeout: -1, SoftStopTimeout: stopBudget,
		CompletedJobRetentionPeriod: time.Hour, RescueStuckJobsAfter: rescueAfter,
		// Behind a long transaction, a reindex times out and leaves invalid indexes that every write still keeps up.
		ReindexerSchedule: river.NeverSchedule(),
	})
	if client == nil {
		return err
	}
	var sweeping sync.WaitGroup
	sweeping.Go(func() { w.reapUntil(ctx) })
	sweeping.Go(func() { w.sweepUntil(ctx) })
	sweeping.Go(func() { w.config.CheckFiles(ctx) })
	for _, channel := range w.config.Channels {
		sweeping.Go(func() { w.collectUntil(ctx, channel) })
	}
	sweeping.Go(func() { w.config.Schedules(ctx) })
	<-ctx.Done()
	select {
	case <-client.Stopped():
	case <-time.After(stopBudget):
		w.config.Log.Warn("the worker did not stop in time; the reaper will recover its runs")
	}
	sweeping.Wait()
	return nil
}

// start starts River's client, trying again while the database is briefly away.
// It returns no client and no error if ctx ends first.
func (w *Worker) start(ctx context.Context, driver *riverdatabasesql.Driver, config *river.Config) (*river.Client[*sql.Tx], error) {
	for try := 1; ; try++ {
		client, err := w.tryToStart(ctx, driver, config)
		switch {
		case err == nil:
			return client, nil
		case ctx.Err() != nil:
			return nil, nil //nolint:nilerr // Told to stop before it had started.
		case !database.Transient(err):
			return nil, fmt.Errorf("start the worker: %w", err)
		default:
			w.config.Log.Warn("could not start the worker yet", "error", err)
		}
		_ = database.Sleep(ctx, database.Backoff(try)) // The next try sees that ctx has ended.
	}
}

// tryToStart connects first, since only then is it known whether a pooler is in the way.
func (w *Worker) tryToStart(ctx context.Context, driver *riverdatabasesql.Driver, config *river.Config) (*river.Client[*sql.Tx], error) {
	pools := w.config.Pools
	if err := pools.Control.SQL.PingContext(ctx); err != nil {
		return nil, err
	}
	// Behind a pooler, a LISTEN would stay with a session that others then get.
	config.PollOnly = pools.Pooled()
	client, err := river.NewClient(driver, config)
	if err != nil {
		return nil, err
	}
	return client, client.Start(ctx)
}

// Perform claims a job's run, and works on it until it ends or
// is given up. It returns false if the job must be delivered again. When ctx
// ends, the run is handed back.
func (w *Worker) Perform(ctx context.Context, job runstore.Job) bool {
	log := w.config.Log.With("run", job.RunID)
	done, err := w.claimAndWork(ctx, job, log)
	if err != nil && !errors.Is(err, context.Canceled) {
		log.Warn("could not take a run", "error", err)
	}
	return done
}

// claimAndWork takes a slot, claims a job's run and supervises it. It reports whether the job is finished with.
func (w *Worker) claimAndWork(ctx context.Context, job runstore.Job, log *slog.Logger) (bool, error) {
	runs := w.config.Runs
	run, err := runs.PendingRun(ctx, job)
	if run == nil {
		return err == nil, err
	}
	action := w.actionOf(run)
	// A lane waits while its run is being stopped, since a pause may yet be withdrawn.
	if job.Lane != nil && (action == nil || run.PauseBy != nil || run.CancelBy != nil) {
		return false, nil
	}
	if action == nil {
		reason := message.New("No worker so far knows the run type “%s” of the action %s.%s.", run.RunType, run.Resource, run.Action)
		return false, runs.SetWaitReason(ctx, job, reason)
	}
	release, ok := w.slots.take(ctx, kinds.CanPause(run))
	if !ok {
		return false, nil
	}
	defer release()

	limits := w.config.ClaimLimits
	limits.StallAfter = cmp.Or(action.Work.StallAfter, limits.StallAfter)
	limits.Failures = runstore.FailureLimit{Failures: action.Work.PauseFailures, Among: action.Work.PauseAmong}
	// A claim is not cut short by a shutdown: it might commit unseen, and cost an attempt.
	claimCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.Lease)
	defer cancel()
	claimedAt := time.Now()
	var claim *runstore.Claim
	if job.Lane == nil {
		claim, err = runs.Claim(claimCtx, run, limits)
	} else {
		claim, err = runs.ClaimLane(claimCtx, run, job, limits)
	}
	if claim == nil {
		return err == nil, err
	}
	e := &execution{
		worker: w, claim: claim, action: action, traits: kinds.Of(run.Kind), limits: limits, log: log,
		claimedAt: claimedAt, sampledAt: claimedAt, joined: job.Lane != nil,
	}
	log.Debug("began to work on a run", "action", run.Resource+"."+run.Action, "lane", claim.Lane(), "position", run.Position, "total", run.Total)
	e.supervise(ctx)
	log.Debug("let go of a run", "took", time.Since(claimedAt))
	return true, nil
}

// actionOf returns a run's action, or nil unless this worker declares it with the same run type and kind.
func (w *Worker) actionOf(run *models.Run) *catalog.Action {
	action := w.config.Access.Action(access.SubjectOf(run))
	if action == nil || action.Work.RunType != run.RunType || !kinds.Performs(action.Work.Kind, run.Kind) {
		return nil
	}
	return action
}

// warningsOnly keeps River's routine chatter out of the application's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
