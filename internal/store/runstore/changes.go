package runstore

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/models"
)

// RecordChanges stores what a chunk that ends at a position has changed, in its transaction.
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

// changePacks returns the changes of the first chunk that a condition finds, in an order, and at least that many more.
func changePacks(db *gorm.DB, runID string, condition clause.Expr, order string, more int) (changes []records.Change, err error) {
	var packs []string
	err = db.Raw(fmt.Sprintf(`
		SELECT changes::text FROM (
			SELECT upto, changes, sum(size) OVER running - size - first_value(size) OVER running AS ahead
			FROM (SELECT * FROM rundesk.run_changes WHERE run_id = ? AND ? ORDER BY %[1]s LIMIT ?) AS next
			WINDOW running AS (ORDER BY %[1]s)
		) AS counted WHERE ahead < ? ORDER BY %[1]s`, order), runID, condition, more+1, more).Scan(&packs).Error
	for _, pack := range packs {
		var some []records.Change
		if err := json.Unmarshal([]byte(pack), &some); err != nil {
			return nil, fmt.Errorf("read the changes of run %s: %w", runID, err)
		}
		changes = append(changes, some...)
	}
	return changes, err
}

// Changes returns up to limit of a run's changes, from a position on.
func Changes(db *gorm.DB, runID string, from int64, limit int) ([]records.Change, error) {
	changes, err := changePacks(db, runID, gorm.Expr("upto > ?", from), "upto", limit)
	changes = slices.DeleteFunc(changes, func(change records.Change) bool { return change.Position < from })
	return changes[:min(limit, len(changes))], err
}

// ChangeFinder finds a run's changes by key. Asked in an undo's order, it reads each pack about once.
type ChangeFinder struct {
	RunID string

	held map[string]records.Change
	// upto is where the latest chunk that is held ends.
	upto int64
}

// Find returns the changes of some keys, each of which the run must have changed.
func (f *ChangeFinder) Find(db *gorm.DB, keys []string) ([]records.Change, error) {
	changes := make([]records.Change, len(keys))
	for i, key := range keys {
		if _, ok := f.held[key]; !ok {
			if err := f.seek(db, key); err != nil {
				return nil, err
			}
		}
		changes[i] = f.held[key]
	}
	return changes, nil
}

func (f *ChangeFinder) seek(db *gorm.DB, key string) error {
	// From the end only at first, and for a chunk that is redone.
	for _, from := range []int64{f.upto, math.MaxInt64} {
		var upto []int64
		err := db.Raw("SELECT upto FROM rundesk.run_changes WHERE run_id = ? AND upto <= ? AND ? = ANY(keys) ORDER BY upto DESC LIMIT 1",
			f.RunID, from, key).Scan(&upto).Error
		if err != nil {
			return err
		}
		if len(upto) == 0 {
			continue
		}
		changes, err := changePacks(db, f.RunID, gorm.Expr("upto <= ?", upto[0]), "upto DESC", packSize/2)
		f.held, f.upto = make(map[string]records.Change, len(changes)), upto[0]
		for _, change := range changes {
			f.held[change.Key] = change
		}
		return err
	}
	return fmt.Errorf("the run %s has no record of a change to %s", f.RunID, key)
}

// PackChanged is Pack for an undo: the keys that a run has changed, last first, since one
// may have taken a unique value that another gave up. With a retried undo, they are only those which that did not restore.
func PackChanged(tx *gorm.DB, selectionID, runID string, retried *models.Run, integers bool) (int64, error) {
	keyType, only := "text", gorm.Expr("TRUE")
	if integers {
		keyType = "bigint"
	}
	if retried != nil {
		only = gorm.Expr("key IN (?)", RetryKeys(retried, models.RetryUnfinished))
	}
	return pack(tx, selectionID, gorm.Expr(`SELECT key::`+keyType+` AS key, -(upto * 10000 + nth) AS place
		FROM rundesk.run_changes, unnest(keys) WITH ORDINALITY AS changed(key, nth) WHERE run_id = ? AND ?`, runID, only), "place", integers)
}
