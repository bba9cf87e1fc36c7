// Package schedules stores what recurs, when it is next due, and what came of its last occurrences. Every clock is the database's.
package schedules

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/input/recurrence"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// MaxPerTenant is the most schedules that forms can make in one tenant, or outside any.
const MaxPerTenant = 200

// ErrNotFound is returned for a schedule that does not exist or that the reader may not see.
var ErrNotFound = fault.New(fault.NotFound, "The schedule does not exist, or is not available to you.")

// Schedule is a call that recurs. Its columns are named as those of a run, so that one rule says who sees either.
type Schedule struct {
	ID string
	// Name is set for one that is declared in code, and DeclaredAt is when a worker last had that very declaration.
	Name       *string
	DeclaredAt *time.Time
	// Digest tells its Rule and its Call from any other.
	Digest string

	Owner
	Resource, Action         string
	ActionLabel, Noun, Nouns string

	Rule recurrence.Rule `gorm:"serializer:json"`
	Call Call            `gorm:"serializer:json"`
	// Description and ShownInput are its selection and its inputs as they were entered.
	Description message.Text  `gorm:"serializer:json"`
	ShownInput  []forms.Shown `gorm:"serializer:json"`
	MovesDates  bool

	CreatedAt time.Time `gorm:"autoCreateTime:false"`
	State
}

// Owner is whose rights a schedule runs with, and where. A declared one has only a name until its user has been found.
type Owner struct {
	InitiatorID, InitiatorName string
	TenantID                   *string
	TenantName                 string
	Portal                     string
}

// State is what changes as a schedule goes on.
type State struct {
	// NextAt is nil while it is paused. PausedBy is then a name, or empty if it has paused itself.
	NextAt   *time.Time
	PausedBy string
	// PlannedAt is when NextAt was worked out. If that is in the future, the clock has been set back.
	PlannedAt time.Time
	// Tries counts the workers that have begun the occurrence which is due, the last of them at TriedAt.
	Tries   int
	TriedAt *time.Time
	// Failures counts the occurrences in a row that could not run. FailedAt is when its owner was last told so.
	Failures int
	FailedAt *time.Time
	// OwnerRefused is set if that was for want of the owner's access, so that they may not be there to hear of it.
	OwnerRefused bool
}

// TableName implements GORM's Tabler.
func (Schedule) TableName() string { return "rundesk.schedules" }

// Call is what each occurrence submits. It is stored as JSON.
type Call struct {
	// Subject is what a form was authorized for. A declared schedule has Named instead.
	Subject *access.Subject `json:"subject,omitempty"`
	Named   *Named          `json:"named,omitempty"`
	// Choice is nil for an action with no targets.
	Choice *Choice `json:"choice,omitempty"`
	// Input is as typed, over the form's defaults. Its dates, and those of the filters, may be ones that move.
	Input forms.Values `json:"input,omitempty"`
	// Zone is the one in which dates and times are read.
	Zone string   `json:"zone"`
	Tags []string `json:"tags,omitempty"`
}

// Named is an action and its owner as code names them. They are looked up for each occurrence.
type Named struct {
	access.Reference
	As, Tenant string
}

// Choice is all the records that match, but for some.
type Choice struct {
	Match  matching.Match `json:"match"`
	Except []string       `json:"except,omitempty"`
	Sort   string         `json:"sort,omitempty"`
}

// IDOf returns the id of the schedule that some texts name, such as an owner and the token of their form.
func IDOf(texts ...string) string {
	encoded, _ := json.Marshal(texts) // Strings always encode.
	return uuid.NewSHA1(uuid.NameSpaceURL, encoded).String()
}

// SetDigest fills in Digest.
func (s *Schedule) SetDigest() {
	encoded, _ := json.Marshal([]any{s.Name, s.Rule, s.Call}) // They hold only strings and numbers.
	sum := sha256.Sum256(encoded)
	s.Digest = hex.EncodeToString(sum[:])
}

// Request returns the schedule as the rules about runs, and the audit log, take it.
func (s *Schedule) Request() *models.Request {
	placement := "resource"
	if s.Call.Choice != nil {
		placement = "bulk"
	}
	shown, _ := json.Marshal(s.ShownInput) // It has been stored as JSON.
	return &models.Request{
		ScheduleID: &s.ID, InitiatorID: s.InitiatorID, InitiatorName: s.InitiatorName, TenantID: s.TenantID, TenantName: s.TenantName,
		Portal: s.Portal, Resource: s.Resource, Action: s.Action, Placement: placement,
		ActionLabel: s.ActionLabel, Noun: s.Noun, Nouns: s.Nouns, ShownInput: shown,
	}
}

// Now returns the database's time.
func Now(db *gorm.DB) (now time.Time, err error) {
	err = db.Raw("SELECT clock_timestamp()").Scan(&now).Error
	return now, err
}

// namedColumns keeps a column that a later release adds from failing a cached plan.
var namedColumns = &gorm.Session{QueryFields: true}

// Find returns a schedule. visible narrows the search to those that the reader may see.
func Find(visible *gorm.DB, id string) (*Schedule, error) {
	parsed, err := uuid.Parse(id)
	if err != nil {
		return nil, ErrNotFound
	}
	var found Schedule
	err = visible.Session(namedColumns).Take(&found, "id = ?", parsed.String()).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, ErrNotFound
	}
	return &found, err
}

// Lock is Find, and holds the schedule's row until tx ends.
func Lock(tx *gorm.DB, id string) (*Schedule, error) {
	return Find(tx.Clauses(clause.Locking{Strength: "UPDATE"}), id)
}

// List returns schedules, the newest first, without their calls. after is the id of the last of the page before, or "".
func List(visible *gorm.DB, after string, limit int) (found []*Schedule, err error) {
	if after != "" {
		visible = visible.Where("(created_at, id) < (SELECT created_at, id FROM rundesk.schedules WHERE id = ?)", after)
	}
	err = visible.Omit("call", "shown_input").Order("created_at DESC, id DESC").Limit(limit).Find(&found).Error
	return found, err
}

// LockTenant makes others who would add a schedule to a tenant wait until tx ends, and returns how many forms have made there.
func LockTenant(tx *gorm.DB, tenantID string) (count int64, err error) {
	if err := tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", "rundesk schedules "+tenantID).Error; err != nil {
		return 0, err
	}
	err = tx.Model(&Schedule{}).Where("name IS NULL AND coalesce(tenant_id, '') = ?", tenantID).Count(&count).Error
	return count, err
}

// Insert stores a new schedule. It returns false if there is one with its id.
func Insert(tx *gorm.DB, s *Schedule) (bool, error) {
	inserted := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(s)
	return inserted.RowsAffected > 0, inserted.Error
}

// Plan sets the schedule's next time to the first after an instant.
func (s *Schedule) Plan(times *recurrence.Times, after, now time.Time) {
	s.NextAt, s.PausedBy, s.PlannedAt, s.Tries, s.TriedAt = new(times.Next(after)), "", now, 0, nil
}

// Pause leaves the schedule with no next time.
func (s *Schedule) Pause(by string) { s.NextAt, s.PausedBy, s.Tries, s.TriedAt = nil, by, 0, nil }

// ForgetFailures ends a row of failures.
func (s *Schedule) ForgetFailures() { s.Failures, s.FailedAt, s.OwnerRefused = 0, nil, false }

// SaveState writes what Plan, Pause and an occurrence change, in a schedule that tx has locked.
func SaveState(tx *gorm.DB, s *Schedule) error {
	return tx.Model(s).Select("next_at", "paused_by", "planned_at", "tries", "tried_at", "failures", "failed_at", "owner_refused").Updates(s).Error
}

// Save writes the whole of a schedule that tx has locked.
func Save(tx *gorm.DB, s *Schedule) error { return tx.Model(s).Select("*").Updates(s).Error }

// Delete removes a schedule and its occurrences. Its runs stay.
func Delete(tx *gorm.DB, id string) error { return tx.Delete(&Schedule{}, "id = ?", id).Error }

// KeepChoice stores beside a frozen selection how it was chosen, so that its form can offer to repeat it.
func KeepChoice(db *gorm.DB, selectionID string, choice Choice) error {
	encoded, err := json.Marshal(choice)
	if err != nil {
		return err
	}
	return db.Exec("UPDATE rundesk.selections SET choice = ? WHERE id = ?", string(encoded), selectionID).Error
}

// KeptChoice returns what KeepChoice stored, or nil.
func KeptChoice(db *gorm.DB, selectionID string) (choice *Choice, err error) {
	var encoded []string
	err = db.Raw("SELECT choice::text FROM rundesk.selections WHERE id = ? AND choice IS NOT NULL", selectionID).Scan(&encoded).Error
	if err != nil || len(encoded) == 0 {
		return nil, err
	}
	err = json.Unmarshal([]byte(encoded[0]), &choice)
	return choice, err
}
