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

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/models"
)

// Schema holds Rundesk's tables and River's.
const Schema = "rundesk"

// Job offers a pending run to a worker. It is void once the run's lock_version has moved on.
type Job struct {
	RunID       string `json:"run_id"`
	LockVersion int64  `json:"lock_version"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "rundesk_run" }

// River takes the lowest priority first, so a short run overtakes long ones
// and any new run overtakes one that has had its turn.
const (
	priorityShort   = 1
	priorityLong    = 2
	priorityYielded = 3

	shortRun = 1000
)

func priorityOf(run *models.Run) int {
	if run.Total-run.Position <= shortRun {
		return priorityShort
	}
	return priorityLong
}

func newInserter(pool database.Pool) (*river.Client[*sql.Tx], error) {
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

// enqueue inserts the job of a run that will be pending at lockVersion. place orders it in the queue.
func (s *Store) enqueue(tx *gorm.DB, run *models.Run, lockVersion int64, priority int, place *time.Time) (int64, error) {
	// River delivers once; the reaper is what recovers.
	options := &river.InsertOpts{Queue: run.Queue, Priority: priority, MaxAttempts: 1}
	if place != nil {
		options.ScheduledAt = *place
	}
	return s.insertJob(tx, Job{RunID: run.ID, LockVersion: lockVersion}, options)
}

func (s *Store) insertJob(tx *gorm.DB, job river.JobArgs, options *river.InsertOpts) (int64, error) {
	sqlTx, ok := tx.Statement.ConnPool.(*sql.Tx)
	if !ok {
		return 0, errors.New("a job must be written in the transaction of what it is for")
	}
	inserted, err := s.jobs.InsertTx(tx.Statement.Context, sqlTx, job, options)
	if err != nil {
		return 0, err
	}
	return inserted.Job.ID, nil
}

// retireJob removes a run's job. One that is locked is void anyway, and is swept later.
func retireJob(tx *gorm.DB, run *models.Run) error {
	return tx.Exec(`DELETE FROM rundesk.river_job
		WHERE id = (SELECT id FROM rundesk.river_job WHERE id = ? FOR UPDATE SKIP LOCKED)`, run.JobID).Error
}
