package runstore

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// Selection is a set of records, frozen when an action's form opened.
type Selection struct {
	ID          string
	Subject     string
	Description string
	// Asked is how many records were ticked or matched; Total is how many were frozen.
	Asked int64
	Total int64
	// Refused were left out by the action's predicate. Unchecked are in Total
	// without it having been asked yet.
	Refused   int64
	Unchecked int64
	Ticked    bool
	Samples   []Named `gorm:"serializer:json"`
	Refusals  []Named `gorm:"serializer:json"`
	ExpiresAt *time.Time
}

// TableName implements GORM's Tabler.
func (Selection) TableName() string { return "rundesk.selections" }

// Named is a record that a form names, with the reason if it was left out.
type Named struct {
	Key    string `json:"key"`
	Title  string `json:"title"`
	Reason string `json:"reason,omitempty"`
}

const (
	packSize = 1000
	// MaxTargets is the most records in one selection.
	MaxTargets = 10_000_000
	// SelectionTTL is how long a form can stay open.
	SelectionTTL = 24 * time.Hour
)

// ErrSelectionGone is returned for a selection that has expired or never was.
var ErrSelectionGone = fault.New(fault.Gone, "This form has expired. Select the records again.")

// Pack stores the keys of a set under a selection's id, and returns how many
// there were. No key passes through this process. SaveSelection must follow in tx.
func Pack(tx *gorm.DB, selectionID string, set records.Query) (int64, error) {
	keys, err := set.Keys()
	if err != nil {
		return 0, err
	}
	if !set.Table.IntegerKeys() {
		return pack(tx, selectionID, keys, "key", false)
	}
	// One array cut into slices is several times quicker than numbering and grouping, but only where elements have one width.
	return countPacked(tx, fmt.Sprintf(`
		INSERT INTO rundesk.selection_packs (selection_id, number, int_keys, low_key, high_key)
		SELECT ?, number, keys[number * %[1]d + 1 : (number + 1) * %[1]d], keys[number * %[1]d + 1], keys[least((number + 1) * %[1]d, cardinality(keys))]
		FROM (SELECT ARRAY(?)::bigint[] AS keys OFFSET 0) AS chosen, generate_series(0, (cardinality(keys) + %[1]d - 1) / %[1]d - 1) AS number
		RETURNING cardinality(int_keys) AS size`, packSize), selectionID, keys.Order("key").Limit(MaxTargets+1))
}

// PackRows is Pack for the retry of per-row work. Its keys are places among the file's rows, from 0.
func PackRows(tx *gorm.DB, selectionID string, of *models.Run) (int64, error) {
	places := gorm.Expr("SELECT position AS key FROM rundesk.run_failures WHERE run_id = ? UNION SELECT generate_series(?::bigint, ?::bigint)",
		of.ID, of.Position, of.Total-1)
	// In a run that is itself a retry, a position leads to the place through its own selection.
	if of.SelectionID != nil {
		places = gorm.Expr(fmt.Sprintf(`SELECT key FROM rundesk.selection_packs, unnest(int_keys) WITH ORDINALITY AS packed(key, nth)
			WHERE selection_id = ? AND number::bigint * %d + nth - 1 IN (?)`, packSize), of.SelectionID, places)
	}
	return pack(tx, selectionID, places, "key", true)
}

// pack stores the column "key" of a subquery, in the order of one of its columns.
func pack(tx *gorm.DB, selectionID string, keys any, order string, integers bool) (int64, error) {
	// A range of text is in byte order, which is the same for every reader.
	column, arrayType, ranged := "text_keys", "text[]", `key::text COLLATE "C"`
	if integers {
		column, arrayType, ranged = "int_keys", "bigint[]", "key"
	}
	return countPacked(tx, fmt.Sprintf(`
		INSERT INTO rundesk.selection_packs (selection_id, number, %[1]s, low_key, high_key)
		SELECT ?, nth / %[3]d, array_agg(key ORDER BY nth)::%[2]s, min(%[6]s)::text, max(%[6]s)::text
		FROM (SELECT key, row_number() OVER (ORDER BY %[5]s) - 1 AS nth FROM (?) AS chosen ORDER BY %[5]s LIMIT %[4]d) AS numbered
		GROUP BY 2
		RETURNING cardinality(%[1]s) AS size`, column, arrayType, packSize, MaxTargets+1, order, ranged), selectionID, keys)
}

func countPacked(tx *gorm.DB, insert string, args ...any) (total int64, err error) {
	err = tx.Raw("WITH packed AS ("+insert+") SELECT coalesce(sum(size), 0) FROM packed", args...).Scan(&total).Error
	if total > MaxTargets {
		return 0, fault.New(fault.TooLarge, "A selection can have at most 10,000,000 records. Narrow it with a filter.")
	}
	return total, err
}

// SaveSelection stores a selection, which expires unless a run holds it.
func SaveSelection(tx *gorm.DB, s *Selection) error {
	samples, err := json.Marshal(s.Samples)
	if err != nil {
		return err
	}
	refusals, err := json.Marshal(s.Refusals)
	if err != nil {
		return err
	}
	return tx.Model(&Selection{}).Create(map[string]any{
		"id": s.ID, "subject": s.Subject, "description": s.Description, "ticked": s.Ticked,
		"asked": s.Asked, "total": s.Total, "refused": s.Refused, "unchecked": s.Unchecked,
		"samples": gorm.Expr("?", string(samples)), "refusals": gorm.Expr("?", string(refusals)),
		"expires_at": fromNow(SelectionTTL),
	}).Error
}

// GetSelection returns a selection that was frozen for the subject.
func GetSelection(db *gorm.DB, id, subject string) (*Selection, error) {
	var s Selection
	err := db.Session(&gorm.Session{QueryFields: true}).
		Where("id = ? AND subject = ? AND (expires_at IS NULL OR expires_at > clock_timestamp())", id, subject).Take(&s).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, ErrSelectionGone
	}
	return &s, err
}

// HoldSelection keeps a selection from expiring.
func HoldSelection(tx *gorm.DB, id string) error {
	held := tx.Exec("UPDATE rundesk.selections SET expires_at = NULL WHERE id = ?", id)
	if held.Error == nil && held.RowsAffected == 0 {
		return ErrSelectionGone
	}
	return held.Error
}

// Targets reads a selection's keys by position, keeping one pack in memory.
type Targets struct {
	SelectionID string

	number int64
	pack   []string
}

// From returns between 1 and limit keys, starting at a position that the selection has.
func (t *Targets) From(db *gorm.DB, position int64, limit int) ([]string, error) {
	number, offset := position/packSize, int(position%packSize)
	if t.pack == nil || t.number != number {
		var encoded string
		err := db.Raw(`SELECT to_json(coalesce(int_keys::text[], text_keys))::text
			FROM rundesk.selection_packs WHERE selection_id = ? AND number = ?`, t.SelectionID, number).Scan(&encoded).Error
		if err != nil {
			return nil, err
		}
		var pack []string
		if err := json.Unmarshal([]byte(encoded), &pack); err != nil {
			return nil, fmt.Errorf("read pack %d of selection %s: %w", number, t.SelectionID, err)
		}
		t.number, t.pack = number, pack
	}
	if offset >= len(t.pack) {
		return nil, fmt.Errorf("selection %s has no position %d", t.SelectionID, position)
	}
	return t.pack[offset:min(offset+limit, len(t.pack))], nil
}

// RetryKeys is a subquery of the keys, as text, that a retry of a finished run takes.
func RetryKeys(run *models.Run, scope models.RetryScope) clause.Expr {
	const failures = "SELECT key FROM rundesk.run_failures WHERE run_id = ? AND disposition "
	if scope == models.RetryUncertain {
		return gorm.Expr(failures+"= 'uncertain'", run.ID)
	}
	return gorm.Expr(failures+fmt.Sprintf(`<> 'uncertain'
		UNION
		SELECT key FROM rundesk.selection_packs,
			unnest(coalesce(int_keys::text[], text_keys)) WITH ORDINALITY AS packed(key, nth)
		WHERE selection_id = ? AND number >= ? AND number::bigint * %d + nth > ?`, packSize),
		run.ID, run.SelectionID, run.Position/packSize, run.Position)
}
