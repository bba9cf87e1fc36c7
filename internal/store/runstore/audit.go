package runstore

import (
	"context"
	"fmt"

	"github.com/riverqueue/river"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Actor is who does something, as the audit log names them, and from which front end. The zero Actor is Rundesk itself.
type Actor struct{ ID, Name, Origin string }

func initiatorOf(r *models.Request) Actor { return Actor{r.InitiatorID, r.InitiatorName, r.Origin} }

// FollowUpQueue carries the jobs that follow a commit: EventJob and RuleJob. Every worker serves it.
const FollowUpQueue = "rundesk-follow-up"

// EventJob delivers an audit entry to the application's hook.
type EventJob struct {
	EntryID int64 `json:"entry_id"`
}

// Kind implements river.JobArgs.
func (EventJob) Kind() string { return "rundesk_event" }

// RuleJob approves the pending requests that a rule covers, now that it is in force.
type RuleJob struct {
	RuleID string `json:"rule_id"`
}

// Kind implements river.JobArgs.
func (RuleJob) Kind() string { return "rundesk_rule" }

func (s *Store) insertFollowUp(tx *gorm.DB, job river.JobArgs) error {
	_, err := s.insertJob(tx, job, &river.InsertOpts{Queue: FollowUpQueue})
	return err
}

// auditRow is an audit entry with its stored messages.
type auditRow struct {
	models.AuditEntry
	TitleMessage  storedMessage
	DetailMessage storedMessage
}

// newAuditRow begins the entry for an event of a request that has total targets.
func newAuditRow(event models.AuditEvent, r *models.Request, total int64, by Actor) *auditRow {
	title := message.Title(r.ActionLabel, total, r.Noun, r.Nouns)
	return &auditRow{TitleMessage: toStore(title), AuditEntry: models.AuditEntry{
		Event: event, TenantID: r.TenantID, TenantName: r.TenantName, ActorID: by.ID, ActorName: by.Name, Origin: by.Origin,
		Resource: r.Resource, Action: r.Action, Title: title.String(), Counts: models.Counts{Total: total}, ScheduleID: r.ScheduleID,
	}}
}

func (r *auditRow) setDetail(detail message.Text) {
	r.Detail, r.DetailMessage = detail.String(), toStore(detail)
}

// audit appends an entry, and has the application's hook told of it once tx has committed.
func (s *Store) audit(tx *gorm.DB, entry *auditRow) error {
	if err := tx.Create(entry).Error; err != nil {
		return err
	}
	if !s.DeliverEvents {
		return nil
	}
	return s.insertFollowUp(tx, EventJob{entry.ID})
}

// runEntry begins the entry for an event of a run. If a rule spared the run its approval,
// the entry names the approval that the rule was made from, and the rule is returned too.
func runEntry(tx *gorm.DB, event models.AuditEvent, run *models.Run, by Actor) (*auditRow, *Rule, error) {
	entry := newAuditRow(event, &run.Request, run.Total, by)
	entry.RunID, entry.ApprovalID = &run.ID, run.ApprovalID
	if run.RuleID == nil || run.ApprovalID != nil {
		return entry, nil, nil
	}
	var rule Rule
	if err := tx.Select("approval_id", "approver_name").Take(&rule, "id = ?", run.RuleID).Error; err != nil {
		return nil, nil, fmt.Errorf("find the rule that the run is under: %w", err)
	}
	entry.ApprovalID = &rule.ApprovalID
	return entry, &rule, nil
}

// auditRun appends an entry that has no detail.
func (s *Store) auditRun(tx *gorm.DB, event models.AuditEvent, run *models.Run, by Actor) error {
	return s.auditRunWith(tx, event, run, by, message.Text{})
}

func (s *Store) auditRunWith(tx *gorm.DB, event models.AuditEvent, run *models.Run, by Actor, detail message.Text) error {
	entry, _, err := runEntry(tx, event, run, by)
	if err != nil {
		return err
	}
	entry.setDetail(detail)
	return s.audit(tx, entry)
}

// auditSubmitted appends the entry for a new run. by is its initiator, or the approver who started it for them.
func (s *Store) auditSubmitted(tx *gorm.DB, run *models.Run, by Actor) error {
	entry, rule, err := runEntry(tx, models.RunSubmitted, run, by)
	if err != nil {
		return err
	}
	switch {
	case rule != nil:
		entry.setDetail(message.New("Approved by a rule of %s's.", rule.ApproverName))
	case run.Origin == "mcp" && by.Origin != run.Origin:
		// The entry has the origin of the approval, and the approver may be the very user whom the agent acts as.
		entry.setDetail(message.New("For %s, who asked by MCP.", run.InitiatorName))
	case by.ID != run.InitiatorID:
		entry.setDetail(message.New("For %s.", run.InitiatorName))
	}
	return s.audit(tx, entry)
}

// SomeLeftAlone is the detail of an undo that has passed over targets. The entry has to say so itself, since it outlives the run.
var SomeLeftAlone = message.New("What it did not put back was left alone.")

// afterEnd does what follows every run's ending: it audits it, settles the rule that its approval
// made, if any, and counts it. run is the row as it has ended, and runError its Error.
func (s *Store) afterEnd(tx *gorm.DB, run *models.Run, runError message.Text) error {
	entry, _, err := runEntry(tx, models.RunEnded, run, initiatorOf(&run.Request))
	if err != nil {
		return err
	}
	entry.Counts, entry.Outcome = run.Counts, run.Outcome()
	entry.setDetail(runError)
	if kinds.Of(run.Kind).IsUndo && entry.Outcome == models.CompletedWithErrors {
		entry.setDetail(SomeLeftAlone)
	}
	if err := s.audit(tx, entry); err != nil {
		return err
	}
	if run.ApprovalID != nil {
		hadEffect := run.State == models.Completed && (run.Total == 0 || run.Succeeded > 0)
		if err := s.settleRule(tx, *run.ApprovalID, hadEffect); err != nil {
			return err
		}
	}
	database.AfterCommit(tx, func() { s.Meter.Ended(run) })
	return nil
}

// AuditFailedCall records inline work that was rolled back, and so has no run.
func (s *Store) AuditFailedCall(ctx context.Context, run *models.Run) error {
	entry := newAuditRow(models.CallFailed, &run.Request, run.Total, initiatorOf(&run.Request))
	entry.Outcome = models.Outcome(models.Failed)
	entry.setDetail(message.New("Nothing was applied."))
	return s.transact(ctx, func(tx *gorm.DB) error { return s.audit(tx, entry) })
}

// AuditEntry returns an entry of the log.
func (s *Store) AuditEntry(ctx context.Context, id int64) (entry models.AuditEntry, err error) {
	err = s.db.WithContext(ctx).Session(&gorm.Session{QueryFields: true}).Take(&entry, "id = ?", id).Error
	return entry, err
}
