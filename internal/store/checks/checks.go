// Package checks stores how an import's file will be read and what a built-in import was found to change, for people to
// read and for its run to be held to. It also keeps what checks go by: remembered columns, and the marks of exports.
package checks

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/input/importer"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Check is one reading of a file.
type Check struct {
	ID     string
	FileID string
	// Subject is who asked for which action.
	Subject string
	Request Request `gorm:"serializer:json"`
	// Queue is empty unless a worker makes it.
	Queue   string
	AskedAt time.Time
	// Attempts is how often a worker has taken it. Writes are fenced by it.
	Attempts int
	// Losses is how many of those workers have not handed it back, the present one too.
	Losses int
	// RowsTotal is 0 while the rows are being counted.
	RowsDone, RowsTotal int64
	// Result is nil until it has ended.
	Result *Result `gorm:"serializer:json"`
}

// Request is how the file was asked to be read.
type Request struct {
	// Sheet has the options that importer.ParseChoices reads.
	Sheet map[string]string
	// Attended is set for the check of a form, whose sender can answer questions.
	Attended bool
	Zone     string
}

// Result is what a check has found. It has either an Error or a Report.
type Result struct {
	Error  *fault.Error
	Report *importer.Report
	// FileHash is the SHA-256 of the file.
	FileHash string
	// Counts is set if the rows were compared with the records.
	Counts *Counts
}

// Counts has a file's rows by their outcomes. Stale are those of Updated that would replace a change made since the file was exported.
type Counts struct{ Created, Updated, Unchanged, Problems, Stale int64 }

// Summary says the counts to staff.
func (c Counts) Summary() message.Text {
	return message.New("%s new, %s changed, %s unchanged, %s with problems",
		message.Number(c.Created), message.Number(c.Updated), message.Number(c.Unchanged), message.Number(c.Problems))
}

// ErrSuperseded ends the work on a check that has been dropped, or given to another worker.
var ErrSuperseded = fault.New(fault.Conflict, "The file is being checked again, so this check was stopped.")

// keptPerFile is how many earlier checks of a file can still be confirmed, as from a page that someone has gone back to.
const keptPerFile = 2

// Begin stores a check that has no lines yet, and gives it its ID. With a Queue, it waits for a worker.
// It stops the file's unfinished checks, and drops all but the last few that were not confirmed.
func Begin(db *gorm.DB, check *Check) error {
	err := db.Exec(`
		DELETE FROM rundesk.import_checks WHERE file_id = @file AND NOT confirmed AND (lease_until IS NOT NULL OR id IN (
			SELECT id FROM rundesk.import_checks WHERE file_id = @file AND NOT confirmed ORDER BY asked_at DESC OFFSET @kept))`,
		map[string]any{"file": check.FileID, "kept": keptPerFile}).Error
	if err != nil {
		return err
	}
	check.ID = uuid.NewString()
	request, _ := json.Marshal(check.Request) // Strings always encode.
	return db.Exec("INSERT INTO rundesk.import_checks (id, file_id, subject, request, queue, lease_until) VALUES (?, ?, ?, ?, ?, CASE WHEN ? THEN now() END)",
		check.ID, check.FileID, check.Subject, string(request), check.Queue, check.Queue != "").Error
}

// Finish stores a check's Result. From then on it can be read and confirmed.
func Finish(db *gorm.DB, check *Check) error {
	result, err := json.Marshal(check.Result)
	if err != nil {
		return err
	}
	return fenced(db.Exec("UPDATE rundesk.import_checks SET result = ?, lease_until = NULL WHERE id = ? AND attempts = ?", string(result), check.ID, check.Attempts))
}

// fenced returns the error of a write that takes effect only while its check is the writer's.
func fenced(write *gorm.DB) error {
	if write.Error == nil && write.RowsAffected == 0 {
		return ErrSuperseded
	}
	return write.Error
}

// Confirm keeps a check for as long as its file.
func Confirm(db *gorm.DB, id string) error {
	return fenced(db.Exec("UPDATE rundesk.import_checks SET confirmed = true WHERE id = ?", id))
}

const checkColumns = "id, file_id, subject, request, queue, asked_at, attempts, losses, rows_done, rows_total, result"

// Find returns a check, or nil.
func Find(db *gorm.DB, id string) (*Check, error) {
	if parsed, err := uuid.Parse(id); err != nil || parsed.String() != id {
		return nil, nil //nolint:nilerr // No check has such an id.
	}
	return first(db.Raw("SELECT "+checkColumns+" FROM rundesk.import_checks WHERE id = ?", id))
}

func first(query *gorm.DB) (*Check, error) {
	var found []*Check
	if err := query.Scan(&found).Error; err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// OpenApprovals lists the open requests for approval that are held to a check.
func OpenApprovals(db *gorm.DB, id string) (approvalIDs []string, err error) {
	err = db.Raw("SELECT id FROM rundesk.approvals WHERE closed_at IS NULL AND sheet ->> 'check' = ?", id).Scan(&approvalIDs).Error
	return approvalIDs, err
}
