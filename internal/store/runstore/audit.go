package runstore

import (
	"context"
	"fmt"

	"github.com/riverqueue/river"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/words"
	"github.com/rundesk/rundesk/models"
)

// By is who does something, and from where. The zero By is Rundesk itself.
type By struct{ ID, Name, Origin string }

// FollowUpQueue carries what follows a commit. Every worker serves it.
const FollowUpQueue = "rundesk-follow-up"

// EventJob delivers an audit entry to the application's hook.
type EventJob struct {
	EntryID int64 `json:"entry_id"`
}

// Kind implements river.JobArgs.
func (EventJob) Kind() string { return "rundesk_event" }

// RuleJob clears the pending requests that a rule covers, now that it is in force.
type RuleJob struct {
	RuleID string `json:"rule_id"`
}

// Kind implements river.JobArgs.
func (RuleJob) Kind() string { return "rundesk_rule" }

func (s *Store) followUp(tx *gorm.DB, job river.JobArgs) error {
	_, err := s.insertJob(tx, job, &river.InsertOpts{Queue: FollowUpQueue})
	return err
}

func entryFor(event models.AuditEvent, r *models.Request, total int64, by By) *models.AuditEntry {
	return &models.AuditEntry{
		Event: event, TenantID: r.TenantID, TenantName: r.TenantName, ActorID: by.ID, ActorName: by.Name, Origin: by.Origin,
		Resource: r.Resource, Action: r.Action, Title: words.Title(r.ActionLabel, total, r.Noun, r.Nouns),
		Counts: models.Counts{Total: total},
	}
}

func initiatorOf(r *models.Request) By { return By{r.InitiatorID, r.InitiatorName, r.Origin} }

// audit appends an entry, and has the hook told of it once tx has committed.
func (s *Store) audit(tx *gorm.DB, entry *models.AuditEntry) error {
	if err := tx.Create(entry).Error; err != nil || !s.Announce {
		return err
	}
	return s.followUp(tx, EventJob{entry.ID})
}

func (s *Store) auditRun(tx *gorm.DB, event models.AuditEvent, run *models.Run, by By) error {
	entry := entryFor(event, &run.Request, run.Total, by)
	entry.RunID, entry.ApprovalID = &run.ID, run.ApprovalID
	if event == models.RunEnded {
		entry.Counts, entry.Outcome, entry.Detail = run.Counts, run.Outcome(), run.Error
	}
	if event == models.RunSubmitted && by.ID != run.InitiatorID {
		entry.Detail = "For " + run.InitiatorName + "."
	}
	if run.RuleID != nil && run.ApprovalID == nil {
		var rule Rule
		if err := tx.Select("approval_id", "approver_name").Take(&rule, "id = ?", run.RuleID).Error; err != nil {
			return fmt.Errorf("find the rule that the run is under: %w", err)
		}
		entry.ApprovalID = &rule.ApprovalID
		if event == models.RunSubmitted {
			entry.Detail = "Approved by a rule of " + rule.ApproverName + "'s."
		}
	}
	return s.audit(tx, entry)
}

// ended is what follows every run's ending, however it was triggered. run is as it has ended.
func (s *Store) ended(tx *gorm.DB, run *models.Run) error {
	err := s.auditRun(tx, models.RunEnded, run, initiatorOf(&run.Request))
	if err == nil && run.ApprovalID != nil {
		err = s.settleRule(tx, *run.ApprovalID, run.State == models.Completed && (run.Total == 0 || run.Succeeded > 0))
	}
	if err == nil {
		database.AfterCommit(tx, func() { s.Meter.Ended(run) })
	}
	return err
}

// AuditFailedCall records inline work that was rolled back, and so has no run.
func (s *Store) AuditFailedCall(ctx context.Context, run *models.Run) error {
	entry := entryFor(models.CallFailed, &run.Request, run.Total, initiatorOf(&run.Request))
	entry.Outcome, entry.Detail = models.Outcome(models.Failed), "Nothing was applied."
	return s.transact(ctx, func(tx *gorm.DB) error { return s.audit(tx, entry) })
}

// MarkRead records the first read of a run's result.
func (s *Store) MarkRead(ctx context.Context, run *models.Run, by By) error {
	if run.ResultReadAt != nil {
		return nil
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		first := tx.Model(&models.Run{}).Where("id = ? AND result_read_at IS NULL", run.ID).
			Updates(map[string]any{"result_read_at": now(), "seen": gorm.Expr("seen OR initiator_id = ?", by.ID)})
		if first.Error != nil || first.RowsAffected == 0 {
			return first.Error
		}
		return s.auditRun(tx, models.RunResultRead, run, by)
	})
}

// AuditEntry returns an entry of the log.
func (s *Store) AuditEntry(ctx context.Context, id int64) (entry models.AuditEntry, err error) {
	err = s.db.WithContext(ctx).Session(&gorm.Session{QueryFields: true}).Take(&entry, "id = ?", id).Error
	return entry, err
}
