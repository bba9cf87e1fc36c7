package runstore

import (
	"encoding/json"
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
)

// RecordChanges stores what a chunk has changed, in its transaction. upto is the position at which the chunk ends.
func (c *Claim) RecordChanges(tx *gorm.DB, upto int64, changes []records.Change) error {
	if len(changes) == 0 {
		return nil
	}
	keys := make([]string, len(changes))
	for i, change := range changes {
		keys[i] = change.Key
	}
	encoded, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	return tx.Exec("INSERT INTO rundesk.run_changes (run_id, upto, size, keys, changes) VALUES (?, ?, ?, ?, ?)",
		c.Run.ID, upto, len(changes), records.ArrayLiteral(keys), string(encoded)).Error
}

// readChunks returns the changes of the first chunk that meets a condition, taking chunks in the given order.
// It goes on to further chunks until it has at least atLeastMore further changes.
func readChunks(db *gorm.DB, runID string, condition clause.Expr, order string, atLeastMore int) ([]records.Change, error) {
	var chunks []string
	err := db.Raw(fmt.Sprintf(`
		SELECT changes::text FROM (
			SELECT upto, changes, sum(size) OVER running - size - first_value(size) OVER running AS ahead
			FROM (SELECT * FROM rundesk.run_changes WHERE run_id = ? AND ? ORDER BY %[1]s LIMIT ?) AS next
			WINDOW running AS (ORDER BY %[1]s)
		) AS counted WHERE ahead < ? ORDER BY %[1]s`, order), runID, condition, atLeastMore+1, atLeastMore).Scan(&chunks).Error
	if err != nil {
		return nil, err
	}
	var changes []records.Change
	for _, encoded := range chunks {
		var ofChunk []records.Change
		if err := json.Unmarshal([]byte(encoded), &ofChunk); err != nil {
			return nil, fmt.Errorf("read the changes of run %s: %w", runID, err)
		}
		changes = append(changes, ofChunk...)
	}
	return changes, nil
}

// Changes returns up to limit of a run's changes, from a position on.
func Changes(db *gorm.DB, runID string, from int64, limit int) ([]records.Change, error) {
	changes, err := readChunks(db, runID, gorm.Expr("upto > ?", from), "upto", limit)
	changes = slices.DeleteFunc(changes, func(change records.Change) bool { return change.Position < from })
	return changes[:min(limit, len(changes))], err
}

// ChangeFinder finds the changes of a run and of its retries, by key. Asked in an undo's order, it reads each stored chunk about once.
type ChangeFinder struct {
	RunID string

	chunks ChunkFinder
	// cached holds the changes of the chunks that were read last.
	cached map[string]records.Change
}

// Find returns the changes of some keys, each of which the run or a retry must have changed.
func (f *ChangeFinder) Find(db *gorm.DB, keys []string) ([]records.Change, error) {
	changes := make([]records.Change, len(keys))
	for i, key := range keys {
		if _, ok := f.cached[key]; !ok {
			if err := f.loadChunkOf(db, key); err != nil {
				return nil, err
			}
		}
		change, ok := f.cached[key]
		if !ok {
			// The run was journaled, and its action has become an Edit since.
			return nil, errOtherForm
		}
		changes[i] = change
	}
	return changes, nil
}

// loadChunkOf caches the chunk that changed a key, and some of the chunks before it.
func (f *ChangeFinder) loadChunkOf(db *gorm.DB, key string) error {
	f.chunks.RunID = f.RunID
	chunk, err := f.chunks.Find(db, key)
	if err != nil {
		return err
	}
	changes, err := readChunks(db, chunk.RunID, gorm.Expr("upto <= ?", chunk.Upto), "upto DESC", packSize/2)
	f.cached = make(map[string]records.Change, len(changes))
	for _, change := range changes {
		f.cached[change.Key] = change
	}
	return err
}
