package schedules

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/message"
)

// KeptOccurrences is how many of a schedule's occurrences are remembered.
const KeptOccurrences = 50

// Outcome is what came of an occurrence.
type Outcome string

// The outcomes.
const (
	Started        Outcome = "started"
	Requested      Outcome = "requested"
	NothingMatched Outcome = "nothing_matched"
	Skipped        Outcome = "skipped"
	Failed         Outcome = "failed"
)

// Occurrence is one time that a schedule fell due, or that someone ran it.
type Occurrence struct {
	ID         int64
	ScheduleID string
	At         time.Time
	// DueAt is nil if someone ran it, and StartedBy is then their name.
	DueAt     *time.Time
	StartedBy string
	// MissedSince is set if earlier times had passed with no worker. It is the first of them.
	MissedSince *time.Time
	Outcome     Outcome
	// Reason says why it made no run. It may quote a record or a filter.
	Reason message.Text `gorm:"serializer:json"`
	// RunID and ApprovalID are what it made or, if it was skipped, what was still going.
	RunID, ApprovalID *string
}

// TableName implements GORM's Tabler.
func (Occurrence) TableName() string { return "rundesk.schedule_occurrences" }

// Record stores an occurrence of a schedule that tx has locked, and forgets the oldest.
func Record(tx *gorm.DB, o *Occurrence) error {
	if err := tx.Create(o).Error; err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM rundesk.schedule_occurrences WHERE schedule_id = @id AND id <= (
		SELECT id FROM rundesk.schedule_occurrences WHERE schedule_id = @id ORDER BY id DESC OFFSET @kept LIMIT 1)`,
		map[string]any{"id": o.ScheduleID, "kept": KeptOccurrences}).Error
}

// Latest returns up to limit occurrences of each of some schedules, the newest first. One whose request has been approved has its run.
func Latest(db *gorm.DB, scheduleIDs []string, limit int) (found []*Occurrence, err error) {
	err = db.Raw(`
		SELECT o.id, o.schedule_id, at, due_at, started_by, missed_since, outcome, reason, approval_id,
			coalesce(run_id, (SELECT run_id FROM rundesk.approvals WHERE id = o.approval_id)) AS run_id
		FROM rundesk.schedules AS s, LATERAL (
			SELECT * FROM rundesk.schedule_occurrences WHERE schedule_id = s.id ORDER BY id DESC LIMIT ?) AS o
		WHERE s.id IN ? ORDER BY o.id DESC`, limit, scheduleIDs).Scan(&found).Error
	return found, err
}

// HasOccurred reports whether a time of a schedule's is among its remembered occurrences.
func HasOccurred(db *gorm.DB, scheduleID string, due time.Time) (found bool, err error) {
	err = db.Raw("SELECT EXISTS (SELECT FROM rundesk.schedule_occurrences WHERE schedule_id = ? AND due_at = ?)", scheduleID, due).Scan(&found).Error
	return found, err
}

// Going is what a schedule has begun and is not over. Both are nil if there is nothing.
type Going struct{ RunID, ApprovalID *string }

// StillGoing asks in one statement, so that a request which is becoming a run is seen as one or the other.
func StillGoing(db *gorm.DB, scheduleID string) (going Going, err error) {
	err = db.Raw(`
		WITH active AS MATERIALIZED (SELECT id, schedule_id FROM rundesk.runs WHERE finished_at IS NULL),
			open AS MATERIALIZED (SELECT id, schedule_id FROM rundesk.approvals WHERE closed_at IS NULL AND expires_at > now())
		SELECT (SELECT id FROM active WHERE schedule_id = @id LIMIT 1) AS run_id, (SELECT id FROM open WHERE schedule_id = @id LIMIT 1) AS approval_id`,
		map[string]any{"id": scheduleID}).Scan(&going).Error
	return going, err
}
