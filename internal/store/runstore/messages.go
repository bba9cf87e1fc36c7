package runstore

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"reflect"

	"gorm.io/gorm"

	"github.com/google/uuid"

	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// A message for staff is stored twice: in English, which package models, JSON and the release
// before read, and beside that as an id with arguments, which can be translated.

// storedMessage is the id and arguments of a message, in a column of type json or under a key of stored JSON.
type storedMessage struct{ text message.Text }

// toStore prepares a message to be written. A literal is left out, since its English says everything.
func toStore(text message.Text) storedMessage {
	if text.ID == "%s" && reflect.DeepEqual(text, message.Literal(text.String())) {
		return storedMessage{}
	}
	return storedMessage{text}
}

// or returns the message if it still renders to the English stored beside it, and otherwise
// that English as a literal. A process of the release before writes the English alone.
func (m storedMessage) or(english string) message.Text {
	if m.text.String() == english {
		return m.text
	}
	return message.Literal(english)
}

// IsZero is for the JSON option omitzero.
func (m storedMessage) IsZero() bool { return m.text.IsZero() }

// MarshalJSON implements json.Marshaler.
func (m storedMessage) MarshalJSON() ([]byte, error) { return json.Marshal(m.text) }

// UnmarshalJSON never fails: for a form that only a later release can read, the English serves.
func (m *storedMessage) UnmarshalJSON(encoded []byte) error {
	*m = storedMessage{}
	var text message.Text
	if json.Unmarshal(encoded, &text) == nil {
		m.text = text
	}
	return nil
}

// Value implements driver.Valuer.
func (m storedMessage) Value() (driver.Value, error) {
	if m.IsZero() {
		return nil, nil
	}
	encoded, err := m.MarshalJSON()
	return string(encoded), err
}

// Scan implements sql.Scanner.
func (m *storedMessage) Scan(column any) error {
	switch encoded := column.(type) {
	case []byte:
		return m.UnmarshalJSON(encoded)
	case string:
		return m.UnmarshalJSON([]byte(encoded))
	}
	*m = storedMessage{}
	return nil
}

// GormDataType keeps GORM from taking the struct for a relation.
func (storedMessage) GormDataType() string { return "json" }

// RunMessages are the messages of a run, each for the field of [models.Run] with its name.
type RunMessages struct {
	Description message.Text
	Error       message.Text
	ErrorDetail message.Text
	// Result is the result's Message. It is empty for a run that was read without its result.
	Result message.Text
	// WaitingFor is the reason that [WaitOf] gives.
	WaitingFor  message.Text
	PauseReason message.Text
}

// runMessageColumns are the columns of a run that hold its messages.
type runMessageColumns struct {
	DescriptionMessage, ErrorMessage, ErrorDetailMessage, ResultMessage, WaitingForMessage, PauseReasonMessage storedMessage
}

// of returns the messages, each rendering to the English in run.
func (c runMessageColumns) of(run *models.Run) RunMessages {
	messages := RunMessages{
		Description: c.DescriptionMessage.or(run.Description),
		Error:       c.ErrorMessage.or(run.Error),
		ErrorDetail: c.ErrorDetailMessage.or(run.ErrorDetail),
		WaitingFor:  c.WaitingForMessage.or(WaitOf(run).Reason),
		PauseReason: c.PauseReasonMessage.or(run.PauseReason),
	}
	if run.Result != nil {
		messages.Result = c.ResultMessage.or(run.Result.Message)
	}
	return messages
}

// EnglishOf returns the messages of a run that was read without them, as text that cannot be translated.
func EnglishOf(run *models.Run) RunMessages { return runMessageColumns{}.of(run) }

// MessagesOfRun reads the messages of a run that was read without them.
func MessagesOfRun(db *gorm.DB, run *models.Run) (RunMessages, error) {
	var columns runMessageColumns
	err := db.Raw(`SELECT description_message, error_message, error_detail_message, result_message, waiting_for_message, pause_reason_message
		FROM rundesk.runs WHERE id = ?`, run.ID).Scan(&columns).Error
	return columns.of(run), err
}

// runWithMessages is a run's row with the columns that hold its messages.
type runWithMessages struct {
	models.Run
	Messages runMessageColumns `gorm:"embedded"`
}

// FindWithMessages is Find with the run's messages, in the same one query.
func FindWithMessages(visible *gorm.DB, id string) (*models.Run, RunMessages, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return nil, RunMessages{}, ErrNoRun
	}
	var row runWithMessages
	err = visible.Omit(workColumns...).Take(&row, "runs.id = ?", parsed.String()).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = ErrNoRun
	}
	if err != nil {
		return nil, RunMessages{}, err
	}
	return &row.Run, row.Messages.of(&row.Run), nil
}

// ApprovalDescription reads the message of an approval's Description.
func ApprovalDescription(db *gorm.DB, approval *models.Approval) (message.Text, error) {
	var row struct{ DescriptionMessage storedMessage }
	err := db.Raw("SELECT description_message FROM rundesk.approvals WHERE id = ?", approval.ID).Scan(&row).Error
	return row.DescriptionMessage.or(approval.Description), err
}

// AuditMessages are the Title and Detail of a [models.AuditEntry].
type AuditMessages struct{ Title, Detail message.Text }

// MessagesOfAudit returns the messages of some entries of the audit log by id, in one query.
func MessagesOfAudit(db *gorm.DB, entries ...*models.AuditEntry) (map[int64]AuditMessages, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	var rows []auditRow
	err := db.Raw("SELECT id, title, title_message, detail, detail_message FROM rundesk.audit_log WHERE id IN ?", ids).Scan(&rows).Error
	byID := make(map[int64]AuditMessages, len(rows))
	for _, row := range rows {
		byID[row.ID] = AuditMessages{Title: row.TitleMessage.or(row.Title), Detail: row.DetailMessage.or(row.Detail)}
	}
	return byID, err
}
