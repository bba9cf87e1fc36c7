// Package checks stores what a built-in import was found to change, for people to read and for its run to be held to.
package checks

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Check is the comparison of one reading of a file with the records.
type Check struct {
	ID     string
	FileID string
	// Subject is who asked for which action, and Fingerprint tells the reading from any other.
	Subject, Fingerprint string
	// Fields names those that were read from the file.
	Fields []string `gorm:"serializer:json"`
	Counts Counts   `gorm:"serializer:json"`
}

// Counts has a file's rows by their outcomes.
type Counts struct{ Created, Updated, Unchanged, Problems int64 }

// Summary says the counts to staff.
func (c Counts) Summary() message.Text {
	return message.New("%s new, %s changed, %s unchanged, %s with problems",
		message.Number(c.Created), message.Number(c.Updated), message.Number(c.Unchanged), message.Number(c.Problems))
}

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
	Number  int          `json:"number"`
	Outcome Outcome      `json:"outcome"`
	Key     string       `json:"key,omitempty"`
	Title   string       `json:"title,omitempty"`
	Reason  message.Text `json:"reason,omitzero"`
	Fields  []Difference `json:"fields,omitempty"`
	// Digest stands for the record and the values that the row would replace. It is 0 for a Problem.
	Digest int64 `json:"-"`
}

// Difference is one field of a Line. Before is nil for NULL and in a new record, and if it is Hidden.
type Difference struct {
	Name   string  `json:"name"`
	Before *string `json:"before,omitempty"`
	After  string  `json:"after"`
	Hidden bool    `json:"hidden,omitempty"`
}

// Begin stores a check that has no lines yet, and gives it its ID. It takes the place of the file's earlier ones, unless they were confirmed.
func Begin(db *gorm.DB, check *Check) error {
	err := db.Exec("DELETE FROM rundesk.import_checks WHERE file_id = ? AND counts IS NOT NULL AND NOT confirmed", check.FileID).Error
	if err != nil {
		return err
	}
	check.ID = uuid.NewString()
	fields, _ := json.Marshal(check.Fields) // Strings always encode.
	return db.Exec("INSERT INTO rundesk.import_checks (id, file_id, subject, fingerprint, fields) VALUES (?, ?, ?, ?, ?)",
		check.ID, check.FileID, check.Subject, check.Fingerprint, string(fields)).Error
}

// Add stores some lines, which come after all that the check has.
func Add(db *gorm.DB, id string, lines []Line) error {
	if len(lines) == 0 {
		return nil
	}
	numbers, digests := make([]string, len(lines)), make([]string, len(lines))
	for i, line := range lines {
		numbers[i], digests[i] = strconv.Itoa(line.Number), strconv.FormatInt(line.Digest, 10)
	}
	encoded, err := json.Marshal(lines)
	if err != nil {
		return err
	}
	return db.Exec("INSERT INTO rundesk.import_check_packs (check_id, first_row, last_row, numbers, digests, lines) VALUES (?, ?, ?, ?, ?, ?)",
		id, lines[0].Number, lines[len(lines)-1].Number, records.ArrayLiteral(numbers), records.ArrayLiteral(digests), string(encoded)).Error
}

// Finish stores a check's counts. From then on it can be read and confirmed.
func Finish(db *gorm.DB, check *Check) error {
	counts, _ := json.Marshal(check.Counts) // Numbers always encode.
	return db.Exec("UPDATE rundesk.import_checks SET counts = ? WHERE id = ?", string(counts), check.ID).Error
}

func isID(text string) bool {
	parsed, err := uuid.Parse(text)
	return err == nil && parsed.String() == text
}

// Confirm keeps a check for as long as its file. It reports false unless there is one with just that ID, Subject and Fingerprint.
func Confirm(db *gorm.DB, check Check) (bool, error) {
	if !isID(check.ID) {
		return false, nil
	}
	done := db.Exec("UPDATE rundesk.import_checks SET confirmed = true WHERE id = ? AND subject = ? AND fingerprint = ? AND counts IS NOT NULL",
		check.ID, check.Subject, check.Fingerprint)
	return done.RowsAffected == 1, done.Error
}

// Find returns a finished check, or nil.
func Find(db *gorm.DB, id string) (*Check, error) {
	if !isID(id) {
		return nil, nil
	}
	var found []*Check
	err := db.Raw("SELECT id, file_id, subject, fingerprint, fields, counts FROM rundesk.import_checks WHERE id = ? AND counts IS NOT NULL", id).Scan(&found).Error
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Lines yields a check's lines after a row's number. It keeps one pack in memory.
func Lines(db *gorm.DB, id string, after int64) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		for from := after; ; {
			lines, err := packAfter(db, id, from)
			if err != nil {
				yield(Line{}, err)
			}
			if len(lines) == 0 {
				return
			}
			for _, line := range lines {
				if !yield(line, nil) {
					return
				}
				from = int64(line.Number)
			}
		}
	}
}

func packAfter(db *gorm.DB, id string, after int64) (lines []Line, err error) {
	var encoded string
	err = db.Raw("SELECT lines::text FROM rundesk.import_check_packs WHERE check_id = ? AND last_row > ?::bigint ORDER BY last_row LIMIT 1", id, after).Scan(&encoded).Error
	if err != nil || encoded == "" {
		return nil, err
	}
	if err := json.Unmarshal([]byte(encoded), &lines); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(lines, func(line Line) bool { return int64(line.Number) <= after }), nil
}

// Digests returns the Digest of each of some rows, by their numbers, which ascend. A row that was unchanged has none.
func Digests(db *gorm.DB, id string, numbers []int) (map[int]int64, error) {
	wanted := make([]string, len(numbers))
	for i, number := range numbers {
		wanted[i] = strconv.Itoa(number)
	}
	var found []struct {
		Number int
		Digest int64
	}
	err := records.WithoutPlanCache(db).Raw(`
		SELECT number, digest FROM rundesk.import_check_packs, unnest(numbers, digests) AS line(number, digest)
		WHERE check_id = ? AND last_row >= ? AND first_row <= ? AND number = ANY(?::integer[])`,
		id, numbers[0], numbers[len(numbers)-1], records.ArrayLiteral(wanted)).Scan(&found).Error
	digests := make(map[int]int64, len(found))
	for _, line := range found {
		digests[line.Number] = line.Digest
	}
	return digests, err
}
