package runstore

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/models"
)

// lockKey returns the key of a run's advisory lock: the random half of its id.
func lockKey(runID string) int64 {
	id := uuid.MustParse(runID)
	return int64(binary.BigEndian.Uint64(id[8:]) >> 1)
}

// evict ends the backend that holds a run's advisory lock, if the run is at
// lockVersion, and waits up to a second for its locks to be freed.
func evict(db *gorm.DB, runID string, lockVersion int64) error {
	key := lockKey(runID)
	return db.Exec(`
		SELECT pg_terminate_backend(pid, 1000) FROM pg_locks
		WHERE locktype = 'advisory' AND granted AND classid::bigint = ? AND objid::bigint = ? AND objsubid = 1
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			AND pid <> pg_backend_pid()
			AND EXISTS (SELECT FROM rundesk.runs WHERE id = ? AND lock_version = ?)`,
		key>>32, key&0xffffffff, runID, lockVersion).Error
}

// Progress is how far a run has got, as committed.
type Progress struct {
	Signals
	models.Counts
	Position int64
	Calls    []Call `gorm:"serializer:json"`
	// Now is the database's clock.
	Now time.Time
}

// BeginChunk takes the run's advisory lock until tx ends, so that two workers never overlap,
// and then reads the run's progress. Holding the lock means that any earlier transaction
// has ended, so a commit whose reply was lost shows here.
func (c *Claim) BeginChunk(tx *gorm.DB) (Progress, error) {
	for {
		var locked bool
		if err := tx.Raw("SELECT pg_try_advisory_xact_lock(?)", lockKey(c.Run.ID)).Scan(&locked).Error; err != nil {
			return Progress{}, err
		}
		progress, err := scanFenced[Progress](c.fenced(tx).Select(signalColumns +
			", total, succeeded, failed, missing, unauthorized, uncertain, position, calls, clock_timestamp() AS now"))
		if locked || err != nil {
			return progress, err
		}
		// The run is ours, so the holder is a former owner, or a connection of
		// our own that was cut. Waiting for it could take for ever.
		if err := evict(tx, c.Run.ID, c.Run.LockVersion); err != nil {
			return Progress{}, err
		}
	}
}

// Step is what one chunk did, for Checkpoint to record.
type Step struct {
	// From is the position at which the chunk began, and To that at which the next begins.
	From, To  int64
	Succeeded int64
	// Changed is how many records have their changes stored for an undo.
	Changed  int64
	Failures []Failure
	// Calls are all the outside calls that are unsettled after it.
	Calls []Call
	// Progressed is set if the work itself settled a target, which resets the count of attempts without progress.
	Progressed bool
}

// Checkpoint records a step in the transaction that holds its effects. It is
// the first statement of that transaction to lock the run's row.
func (c *Claim) Checkpoint(tx *gorm.DB, step Step) (Signals, error) {
	var calls *string
	if len(step.Calls) > 0 {
		encoded, err := json.Marshal(step.Calls)
		if err != nil {
			return Signals{}, err
		}
		calls = new(string(encoded))
	}
	counts := countIncrements(step.Failures)
	signals, err := scanFenced[Signals](tx.Raw(`
		UPDATE rundesk.runs SET position = ?, succeeded = succeeded + ?, changed = changed + ?,
			failed = ?, missing = ?, unauthorized = ?, uncertain = ?, calls = ?,
			moved_at = clock_timestamp(), waiting_for = '', losses_in_row = CASE WHEN ? THEN 0 ELSE losses_in_row END
		WHERE id = ? AND lock_version = ? AND position = ?
		RETURNING `+signalColumns,
		step.To, step.Succeeded, step.Changed, counts["failed"], counts["missing"], counts["unauthorized"], counts["uncertain"], calls,
		step.Progressed, c.Run.ID, c.Run.LockVersion, step.From))
	if err != nil {
		return signals, err
	}
	database.AfterCommit(tx, func() { c.store.Meter.Settled(step.Succeeded, int64(len(step.Failures))) })
	return signals, recordFailures(tx, c.Run.ID, step.Failures)
}
