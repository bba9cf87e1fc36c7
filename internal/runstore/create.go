package runstore

import (
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/models"
)

// Reserve makes other submissions of the same form, or other retries of the
// same run, wait for tx. It returns the run that an earlier one made, if any.
func Reserve(tx *gorm.DB, run *models.Run) (*models.Run, error) {
	name := "rundesk form " + run.InitiatorID + " " + run.Token
	if run.RetryOf != nil {
		name = "rundesk retry " + *run.RetryOf
	}
	if err := tx.Exec("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", name).Error; err != nil {
		return nil, err
	}
	if run.RetryOf != nil {
		return RetryOf(tx, *run.RetryOf, run.RetryScope)
	}
	return ByToken(tx, run.InitiatorID, run.Token)
}

// Queue stores a pending run and its job.
func (s *Store) Queue(tx *gorm.DB, run *models.Run) error {
	var at time.Time
	if err := tx.Raw("SELECT clock_timestamp()").Scan(&at).Error; err != nil {
		return err
	}
	start := at
	if run.ScheduledAt != nil && run.ScheduledAt.After(at) {
		start = *run.ScheduledAt
	}
	run.State, run.CreatedAt, run.QueuedAt, run.ExpiresAt = models.Pending, at, &start, new(start.Add(s.queueTTL))
	jobID, err := s.enqueue(tx, run, run.LockVersion, priorityOf(run), run.ScheduledAt)
	if err != nil {
		return err
	}
	run.JobID = &jobID
	return insert(tx, run, models.EventQueued, run.InitiatorName)
}

// RecordInline stores a completed run in the transaction that holds its effects.
func RecordInline(tx *gorm.DB, run *models.Run) error {
	var times struct{ Began, Ended time.Time }
	if err := tx.Raw("SELECT now() AS began, clock_timestamp() AS ended").Scan(&times).Error; err != nil {
		return err
	}
	run.State, run.Seen, run.Secrets = models.Completed, true, nil
	run.Position, run.Succeeded = run.Total, run.Total
	run.CreatedAt, run.StartedAt, run.FinishedAt = times.Began, &times.Began, &times.Ended
	run.SpentMs = times.Ended.Sub(times.Began).Milliseconds()
	return insert(tx, run, models.EventKind(models.Completed), "")
}

func insert(tx *gorm.DB, run *models.Run, event models.EventKind, actor string) error {
	omit := []string{"checkpoint", "calls"}
	if len(run.Secrets) == 0 {
		omit = append(omit, "secrets")
	}
	if err := tx.Omit(omit...).Create(run).Error; err != nil {
		return err
	}
	return addEvent(tx, run.ID, event, actor)
}
