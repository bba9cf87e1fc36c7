package blobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"
)

const (
	sweepBatch = 50

	// sweepRetry is how long other sweeps leave a claimed file alone, and so
	// when a removal that failed or was interrupted is tried again.
	sweepRetry = 10 * time.Minute

	notHeld = `NOT EXISTS (SELECT FROM rundesk.run_files WHERE file_id = files.id)`
)

// Sweep removes files that have expired, and those whose runs have all been
// deleted. Several processes may sweep at once. Files in a backend that this
// store lacks are left for one that has it. A file that cannot be removed does
// not stop the others; the first such failure is returned.
func (s *Store) Sweep(ctx context.Context) (removed int, err error) {
	if len(s.backends) == 0 {
		return 0, nil
	}
	const expired, onceHeld = `expires_at <= now()`, `expires_at IS NULL`
	var failure error
	for _, condition := range []string{expired, onceHeld} {
		for {
			files, more, err := s.claim(ctx, condition)
			if err != nil {
				return removed, errors.Join(failure, fmt.Errorf("sweep files: %w", err))
			}
			for _, file := range files {
				count, err := s.remove(ctx, file)
				removed += count
				if failure == nil {
					failure = err
				}
			}
			if !more {
				break
			}
		}
	}
	return removed, failure
}

// claim makes unusable a batch of the files that meet an SQL condition and that no run holds, so that their bytes can be
// deleted with no transaction open. more is set if the batch was full.
func (s *Store) claim(ctx context.Context, condition string) (files []File, more bool, err error) {
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		var ids []string
		err := tx.Raw(`
			SELECT id FROM rundesk.files WHERE `+condition+` AND backend IN ? AND `+notHeld+`
			LIMIT ? FOR NO KEY UPDATE SKIP LOCKED`, slices.Collect(maps.Keys(s.backends)), sweepBatch).Scan(&ids).Error
		if err != nil || len(ids) == 0 {
			return err
		}
		more = len(ids) == sweepBatch
		// Only a new statement sees a hold that committed just before the lock.
		return tx.Raw(`
			UPDATE rundesk.files SET size = NULL, expires_at = now() + make_interval(secs => ?)
			WHERE id IN ? AND `+notHeld+` RETURNING id, backend`, sweepRetry.Seconds(), ids).Scan(&files).Error
	})
	return files, more, err
}

// remove deletes a file's bytes and then its row, and counts the rows deleted.
func (s *Store) remove(ctx context.Context, f File) (int, error) {
	if err := s.backends[f.Backend].Delete(ctx, f.ID); err != nil {
		return 0, fmt.Errorf("remove file %s from %s: %w", f.ID, f.Backend, err)
	}
	result := s.db.WithContext(ctx).Exec(`DELETE FROM rundesk.files WHERE id = ?`, f.ID)
	if result.Error != nil {
		return 0, fmt.Errorf("remove file %s: %w", f.ID, result.Error)
	}
	return int(result.RowsAffected), nil
}
