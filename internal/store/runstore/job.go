package runstore

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivertype"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/models"
)

// Schema holds Rundesk's tables and River's.
const Schema = "rundesk"

// Job is the River job that brings a pending run to a worker. It is ignored once the run's lock_version has moved on.
type Job struct {
	RunID       string `json:"run_id"`
	LockVersion int64  `json:"lock_version"`
	// Lane is set for a job that brings a lane of a running run to a worker.
	Lane *laneClaim `json:"lane,omitempty"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "rundesk_run" }

// River takes the lowest priority first, so a short run overtakes long ones
// and any new run overtakes one that has had its turn. PromoteOvertaken keeps that from going on for ever.
const (
	priorityShort   = 1
	priorityLong    = 2
	priorityYielded = 3

	// shortRun is the most targets that a run has left while it counts as short.
	shortRun = 1000
)

// priorityOf returns the priority of a run that has not yielded its turn.
func priorityOf(run *models.Run) int {
	if run.Total-run.Settled() <= shortRun {
		return priorityShort
	}
	return priorityLong
}

// newRiverClient returns a client whose jobs are inserted ready to be fetched.
func newRiverClient(pool database.Pool) (*river.Client[*sql.Tx], error) {
	return river.NewClient(riverdatabasesql.NewWithPgxListener(pool.SQL, pool.Pgx), &river.Config{
		Schema: Schema,
		Logger: slog.New(slog.DiscardHandler),
		// River drops the notification of any insert within this time of the last.
		FetchCooldown: river.FetchCooldownMin,
		// Workers fetch an available job once its time has come. A scheduled
		// one would wait for the leader, which can be absent for seconds.
		Hooks: []rivertype.Hook{river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
			job.State = rivertype.JobStateAvailable
			return nil
		})},
	})
}

// enqueue inserts the job of a run that will be pending at lockVersion. dueAt, if set, is when
// it may start, and orders it in the queue.
func (s *Store) enqueue(tx *gorm.DB, run *models.Run, lockVersion int64, priority int, dueAt *time.Time) (int64, error) {
	// River delivers once; the reaper is what recovers.
	options := &river.InsertOpts{Queue: run.Queue, Priority: priority, MaxAttempts: 1}
	if dueAt != nil {
		options.ScheduledAt = *dueAt
	}
	return s.insertJob(tx, Job{RunID: run.ID, LockVersion: lockVersion}, options)
}

// insertJob inserts a job in tx, and returns its id.
func (s *Store) insertJob(tx *gorm.DB, job river.JobArgs, options *river.InsertOpts) (int64, error) {
	sqlTx, err := sqlTxOf(tx)
	if err != nil {
		return 0, err
	}
	inserted, err := s.river.InsertTx(tx.Statement.Context, sqlTx, job, options)
	if err != nil {
		return 0, err
	}
	return inserted.Job.ID, nil
}

// sqlTxOf returns the transaction that a GORM handle is in, for River's API.
func sqlTxOf(tx *gorm.DB) (*sql.Tx, error) {
	sqlTx, ok := tx.Statement.ConnPool.(*sql.Tx)
	if !ok {
		return nil, errors.New("a job must be written in the transaction of what it is for")
	}
	return sqlTx, nil
}

// deleteJob removes a run's job, if it has one. River skips a job that is locked or that a worker
// has fetched. Such a job is ignored anyway, and is finished by its worker or removed by SweepJobs.
func (s *Store) deleteJob(tx *gorm.DB, jobID *int64) error {
	if jobID == nil {
		return nil
	}
	sqlTx, err := sqlTxOf(tx)
	if err != nil {
		return err
	}
	// JobDeleteTx would wait for a lock on the job, while tx holds the run's.
	_, err = s.river.JobDeleteManyTx(tx.Statement.Context, sqlTx, river.NewJobDeleteManyParams().IDs(*jobID))
	return err
}

// deleteLostJob removes the job of a run whose worker is gone, even if that worker had fetched it.
func (s *Store) deleteLostJob(tx *gorm.DB, jobID *int64) error {
	if err := s.deleteJob(tx, jobID); err != nil {
		return err
	}
	return deleteFetchedJobs(tx, gorm.Expr("job.id = ?", jobID))
}

// deleteFetchedJobs removes the runs' jobs that are marked as running and meet a condition. It is a
// query because River's API deletes no running job, and River never rescues one that has no timeout.
func deleteFetchedJobs(db *gorm.DB, condition clause.Expr) error {
	return db.Exec(`
		DELETE FROM rundesk.river_job WHERE id IN (
			SELECT id FROM rundesk.river_job AS job WHERE state = 'running' AND kind = ? AND ?
			LIMIT 1000 FOR UPDATE SKIP LOCKED)`, Job{}.Kind(), condition).Error
}

// AnyRunDue reports whether a run is waiting for a worker in one of some queues.
// Runs that have had a turn and yielded it count only if countYielded is set.
func (s *Store) AnyRunDue(ctx context.Context, queues []string, countYielded bool) (due bool, err error) {
	priorities := []int16{priorityShort, priorityLong}
	if countYielded {
		priorities = append(priorities, priorityYielded)
	}
	// In the default order, by id, PostgreSQL might read through every finished job.
	params := river.NewJobListParams().States(rivertype.JobStateAvailable).Queues(queues...).Priorities(priorities...).
		Where("scheduled_at <= now()").OrderBy(river.JobListOrderByScheduledAt, river.SortOrderAsc).First(1)
	// A transaction, so that the list is read on this store's pool.
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		sqlTx, err := sqlTxOf(tx)
		if err != nil {
			return err
		}
		listed, err := s.river.JobListTx(ctx, sqlTx, params)
		if err != nil {
			return err
		}
		due = len(listed.Jobs) > 0
		return nil
	})
	return due, err
}

// overtakenFor is how long a run lets others go first.
const overtakenFor = 10 * time.Second

// PromoteOvertaken gives the first priority to the run of each queue that has let others go first for longest. A queue has
// one such run at a time, so that a short run waits for one turn more at most. A run whose further lanes wait is getting on.
// It is a query because River's API changes no job's priority.
func (s *Store) PromoteOvertaken(ctx context.Context, queues []string) error {
	for _, queue := range queues {
		err := s.db.WithContext(ctx).Exec(`
			UPDATE rundesk.river_job SET priority = @first, metadata = metadata || '{"promoted": true}'
			WHERE id = (
				SELECT id FROM rundesk.river_job WHERE state = 'available' AND queue = @queue AND priority > @first AND kind = @kind
					AND scheduled_at < @since AND args->'lane' IS NULL ORDER BY scheduled_at LIMIT 1 FOR UPDATE SKIP LOCKED)
			AND NOT EXISTS (
				SELECT FROM rundesk.river_job WHERE state = 'available' AND queue = @queue AND priority = @first
					AND scheduled_at < @since AND metadata->'promoted' IS NOT NULL)`,
			map[string]any{"first": priorityShort, "queue": queue, "kind": Job{}.Kind(), "since": fromNow(-overtakenFor)}).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// SweepJobs removes the jobs whose worker died after their run had moved on.
func (s *Store) SweepJobs(ctx context.Context) error {
	return deleteFetchedJobs(s.db.WithContext(ctx), gorm.Expr(
		`attempted_at < ? AND NOT EXISTS (SELECT FROM rundesk.runs WHERE finished_at IS NULL
			AND (job_id = job.id OR EXISTS (SELECT FROM rundesk.run_lanes AS lane WHERE run_id = runs.id AND lane.job_id = job.id)))`, fromNow(-ClaimWindow)))
}
