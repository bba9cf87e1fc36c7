package checks

import (
	"time"

	"gorm.io/gorm"
)

// A check in the background is held under a lease, as a run is. It writes nothing of the application's, so a new worker begins it again.

// Claim takes the oldest check in some queues that no worker holds. It returns nil if there is none.
func Claim(db *gorm.DB, queues []string, lease time.Duration) (*Check, error) {
	return first(db.Raw(`
		UPDATE rundesk.import_checks
		SET attempts = attempts + 1, losses = losses + 1, rows_done = 0, rows_total = 0, lease_until = now() + make_interval(secs => ?)
		WHERE id = (SELECT id FROM rundesk.import_checks WHERE lease_until <= now() AND queue IN ? ORDER BY asked_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
		RETURNING `+checkColumns, lease.Seconds(), queues))
}

// DropLines deletes what earlier workers have left of a claimed check. For a large file that takes a while.
func DropLines(db *gorm.DB, check *Check) error {
	// The lock keeps this from taking the lines of a later claim. It holds up the lease too, so a few go at a time.
	for {
		dropped := db.Exec(`DELETE FROM rundesk.import_check_packs
			WHERE check_id = (SELECT id FROM rundesk.import_checks WHERE id = @id AND attempts = @attempts FOR SHARE)
				AND last_row IN (SELECT last_row FROM rundesk.import_check_packs WHERE check_id = @id ORDER BY last_row LIMIT 100)`,
			map[string]any{"id": check.ID, "attempts": check.Attempts})
		if dropped.Error != nil || dropped.RowsAffected == 0 {
			return dropped.Error
		}
	}
}

// Renew extends a claimed check's lease, and says how far it has got.
func Renew(db *gorm.DB, check *Check, lease time.Duration, rowsDone, rowsTotal int64) error {
	return fenced(db.Exec(`UPDATE rundesk.import_checks SET lease_until = now() + make_interval(secs => ?), rows_done = ?, rows_total = ?
		WHERE id = ? AND attempts = ? AND result IS NULL`, lease.Seconds(), rowsDone, rowsTotal, check.ID, check.Attempts))
}

// HandBack leaves a claimed check for another worker, at no cost of an attempt.
func HandBack(db *gorm.DB, check *Check) error {
	return db.Exec("UPDATE rundesk.import_checks SET lease_until = now(), losses = losses - 1 WHERE id = ? AND attempts = ? AND result IS NULL",
		check.ID, check.Attempts).Error
}
