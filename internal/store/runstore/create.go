package runstore

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Created is what a submission created: a run, or else an approval that has no run yet.
type Created struct {
	Run      *models.Run
	Approval *models.Approval
}

// Request returns the request of the run or the approval, or nil if there is neither.
func (m Created) Request() *models.Request {
	switch {
	case m.Run != nil:
		return &m.Run.Request
	case m.Approval != nil:
		return &m.Approval.Request
	}
	return nil
}

// FindDuplicate returns what an earlier submission of the same request created. Two requests are
// the same if they have one initiator and token, or are retries of one run with one scope.
func FindDuplicate(db *gorm.DB, r *models.Request) (made Created, err error) {
	sameRequest := func() *gorm.DB {
		if r.RetryOf != nil {
			return db.Where("retry_of = ? AND retry_scope = ?", r.RetryOf, r.RetryScope)
		}
		return db.Where("initiator_id = ? AND token = ?", r.InitiatorID, r.Token)
	}
	// The approval first: one that is called in between then shows as its run, and is not missed.
	approvals := sameRequest().Omit("input", "secrets").Where("run_id IS NULL")
	if r.RetryOf != nil {
		// A retry that was denied can be asked for again, on a new form.
		approvals = approvals.Where("closed_at IS NULL OR token = ?", r.Token)
	}
	approval, err := takeApproval(approvals)
	if err != nil {
		return made, err
	}
	made.Run, err = takeRun(sameRequest().Omit(workColumns...))
	if made.Run == nil {
		made.Approval = approval
	}
	return made, err
}

// LockToken makes other submissions of the same form or call wait until tx ends. A retry or an undo takes LockChain instead.
func LockToken(tx *gorm.DB, r *models.Request) error {
	return tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", "rundesk form "+r.InitiatorID+" "+r.Token).Error
}

// knowsSchema is SQL that lets its transaction past the trigger which refuses what the release before would get wrong.
const knowsSchema = "set_config('rundesk.knows_schema', '3', true)"

// Draft is a run that has yet to be stored.
type Draft struct {
	*models.Run
	// DescriptionText says what the targets are. Storing the draft sets the run's Description from it.
	DescriptionText message.Text
}

// Queue stores a pending run and its job.
func (s *Store) Queue(tx *gorm.DB, run Draft, by Actor) error {
	var at time.Time
	if err := tx.Raw("SELECT clock_timestamp()").Scan(&at).Error; err != nil {
		return err
	}
	start := at
	if run.ScheduledAt != nil && run.ScheduledAt.After(at) {
		start = *run.ScheduledAt
	}
	run.Mode, run.State = models.OnWorker, models.Pending
	run.TrialEnd = trialEndOf(run.Run)
	run.CreatedAt, run.QueuedAt, run.ExpiresAt = at, &start, new(start.Add(s.queueTTL))
	jobID, err := s.enqueue(tx, run.Run, run.LockVersion, priorityOf(run.Run), run.ScheduledAt)
	if err != nil {
		return err
	}
	run.JobID = &jobID
	if err := insertRun(tx, run, nil, EventQueued, by.Name); err != nil {
		return err
	}
	return s.auditSubmitted(tx, run.Run, by)
}

// RecordInline stores a completed run in the transaction that holds its effects. units are those, if it is journaled.
func (s *Store) RecordInline(tx *gorm.DB, run Draft, result *Result, units []journal.Unit) error {
	var times struct{ Began, Ended time.Time }
	if err := tx.Raw("SELECT now() AS began, clock_timestamp() AS ended").Scan(&times).Error; err != nil {
		return err
	}
	run.Mode, run.State, run.Seen, run.Secrets = models.InRequest, models.Completed, true, nil
	run.Position, run.Succeeded, run.Changed = run.Total, run.Total, int64(len(journal.Keys(units)))
	run.CreatedAt, run.StartedAt, run.FinishedAt = times.Began, &times.Began, &times.Ended
	run.SpentMs = times.Ended.Sub(times.Began).Milliseconds()
	if err := insertRun(tx, run, result, EventKind(models.Completed), ""); err != nil {
		return err
	}
	if _, err := recordUnits(tx, run.ID, 0, max(1, run.Total), units); err != nil {
		return err
	}
	return s.afterEnd(tx, run.Run, message.Text{})
}

// BeginInline stores an approved call as running in this process, for at most
// limit. Its lease is never renewed, and it is never given to a worker.
func (s *Store) BeginInline(tx *gorm.DB, run Draft, by Actor, limit time.Duration) (*Claim, error) {
	var at time.Time
	if err := tx.Raw("SELECT clock_timestamp() FROM " + knowsSchema).Scan(&at).Error; err != nil {
		return nil, err
	}
	// Time to write a failure of its own, before the reaper writes one for it.
	const grace = 2 * time.Second
	run.Mode, run.State, run.LockVersion, run.TimeoutMs = models.InRequest, models.Running, 1, limit.Milliseconds()
	run.CreatedAt, run.StartedAt, run.ClaimedAt, run.MovedAt, run.LeaseUntil = at, &at, &at, &at, new(at.Add(limit+grace))
	if err := insertRun(tx, run, nil, EventStarted, by.Name); err != nil {
		return nil, err
	}
	return &Claim{Run: run.Run, store: s}, s.auditSubmitted(tx, run.Run, by)
}

// omitEmpty leaves a request's empty JSON columns out of an INSERT, so that they are NULL, and also the named ones.
func omitEmpty(tx *gorm.DB, r *models.Request, also ...string) *gorm.DB {
	if len(r.Secrets) == 0 {
		also = append(also, "secrets")
	}
	if len(r.Sheet) == 0 {
		also = append(also, "sheet")
	}
	if len(r.Tags) == 0 {
		also = append(also, "tags")
	}
	return tx.Omit(also...)
}

// runRow is a run with the stored messages that it can have when it is inserted.
type runRow struct {
	models.Run
	DescriptionMessage storedMessage
	ResultMessage      storedMessage
}

// insertRun stores a run and the first event of its timeline. result is nil unless the run has already completed.
func insertRun(tx *gorm.DB, draft Draft, result *Result, event EventKind, actor string) error {
	row := runRow{Run: *draft.Run, DescriptionMessage: toStore(draft.DescriptionText)}
	row.Description = draft.DescriptionText.String()
	if result != nil {
		row.Result, row.ResultMessage = &result.Result, toStore(result.MessageText)
	}
	if err := omitEmpty(tx, &row.Request, "checkpoint", "calls").Create(&row).Error; err != nil {
		return err
	}
	*draft.Run = row.Run
	return addEvent(tx, row.ID, event, actor)
}
