package runstore

import (
	"encoding/json"
	"strconv"

	"gorm.io/gorm"
)

// These methods store what work reports while it runs. db is never the work's own
// transaction, in which nobody would see it before the commit.

// MaxLogLines is how many of its latest lines a run keeps.
const MaxLogLines = 1000

// Heartbeat tells the reaper that the work has not stalled.
func (c *Claim) Heartbeat(db *gorm.DB) (Signals, error) {
	return c.updateOwn(db, "moved_at = clock_timestamp()")
}

// SavePrecheck stores how many of the first targets have passed the check before any work, and counts
// as a heartbeat. It uses the checkpoint column, for which work with targets has no other use.
func (c *Claim) SavePrecheck(db *gorm.DB, targets int64) (Signals, error) {
	return c.update(db, "moved_at = clock_timestamp(), checkpoint = to_json(?::bigint)", targets)
}

// PrecheckedTargets returns what an earlier claim gave to SavePrecheck, or 0.
func (c *Claim) PrecheckedTargets() int64 {
	targets, _ := strconv.ParseInt(string(c.Run.Checkpoint), 10, 64)
	return targets
}

// SavePrepared stores how many targets an all-or-nothing run has done and not yet committed.
// It counts as a heartbeat, but not as progress for the attempt limit.
func (c *Claim) SavePrepared(db *gorm.DB, targets int64) (Signals, error) {
	return c.update(db, "moved_at = clock_timestamp(), prepared = ?", targets)
}

// SaveProgress stores the progress bar of work that reports its own.
func (c *Claim) SaveProgress(db *gorm.DB, done, total int64) error {
	_, err := c.update(db, "progress_done = ?, progress_total = ?", done, total)
	return err
}

// SaveCheckpoint stores where opaque work has got to. Only a new value is
// progress, or work that crashes just after saving would go round for ever.
func (c *Claim) SaveCheckpoint(db *gorm.DB, value json.RawMessage) (Signals, error) {
	return c.update(db, `moved_at = clock_timestamp(), checkpoint = ?::text::json,
		losses_in_row = CASE WHEN checkpoint::text = ?::text THEN losses_in_row ELSE 0 END`, string(value), string(value))
}

// Log adds a line to the run's page.
func (c *Claim) Log(db *gorm.DB, line string) error {
	_, err := scanFenced[int](db.Raw(`
		WITH run AS (
			UPDATE rundesk.runs SET log_lines = log_lines + 1 WHERE id = ? AND lock_version = ? RETURNING id, log_lines
		), dropped AS (
			DELETE FROM rundesk.run_logs USING run WHERE run_id = run.id AND number <= run.log_lines - ?
		)
		INSERT INTO rundesk.run_logs (run_id, number, line) SELECT id, log_lines, ? FROM run RETURNING number`,
		c.Run.ID, c.Run.LockVersion, MaxLogLines, line))
	return err
}
