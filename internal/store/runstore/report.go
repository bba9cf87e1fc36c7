package runstore

import (
	"encoding/json"
	"strconv"

	"gorm.io/gorm"
)

// What work reports while it runs. db is never the work's own transaction.

// MaxLogLines is how many of its latest lines a run keeps.
const MaxLogLines = 1000

// Heartbeat resets the stall clock.
func (c *Claim) Heartbeat(db *gorm.DB) (Signals, error) {
	return c.write(db, "moved_at = clock_timestamp()")
}

// Checked notes how many of the first targets passed the check before any work.
// It resets the stall clock. Work with targets has no other use for the column.
func (c *Claim) Checked(db *gorm.DB, targets int64) (Signals, error) {
	return c.write(db, "moved_at = clock_timestamp(), checkpoint = to_json(?::bigint)", targets)
}

// CheckedBefore returns what an earlier claim gave to Checked, or 0.
func (c *Claim) CheckedBefore() int64 {
	targets, _ := strconv.ParseInt(string(c.Run.Checkpoint), 10, 64)
	return targets
}

// Prepared shows how many targets a transactional run has done and not
// committed. It resets the stall clock, but is not progress for the attempt limit.
func (c *Claim) Prepared(db *gorm.DB, targets int64) (Signals, error) {
	return c.write(db, "moved_at = clock_timestamp(), prepared = ?", targets)
}

// Progress stores the bar of opaque work.
func (c *Claim) Progress(db *gorm.DB, done, total int64) error {
	_, err := c.write(db, "progress_done = ?, progress_total = ?", done, total)
	return err
}

// SaveCheckpoint stores where opaque work has got to. Only a new value is
// progress, or work that crashes just after saving would go round for ever.
func (c *Claim) SaveCheckpoint(db *gorm.DB, value json.RawMessage) (Signals, error) {
	return c.write(db, `moved_at = clock_timestamp(), checkpoint = ?::text::json,
		losses_in_row = CASE WHEN checkpoint::text = ?::text THEN losses_in_row ELSE 0 END`, string(value), string(value))
}

// Log adds a line to the run's page.
func (c *Claim) Log(db *gorm.DB, line string) error {
	_, err := one[int](db.Raw(`
		WITH run AS (
			UPDATE rundesk.runs SET log_lines = log_lines + 1 WHERE id = ? AND lock_version = ? RETURNING id, log_lines
		), dropped AS (
			DELETE FROM rundesk.run_logs USING run WHERE run_id = run.id AND number <= run.log_lines - ?
		)
		INSERT INTO rundesk.run_logs (run_id, number, line) SELECT id, log_lines, ? FROM run RETURNING number`,
		c.Run.ID, c.Run.LockVersion, MaxLogLines, line))
	return err
}
