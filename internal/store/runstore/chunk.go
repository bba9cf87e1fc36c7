package runstore

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/models"
)

// lockKey returns the key of a run's advisory lock: the random half of its id.
func lockKey(runID string) int64 {
	id := uuid.MustParse(runID)
	return int64(binary.BigEndian.Uint64(id[8:]) >> 1)
}

// laneKey returns the key of a lane's advisory lock.
func laneKey(runID string, number int) int64 { return lockKey(runID) ^ int64(number+1) }

// evict ends the backends that hold a run's advisory lock, if the run is at lockVersion.
func evict(db *gorm.DB, runID string, lockVersion int64) error {
	return evictHolders(db, lockKey(runID), gorm.Expr("SELECT FROM rundesk.runs WHERE id = ? AND lock_version = ?", runID, lockVersion))
}

// evictLane is evict for one lane.
func evictLane(db *gorm.DB, runID string, lane laneClaim) error {
	return evictHolders(db, laneKey(runID, lane.Number),
		gorm.Expr("SELECT FROM rundesk.run_lanes WHERE run_id = ? AND number = ? AND lock_version = ?", runID, lane.Number, lane.LockVersion))
}

// evictionGrace lets a transaction that is ending anyway do so. Behind a pooler its backend is someone else's the next moment,
// and a signal that was meant for it would end theirs.
const evictionGrace = 100 * time.Millisecond

// evictHolders ends the backends that go on holding an advisory lock, if a query finds a row, and waits up to a second for their locks to be freed.
func evictHolders(db *gorm.DB, key int64, onlyIf clause.Expr) error {
	holders := gorm.Expr(`pg_locks
		WHERE locktype = 'advisory' AND granted AND classid::bigint = ? AND objid::bigint = ? AND objsubid = 1
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			AND pid <> pg_backend_pid() AND EXISTS (?)`, key>>32, key&0xffffffff, onlyIf)
	var transactions []string
	if err := db.Raw("SELECT virtualtransaction FROM ?", holders).Scan(&transactions).Error; err != nil || len(transactions) == 0 {
		return err
	}
	if err := database.Sleep(db.Statement.Context, evictionGrace); err != nil {
		return err
	}
	return db.Exec("SELECT pg_terminate_backend(pid, 1000) FROM ? AND virtualtransaction IN ?", holders, transactions).Error
}

// Progress is how far a run has got, as committed.
type Progress struct {
	Signals
	models.Counts
	// Until is the position at which the claim's targets end: the run's total, or the end of its lane's range.
	Position, Until int64
	Calls           []Call `gorm:"serializer:json"`
	// Now is the database's clock.
	Now time.Time
}

// BeginChunk takes the run's advisory lock until tx ends, so that two workers never overlap,
// and then reads the run's progress. Holding the lock means that any earlier transaction
// has ended, so a commit whose reply was lost shows here.
func (c *Claim) BeginChunk(tx *gorm.DB) (Progress, error) {
	if c.lane != nil {
		return c.beginLaneChunk(tx)
	}
	for {
		var locked bool
		if err := tx.Raw("SELECT pg_try_advisory_xact_lock(?)", lockKey(c.Run.ID)).Scan(&locked).Error; err != nil {
			return Progress{}, err
		}
		progress, err := scanFenced[Progress](c.fenced(tx).Select(signalColumns +
			", total, succeeded, failed, missing, unauthorized, uncertain, position, total AS until, calls, clock_timestamp() AS now"))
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

// beginLaneChunk is BeginChunk for a lane. It also shares the run's lock, by which the reaper of the release before would evict it.
func (c *Claim) beginLaneChunk(tx *gorm.DB) (Progress, error) {
	for {
		var locked bool
		err := tx.Raw("SELECT pg_try_advisory_xact_lock(?) AND pg_try_advisory_xact_lock_shared(?)", laneKey(c.Run.ID, c.lane.Number), lockKey(c.Run.ID)).Scan(&locked).Error
		if err != nil {
			return Progress{}, err
		}
		progress, err := scanFenced[Progress](tx.Raw(`
			SELECT `+signalColumns+`, total, succeeded, failed, missing, unauthorized, lane_position AS position, until, clock_timestamp() AS now
			FROM rundesk.runs, (SELECT position AS lane_position, until FROM rundesk.run_lanes WHERE ?) AS lane WHERE id = ?`, c.isOwnLane(), c.Run.ID))
		if locked || err != nil {
			return progress, err
		}
		if err := evictLane(tx, c.Run.ID, *c.lane); err != nil {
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
	Changed int64
	// Created and Updated are how many rows of a built-in import did so.
	Created, Updated int64
	Failures         []Failure
	// Calls are all the outside calls that are unsettled after it.
	Calls []Call
	// Progressed is set if the work itself settled a target, which resets the count of attempts without progress.
	Progressed bool
	// HeldBack is set if the run still waits for what it did, and has only recorded the answers of calls.
	HeldBack bool
}

// Checkpoint records a step in the transaction that holds its effects. It is the first
// statement of that transaction to lock the run's row, or in a lane the lane's.
func (c *Claim) Checkpoint(tx *gorm.DB, step Step) (Signals, error) {
	if err := c.pauseIfFailing(tx, step); err != nil {
		return Signals{}, err
	}
	signals, err := c.advance(tx, step)
	if err != nil {
		return signals, err
	}
	database.AfterCommit(tx, func() { c.store.Meter.Settled(step.Succeeded, int64(len(step.Failures))) })
	return signals, recordFailures(tx, c.Run.ID, step.Failures)
}

// advance moves the position on by a step, and adds it to the counts.
func (c *Claim) advance(tx *gorm.DB, step Step) (Signals, error) {
	const set = `position = ?, succeeded = succeeded + ?, changed = changed + ?, failed = ?, missing = ?, unauthorized = ?,
		records_created = records_created + ?, records_updated = records_updated + ?,
		moved_at = clock_timestamp(), losses_in_row = CASE WHEN ? THEN 0 ELSE losses_in_row END`
	counts := countIncrements(step.Failures)
	args := []any{step.To, step.Succeeded, step.Changed, counts["failed"], counts["missing"], counts["unauthorized"], step.Created, step.Updated, step.Progressed}
	if c.lane != nil {
		return c.updateLane(tx, set, gorm.Expr("position = ?", step.From), args...)
	}
	var calls *string
	if len(step.Calls) > 0 {
		encoded, err := json.Marshal(step.Calls)
		if err != nil {
			return Signals{}, err
		}
		calls = new(string(encoded))
	}
	return scanFenced[Signals](tx.Raw("UPDATE rundesk.runs SET "+set+", uncertain = ?, calls = ?, waiting_for = CASE WHEN ? THEN waiting_for ELSE '' END "+
		"WHERE id = ? AND lock_version = ? AND position = ? RETURNING "+signalColumns,
		append(args, counts["uncertain"], calls, step.HeldBack, c.Run.ID, c.Run.LockVersion, step.From)...))
}
