package runstore

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/models"
)

// Made is what a request has led to: a run, or else an approval that has none.
type Made struct {
	Run      *models.Run
	Approval *models.Approval
}

// Request returns the request that was made, or nil if there has been none.
func (m Made) Request() *models.Request {
	switch {
	case m.Run != nil:
		return &m.Run.Request
	case m.Approval != nil:
		return &m.Approval.Request
	}
	return nil
}

// Earlier returns what the same form, or another retry of the same run, has already made.
func Earlier(db *gorm.DB, r *models.Request) (made Made, err error) {
	same := func() *gorm.DB {
		if r.RetryOf != nil {
			return db.Where("retry_of = ? AND retry_scope = ?", r.RetryOf, r.RetryScope)
		}
		return db.Where("initiator_id = ? AND token = ?", r.InitiatorID, r.Token)
	}
	// The approval first: one that is called in between then shows as its run, and is not missed.
	approvals := same().Omit("input", "secrets").Where("run_id IS NULL")
	if r.RetryOf != nil {
		// A retry that was denied can be asked for again, on a new form.
		approvals = approvals.Where("closed_at IS NULL OR token = ?", r.Token)
	}
	approval, err := takeApproval(approvals)
	if err != nil {
		return made, err
	}
	if made.Run, err = take(same().Omit(workColumns...)); made.Run == nil {
		made.Approval = approval
	}
	return made, err
}

// Reserve makes other submissions of the same request wait for tx, and returns what an earlier one made.
func Reserve(tx *gorm.DB, r *models.Request) (Made, error) {
	name := "rundesk form " + r.InitiatorID + " " + r.Token
	if r.RetryOf != nil {
		name = "rundesk retry " + *r.RetryOf
	}
	if err := tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", name).Error; err != nil {
		return Made{}, err
	}
	return Earlier(tx, r)
}

// Queue stores a pending run and its job.
func (s *Store) Queue(tx *gorm.DB, run *models.Run, by By) error {
	var at time.Time
	if err := tx.Raw("SELECT clock_timestamp()").Scan(&at).Error; err != nil {
		return err
	}
	start := at
	if run.ScheduledAt != nil && run.ScheduledAt.After(at) {
		start = *run.ScheduledAt
	}
	run.Mode, run.State = models.OnWorker, models.Pending
	run.CreatedAt, run.QueuedAt, run.ExpiresAt = at, &start, new(start.Add(s.queueTTL))
	jobID, err := s.enqueue(tx, run, run.LockVersion, priorityOf(run), run.ScheduledAt)
	if err != nil {
		return err
	}
	run.JobID = &jobID
	if err := insert(tx, run, EventQueued, by.Name); err != nil {
		return err
	}
	return s.auditRun(tx, models.RunSubmitted, run, by)
}

// RecordInline stores a completed run in the transaction that holds its effects.
func (s *Store) RecordInline(tx *gorm.DB, run *models.Run) error {
	var times struct{ Began, Ended time.Time }
	if err := tx.Raw("SELECT now() AS began, clock_timestamp() AS ended").Scan(&times).Error; err != nil {
		return err
	}
	run.Mode, run.State, run.Seen, run.Secrets = models.InRequest, models.Completed, true, nil
	run.Position, run.Succeeded = run.Total, run.Total
	run.CreatedAt, run.StartedAt, run.FinishedAt = times.Began, &times.Began, &times.Ended
	run.SpentMs = times.Ended.Sub(times.Began).Milliseconds()
	if err := insert(tx, run, EventKind(models.Completed), ""); err != nil {
		return err
	}
	return s.ended(tx, run)
}

// BeginInline stores an approved call as running in this process, for at most
// limit. Its lease is never renewed, and it is never given to a worker.
func (s *Store) BeginInline(tx *gorm.DB, run *models.Run, by By, limit time.Duration) (*Claim, error) {
	var at time.Time
	if err := tx.Raw("SELECT clock_timestamp()").Scan(&at).Error; err != nil {
		return nil, err
	}
	// Time to write a failure of its own, before the sweep writes one for it.
	const grace = 2 * time.Second
	run.Mode, run.State, run.LockVersion, run.TimeoutMs = models.InRequest, models.Running, 1, limit.Milliseconds()
	run.CreatedAt, run.StartedAt, run.ClaimedAt, run.MovedAt, run.LeaseUntil = at, &at, &at, &at, new(at.Add(limit+grace))
	if err := insert(tx, run, EventStarted, by.Name); err != nil {
		return nil, err
	}
	return &Claim{Run: run, store: s}, s.auditRun(tx, models.RunSubmitted, run, by)
}

// omitEmpty leaves NULL in the columns that an empty Go value would not.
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

func insert(tx *gorm.DB, run *models.Run, event EventKind, actor string) error {
	if err := omitEmpty(tx, &run.Request, "checkpoint", "calls").Create(run).Error; err != nil {
		return err
	}
	return addEvent(tx, run.ID, event, actor)
}
