package runstore

import (
	"database/sql/driver"
	"encoding/json"
	"reflect"

	"gorm.io/gorm"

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
	WaitingFor message.Text
}

// MessagesOfRuns returns the messages of some runs by run id, in one query.
// Each renders to the English in the given run, even if its row has changed since.
func MessagesOfRuns(db *gorm.DB, runs ...*models.Run) (map[string]RunMessages, error) {
	type row struct {
		ID                                                  string
		Description, Error, ErrorDetail, Result, WaitingFor storedMessage
	}
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	rows, err := rowsByID(db, ids, func(r row) string { return r.ID }, `
		SELECT id, description_message AS description, error_message AS error, error_detail_message AS error_detail,
			result_message AS result, waiting_for_message AS waiting_for
		FROM rundesk.runs WHERE id IN ?`)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]RunMessages, len(runs))
	for _, run := range runs {
		stored := rows[run.ID]
		messages := RunMessages{
			Description: stored.Description.or(run.Description),
			Error:       stored.Error.or(run.Error),
			ErrorDetail: stored.ErrorDetail.or(run.ErrorDetail),
			WaitingFor:  stored.WaitingFor.or(WaitOf(run).Reason),
		}
		if run.Result != nil {
			messages.Result = stored.Result.or(run.Result.Message)
		}
		byID[run.ID] = messages
	}
	return byID, nil
}

// MessagesOfRun is MessagesOfRuns for one run.
func MessagesOfRun(db *gorm.DB, run *models.Run) (RunMessages, error) {
	byID, err := MessagesOfRuns(db, run)
	return byID[run.ID], err
}

// ApprovalDescriptions returns the Description of each of some approvals by id, in one query.
func ApprovalDescriptions(db *gorm.DB, approvals ...*models.Approval) (map[string]message.Text, error) {
	type row struct {
		ID          string
		Description storedMessage
	}
	ids := make([]string, len(approvals))
	for i, approval := range approvals {
		ids[i] = approval.ID
	}
	rows, err := rowsByID(db, ids, func(r row) string { return r.ID },
		"SELECT id, description_message AS description FROM rundesk.approvals WHERE id IN ?")
	if err != nil {
		return nil, err
	}
	byID := make(map[string]message.Text, len(approvals))
	for _, approval := range approvals {
		byID[approval.ID] = rows[approval.ID].Description.or(approval.Description)
	}
	return byID, nil
}

// AuditMessages are the Title and Detail of a [models.AuditEntry].
type AuditMessages struct{ Title, Detail message.Text }

// MessagesOfAudit returns the messages of some entries of the audit log by id, in one query.
func MessagesOfAudit(db *gorm.DB, entries ...*models.AuditEntry) (map[int64]AuditMessages, error) {
	type row struct {
		ID            int64
		Title, Detail storedMessage
	}
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	rows, err := rowsByID(db, ids, func(r row) int64 { return r.ID },
		"SELECT id, title_message AS title, detail_message AS detail FROM rundesk.audit_log WHERE id IN ?")
	if err != nil {
		return nil, err
	}
	byID := make(map[int64]AuditMessages, len(entries))
	for _, entry := range entries {
		stored := rows[entry.ID]
		byID[entry.ID] = AuditMessages{Title: stored.Title.or(entry.Title), Detail: stored.Detail.or(entry.Detail)}
	}
	return byID, nil
}

// rowsByID runs a query whose one parameter is a list of ids, and indexes its rows. With no ids it sends nothing.
func rowsByID[ID comparable, Row any](db *gorm.DB, ids []ID, idOf func(Row) ID, query string) (map[ID]Row, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var rows []Row
	if err := db.Raw(query, ids).Scan(&rows).Error; err != nil {
		return nil, err
	}
	byID := make(map[ID]Row, len(rows))
	for _, row := range rows {
		byID[idOf(row)] = row
	}
	return byID, nil
}
