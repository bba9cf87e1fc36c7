package checks

import (
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Outcome is what a row would do, unless that is nothing.
type Outcome string

// The outcomes.
const (
	Created Outcome = "created"
	Updated Outcome = "updated"
	Problem Outcome = "problem"
)

// Line is a row that would change something, or fail.
type Line struct {
	Number  int
	Outcome Outcome
	Key     string
	Title   string
	Reason  message.Text
	Fields  []Difference
	// Digest stands for the record and the values that the row would replace. It is 0 for a Problem that matched no record.
	Digest int64
	// Stale is set if one of those values has changed since the file was exported.
	Stale bool
}

// Difference is one field of a Line. Before is nil for NULL and in a new record, and if it is Hidden.
type Difference struct {
	Name   string
	Before *string
	After  string
	Hidden bool
}

// packSize is the most lines in one row of the table.
const packSize = 1000

// Add stores some lines, whose numbers ascend.
func Add(db *gorm.DB, check *Check, lines []Line) error {
	for pack := range slices.Chunk(lines, packSize) {
		if err := addPack(db, check, pack); err != nil {
			return err
		}
	}
	return nil
}

// addPack stores lines in one row, which is known by the number of the last.
func addPack(db *gorm.DB, check *Check, lines []Line) error {
	numbers, digests := make([]int, len(lines)), make([]int64, len(lines))
	for i, line := range lines {
		numbers[i], digests[i] = line.Number, line.Digest
	}
	packed, err := encodeLines(lines)
	if err != nil {
		return err
	}
	return fenced(db.Exec(`INSERT INTO rundesk.import_check_packs (check_id, first_row, last_row, numbers, digests, lines)
		SELECT id, ?, ?, ?, ?, ? FROM rundesk.import_checks, rundesk.prefer_lz4() WHERE id = ? AND attempts = ? FOR SHARE OF import_checks`,
		numbers[0], numbers[len(lines)-1], records.IntegerArray(numbers), records.IntegerArray(digests), packed, check.ID, check.Attempts))
}

// MarkStale sets Stale on some lines, whose numbers ascend.
func MarkStale(db *gorm.DB, check *Check, numbers []int) error {
	for some := range slices.Chunk(numbers, 1000) {
		err := db.Exec(`
			UPDATE rundesk.import_check_packs SET stale = stale || ARRAY(SELECT n FROM unnest(?::integer[]) AS n WHERE n BETWEEN first_row AND last_row)
			WHERE check_id = (SELECT id FROM rundesk.import_checks WHERE id = ? AND attempts = ? FOR SHARE) AND last_row >= ? AND first_row <= ?`,
			records.IntegerArray(some), check.ID, check.Attempts, some[0], some[len(some)-1]).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// Packs yields a check's lines after a row's number, up to a thousand at a time. With onlyStale it leaves the others out.
func Packs(db *gorm.DB, id string, after int64, onlyStale bool) iter.Seq2[[]Line, error] {
	return func(yield func([]Line, error) bool) {
		for from := after; ; {
			lines, err := packAfter(db, id, from, onlyStale)
			if err != nil {
				yield(nil, err)
			}
			if len(lines) == 0 {
				return
			}
			from = int64(lines[len(lines)-1].Number)
			if !yield(slices.DeleteFunc(lines, func(line Line) bool { return onlyStale && !line.Stale }), nil) {
				return
			}
		}
	}
}

func packAfter(db *gorm.DB, id string, after int64, onlyStale bool) (lines []Line, err error) {
	var packed, listed []byte
	err = db.Raw(`SELECT lines, to_json(stale)::text FROM rundesk.import_check_packs
		WHERE check_id = ? AND last_row > ?::bigint AND (NOT ? OR stale <> '{}') ORDER BY last_row LIMIT 1`, id, after, onlyStale).Row().Scan(&packed, &listed)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var stale []int
	lines, err = decodeLines(packed)
	if err := errors.Join(err, json.Unmarshal(listed, &stale)); err != nil {
		return nil, err
	}
	for i, line := range lines {
		_, lines[i].Stale = slices.BinarySearch(stale, line.Number)
	}
	return slices.DeleteFunc(lines, func(line Line) bool { return int64(line.Number) <= after }), nil
}

// Digests returns the Digest of each of some rows, by their numbers, which ascend. A row that was unchanged has none.
func Digests(db *gorm.DB, id string, numbers []int) (map[int]int64, error) {
	rows, err := records.WithoutPlanCache(db).Raw(`
		SELECT number, digest FROM rundesk.import_check_packs, unnest(numbers, digests) AS line(number, digest)
		WHERE check_id = ? AND last_row >= ? AND first_row <= ? AND number = ANY(?::integer[])`,
		id, numbers[0], numbers[len(numbers)-1], records.IntegerArray(numbers)).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	digests := make(map[int]int64, len(numbers))
	for rows.Next() {
		var number int
		var digest int64
		if err := rows.Scan(&number, &digest); err != nil {
			return nil, err
		}
		digests[number] = digest
	}
	return digests, rows.Err()
}
