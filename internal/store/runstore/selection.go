package runstore

import (
	"encoding/json"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// SelectionTTL is how long a form can stay open.
const SelectionTTL = 24 * time.Hour

// ErrSelectionGone is returned for a selection that has expired or never existed.
var ErrSelectionGone = fault.New(fault.Gone, "This form has expired. Select the records again.")

// Selection is a set of records, frozen when an action's form opened. Its keys are stored apart, by Pack.
type Selection struct {
	ID string
	// Subject says who froze it and for which action. Nobody else can use it.
	Subject string
	// DescriptionText says how the records were chosen. Description is its English, which SaveSelection sets.
	DescriptionText message.Text `gorm:"-"`
	Description     string
	// Asked is how many records were ticked or matched; Total is how many were frozen.
	Asked int64
	Total int64
	// Refused is how many the action's When left out.
	Refused int64
	// Unchecked is how many of Total have yet to be put to When.
	Unchecked int64
	// Ticked is set if the records were listed one by one, and not matched by a filter.
	Ticked bool
	// Samples are the first few targets, and Refusals the first of those refused.
	Samples   []ListedRecord `gorm:"serializer:json"`
	Refusals  []ListedRecord `gorm:"serializer:json"`
	ExpiresAt *time.Time
}

// TableName implements GORM's Tabler.
func (Selection) TableName() string { return "rundesk.selections" }

// ListedRecord is a record that a form lists by its title.
type ListedRecord struct {
	Key   string
	Title string
	// ReasonText says why the record was left out, if it was. Reason is its English.
	ReasonText message.Text
	Reason     string
}

// listedRecordJSON is how a ListedRecord is stored.
type listedRecordJSON struct {
	Key           string        `json:"key"`
	Title         string        `json:"title"`
	Reason        string        `json:"reason,omitempty"`
	ReasonMessage storedMessage `json:"reason_message,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (n ListedRecord) MarshalJSON() ([]byte, error) {
	return json.Marshal(listedRecordJSON{Key: n.Key, Title: n.Title, Reason: n.Reason, ReasonMessage: toStore(n.ReasonText)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *ListedRecord) UnmarshalJSON(encoded []byte) error {
	var stored listedRecordJSON
	err := json.Unmarshal(encoded, &stored)
	*n = ListedRecord{Key: stored.Key, Title: stored.Title, Reason: stored.Reason, ReasonText: stored.ReasonMessage.or(stored.Reason)}
	return err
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
	s.Description = s.DescriptionText.String()
	return tx.Exec(`
		INSERT INTO rundesk.selections (id, subject, description, description_message, ticked,
			asked, total, refused, unchecked, samples, refusals, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		s.ID, s.Subject, s.Description, toStore(s.DescriptionText), s.Ticked,
		s.Asked, s.Total, s.Refused, s.Unchecked, string(samples), string(refusals), fromNow(SelectionTTL)).Error
}

// selectionRow is a selection with its stored message.
type selectionRow struct {
	Selection
	DescriptionMessage storedMessage
}

// GetSelection returns a selection that was frozen for the subject.
func GetSelection(db *gorm.DB, id, subject string) (*Selection, error) {
	var row selectionRow
	err := db.Session(&gorm.Session{QueryFields: true}).
		Where("id = ? AND subject = ? AND (expires_at IS NULL OR expires_at > clock_timestamp())", id, subject).Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, ErrSelectionGone
	}
	row.DescriptionText = row.DescriptionMessage.or(row.Description)
	return &row.Selection, err
}

// HoldSelection keeps a selection from expiring.
func HoldSelection(tx *gorm.DB, id string) error {
	held := tx.Exec("UPDATE rundesk.selections SET expires_at = NULL WHERE id = ?", id)
	if held.Error == nil && held.RowsAffected == 0 {
		return ErrSelectionGone
	}
	return held.Error
}

// SaveMatch stores the search and filters of a saved selection of records with no key, which has no packs.
func SaveMatch[Match any](tx *gorm.DB, id string, match Match) error {
	encoded, err := json.Marshal(match)
	if err != nil {
		return err
	}
	return tx.Exec("UPDATE rundesk.selections SET match = ? WHERE id = ?", string(encoded), id).Error
}

// ReadMatch reads what SaveMatch stored.
func ReadMatch[Match any](db *gorm.DB, id string, match *Match) error {
	var encoded []string
	if err := db.Raw("SELECT match::text FROM rundesk.selections WHERE id = ? AND match IS NOT NULL", id).Scan(&encoded).Error; err != nil {
		return err
	}
	if len(encoded) == 0 {
		return fault.New(fault.Conflict, "These records no longer have a key. Select them again.")
	}
	return json.Unmarshal([]byte(encoded[0]), match)
}
