package runstore

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/cascade"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

const (
	// packSize is how many of a selection's keys share a row, which is called a pack.
	packSize = 1000
	// MaxTargets is the most records in one selection.
	MaxTargets = 10_000_000
)

// ErrTooManyTargets refuses a selection of more than MaxTargets.
var ErrTooManyTargets = fault.New(fault.TooLarge, "A selection can have at most %s records. Narrow it with a filter.", message.Number(MaxTargets))

// Pack stores the keys of a query's records under a selection's id, and returns how many
// there were. No key passes through this process. SaveSelection must follow in tx.
func Pack(tx *gorm.DB, selectionID string, set records.Query) (int64, error) {
	keys, order, err := set.Keys()
	if err != nil {
		return 0, err
	}
	if !set.Table.IntegerKeys() {
		return packKeys(tx, selectionID, keys, order, false)
	}
	// One array cut into slices is several times quicker than numbering and grouping, but only where elements have one width.
	return insertPacks(tx, fmt.Sprintf(`
		INSERT INTO rundesk.selection_packs (selection_id, number, int_keys, low_key, high_key)
		SELECT ?, number, keys[number * %[1]d + 1 : (number + 1) * %[1]d], keys[number * %[1]d + 1], keys[least((number + 1) * %[1]d, cardinality(keys))]
		FROM (SELECT ARRAY(?)::bigint[] AS keys OFFSET 0) AS chosen, generate_series(0, (cardinality(keys) + %[1]d - 1) / %[1]d - 1) AS number
		RETURNING cardinality(int_keys) AS size`, packSize), selectionID, keys.Order("key").Limit(MaxTargets+1))
}

// PackChildrenFirst is Pack for a delete: each record comes after those that refer to it. tx must have one snapshot throughout.
func PackChildrenFirst(tx *gorm.DB, selectionID string, set records.Query) (int64, error) {
	keys, err := cascade.ChildrenFirst(tx, set, MaxTargets+1)
	switch {
	case err != nil:
		return 0, err
	case keys == nil:
		return Pack(tx, selectionID, set)
	case set.Table.IntegerKeys():
		return packKeys(tx, selectionID, gorm.Expr("SELECT key::bigint, place FROM (?) AS sorted", *keys), "place", true)
	}
	return packKeys(tx, selectionID, *keys, "place", false)
}

// PackSorted is Pack in the order of a list.
func PackSorted(tx *gorm.DB, selectionID string, set records.Query, by records.PageRequest) (int64, error) {
	keys, order, err := set.SortedKeys(by)
	if err != nil {
		return 0, err
	}
	if !set.Table.IntegerKeys() {
		return packKeys(tx, selectionID, keys, order, false)
	}
	// The keys are in no order of their own, so no pack rules any out.
	return insertPacks(tx, fmt.Sprintf(`
		INSERT INTO rundesk.selection_packs (selection_id, number, int_keys, low_key, high_key)
		SELECT ?, number, keys[number * %[1]d + 1 : (number + 1) * %[1]d], %[4]d, %[5]d
		FROM (SELECT ARRAY(SELECT key FROM (?) AS chosen ORDER BY %[2]s LIMIT %[3]d)::bigint[] AS keys OFFSET 0) AS sorted,
			generate_series(0, (cardinality(keys) + %[1]d - 1) / %[1]d - 1) AS number
		RETURNING cardinality(int_keys) AS size`, packSize, order, MaxTargets+1, int64(math.MinInt64), int64(math.MaxInt64)), selectionID, keys)
}

// packKeys stores the column "key" of a subquery as packs, sorted by the columns in orderBy, and returns how many keys there were.
func packKeys(tx *gorm.DB, selectionID string, subquery any, orderBy string, integerKeys bool) (int64, error) {
	// A pack's lowest and highest text key are in byte order, which is the same for every reader.
	column, arrayType, bound := "text_keys", "text[]", `key::text COLLATE "C"`
	if integerKeys {
		column, arrayType, bound = "int_keys", "bigint[]", "key"
	}
	total, err := insertPacks(tx, fmt.Sprintf(`
		INSERT INTO rundesk.selection_packs (selection_id, number, %[1]s, low_key, high_key)
		SELECT ?, nth / %[3]d, array_agg(key ORDER BY nth)::%[2]s, min(%[6]s)::text, max(%[6]s)::text
		FROM (SELECT key, row_number() OVER (ORDER BY %[5]s) - 1 AS nth FROM (?) AS chosen ORDER BY %[5]s LIMIT %[4]d) AS numbered
		GROUP BY 2
		RETURNING cardinality(%[1]s) AS size`, column, arrayType, packSize, MaxTargets+1, orderBy, bound), selectionID, subquery)
	if err != nil || !integerKeys || total <= packSize {
		return total, err
	}
	return total, widenOverlapping(tx, selectionID)
}

// widenOverlapping gives all the packs of a selection one highest integer, if the ranges of any two overlap. A record's history opens only
// the packs with the lowest high_key that its key is within, which are then all of them.
func widenOverlapping(tx *gorm.DB, selectionID string) error {
	return tx.Exec(`
		UPDATE rundesk.selection_packs SET high_key = highest FROM (
			SELECT max(high)::text AS highest FROM (
				SELECT high_key::bigint AS high, low_key::bigint <= lag(high_key::bigint) OVER (ORDER BY low_key::bigint) AS overlapping
				FROM rundesk.selection_packs WHERE selection_id = ?
			) AS ranges HAVING bool_or(overlapping)
		) AS widened WHERE selection_id = ?`, selectionID, selectionID).Error
}

// insertPacks runs an INSERT that returns each pack's size, and adds those up. It refuses more than MaxTargets.
func insertPacks(tx *gorm.DB, insert string, args ...any) (total int64, err error) {
	err = tx.Raw("WITH packed AS ("+insert+") SELECT coalesce(sum(size), 0) FROM packed", args...).Scan(&total).Error
	if total > MaxTargets {
		return 0, ErrTooManyTargets
	}
	return total, err
}

// InSelection narrows a set, which is read through db, to the records whose keys a selection holds.
func InSelection(db *gorm.DB, set records.Query, selectionID string) records.Query {
	// Pack by pack, each through the key's index, which OFFSET holds PostgreSQL to. Key by key took six times as long.
	inPack := set.WithKeyArray("rundesk_pack.int_keys", "rundesk_pack.text_keys").DB()
	rows := db.Raw(`SELECT target.* FROM rundesk.selection_packs AS rundesk_pack, LATERAL (SELECT * FROM (?) AS packed OFFSET 0) AS target
		WHERE rundesk_pack.selection_id = ?`, inPack, selectionID)
	return set.Table.FromSubquery(db, rows.Session(&gorm.Session{})).WithDeleted()
}

// KeyReader reads a selection's keys by position, keeping one pack in memory.
type KeyReader struct {
	SelectionID string

	packNumber int64
	pack       []string
}

// From returns between 1 and limit keys, starting at a position that the selection has.
func (t *KeyReader) From(db *gorm.DB, position int64, limit int) ([]string, error) {
	number, offset := position/packSize, int(position%packSize)
	if t.pack == nil || t.packNumber != number {
		if err := t.loadPack(db, number); err != nil {
			return nil, err
		}
	}
	if offset >= len(t.pack) {
		return nil, fmt.Errorf("selection %s has no position %d", t.SelectionID, position)
	}
	return t.pack[offset:min(offset+limit, len(t.pack))], nil
}

// Span is From for exactly count keys, which may lie in several packs.
func (t *KeyReader) Span(db *gorm.DB, position int64, count int) ([]string, error) {
	keys := make([]string, 0, count)
	for len(keys) < count {
		more, err := t.From(db, position+int64(len(keys)), count-len(keys))
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

func (t *KeyReader) loadPack(db *gorm.DB, number int64) error {
	var integers, texts string
	err := db.Raw(`SELECT coalesce(array_to_string(int_keys, ','), ''), coalesce(to_json(text_keys)::text, '')
		FROM rundesk.selection_packs WHERE selection_id = ? AND number = ?`, t.SelectionID, number).Row().Scan(&integers, &texts)
	var pack []string
	if err == nil && integers != "" {
		pack = strings.Split(integers, ",")
	} else if err == nil {
		err = json.Unmarshal([]byte(texts), &pack)
	}
	if err != nil {
		return fmt.Errorf("read pack %d of selection %s: %w", number, t.SelectionID, err)
	}
	t.packNumber, t.pack = number, pack
	return nil
}

// RowIndexes tells which row of its file each target of an import is.
type RowIndexes struct {
	// retried lists the rows that a retry takes. It is nil for a run over the whole file.
	retried *KeyReader
}

// RowIndexesOf returns the RowIndexes of an import.
func RowIndexesOf(run *models.Run) RowIndexes {
	if run.SelectionID == nil {
		return RowIndexes{}
	}
	return RowIndexes{retried: &KeyReader{SelectionID: *run.SelectionID}}
}

// At returns the index among the file's rows, from 0, of the target at a position.
func (r RowIndexes) At(db *gorm.DB, position int64) (int64, error) {
	if r.retried == nil {
		return position, nil
	}
	keys, err := r.retried.From(db, position, 1)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(keys[0], 10, 64)
}
