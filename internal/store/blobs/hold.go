package blobs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
)

// KeepUntil puts off the expiry of staged files until a time, in the caller's transaction. It returns ErrNotFound if any
// has been swept.
func KeepUntil(tx *gorm.DB, ids []string, until time.Time) error {
	if len(ids) == 0 {
		return nil
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	// A file that a run holds has no expiry, and keeps none.
	kept := tx.Exec(`UPDATE rundesk.files SET expires_at = CASE WHEN expires_at < ? THEN ? ELSE expires_at END
		WHERE id = ANY (string_to_array(?, ',')::uuid[]) AND size IS NOT NULL`, until, until, strings.Join(distinct, ","))
	if kept.Error == nil && kept.RowsAffected != int64(len(distinct)) {
		return ErrNotFound
	}
	return kept.Error
}

// Hold keeps files for as long as the run exists, in the caller's transaction.
// Several runs may hold one file. If any file has been swept, it returns
// ErrNotFound and holds none.
func Hold(tx *gorm.DB, runID string, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	distinct := make([]string, len(ids))
	for i, id := range ids {
		if !isID(id) {
			return ErrNotFound
		}
		distinct[i] = strings.ToLower(id)
	}
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)

	// A sweep skips locked rows. One that came first has cleared the size, and
	// the lock's re-check of the row sees that.
	var held int
	err := tx.Raw(`
		WITH locked AS (
			SELECT id FROM rundesk.files
			WHERE id = ANY (string_to_array(?, ',')::uuid[]) AND size IS NOT NULL
			ORDER BY id FOR NO KEY UPDATE
		), kept AS (
			UPDATE rundesk.files SET expires_at = NULL
			WHERE id IN (SELECT id FROM locked) AND (SELECT count(*) FROM locked) = ?
			RETURNING id
		), linked AS (
			INSERT INTO rundesk.run_files (run_id, file_id) SELECT ?::uuid, id FROM kept
			ON CONFLICT DO NOTHING
		)
		SELECT count(*) FROM kept`, strings.Join(distinct, ","), len(distinct), runID).Scan(&held).Error
	if err != nil {
		return fmt.Errorf("hold files: %w", err)
	}
	if held != len(distinct) {
		return ErrNotFound
	}
	return nil
}
