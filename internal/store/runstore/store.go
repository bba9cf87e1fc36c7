// Package runstore is the only writer of run state.
//
// Three rules hold throughout. The claim and every exit from pending or
// running raise lock_version. Every return to pending inserts its job in the
// same transaction. Every clock is the database's.
package runstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/models"
)

// Store reads and writes runs through one pool.
type Store struct {
	// DeliverEvents has each audit entry delivered to the application's OnEvent hook.
	DeliverEvents bool
	Meter         Meter

	db *gorm.DB
	// river is never started: it only inserts, lists and deletes jobs, in transactions of db.
	river *river.Client[*sql.Tx]
	// queueTTL is how long a run may wait for a worker.
	queueTTL time.Duration
}

// Meter holds the callbacks that feed the metrics. Each is called only for what has committed.
type Meter struct {
	// Ended is called for a run that has reached a final state.
	Ended func(*models.Run)
	// Claimed is called when a run is first claimed, with how long it was queued.
	Claimed func(queue string, waited time.Duration)
	// Settled is called for each chunk, with how many targets succeeded and how many did not.
	Settled func(succeeded, others int64)
	// Lost is called when the reaper takes a run from a worker that died or stalled.
	Lost func()
}

var unmetered = Meter{func(*models.Run) {}, func(string, time.Duration) {}, func(int64, int64) {}, func() {}}

// New returns a Store whose runs expire after waiting for queueTTL.
func New(pool database.Pool, queueTTL time.Duration) (*Store, error) {
	client, err := newRiverClient(pool)
	return &Store{Meter: unmetered, db: pool.DB, river: client, queueTTL: queueTTL}, err
}

// On returns the same store on another pool.
func (s *Store) On(pool database.Pool) *Store {
	other := *s
	other.db = pool.DB
	return &other
}

// transact runs a short transaction that locks run rows. If this process
// freezes in the middle, the server ends it, so the reaper is not locked out.
func (s *Store) transact(ctx context.Context, work func(tx *gorm.DB) error) error {
	ctx, hooks := database.WithCommitHooks(ctx)
	return hooks.Run(s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Exec("SET LOCAL idle_in_transaction_session_timeout = '3s'").Error; err != nil {
			return err
		}
		return work(tx)
	}, &sql.TxOptions{Isolation: sql.LevelReadCommitted}))
}

// takeRun returns the one run that a query finds, or nil.
func takeRun(query *gorm.DB) (*models.Run, error) {
	var run models.Run
	err := query.Session(&gorm.Session{QueryFields: true}).Take(&run).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &run, nil
}

// now is the database's clock, as SQL.
func now() any { return gorm.Expr("clock_timestamp()") }

// fromNow is the database's clock plus d, as SQL.
func fromNow(d time.Duration) any {
	return gorm.Expr("clock_timestamp() + ? * interval '1 millisecond'", d.Milliseconds())
}

// addEvent adds a line to a run's timeline. actor is a person's name, or empty.
func addEvent(tx *gorm.DB, runID string, kind EventKind, actor string) error {
	return tx.Exec("INSERT INTO rundesk.run_events (run_id, kind, actor) VALUES (?, ?, ?)", runID, kind, actor).Error
}
