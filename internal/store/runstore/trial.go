package runstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// A trial is the first targets of a run, after which it pauses for someone to look. Its end changes
// only while no other worker has the run, so the row as it was claimed tells a worker where to stop.

// trialEndOf returns the TrialEnd of a new run. A trial of all its targets is none.
func trialEndOf(run *models.Run) *int64 {
	if run.TryFirst == 0 || run.TryFirst >= run.Total {
		return nil
	}
	return new(run.TryFirst)
}

// trialIsDone reports whether a run has settled every target of its trial.
func trialIsDone(run *models.Run) bool { return run.TrialEnd != nil && run.Settled() >= *run.TrialEnd }

// AwaitsGoOn reports whether a run is paused at the end of its trial.
func AwaitsGoOn(run *models.Run) bool { return run.State == models.Paused && trialIsDone(run) }

// pauseAfterTrial pauses a run whose trial is done. It is audited, so that the application's hook can tell someone.
func (s *Store) pauseAfterTrial(tx *gorm.DB, run *models.Run) error {
	detail := message.New("It has tried its first %s.", message.Count(*run.TrialEnd, run.Noun, run.Nouns))
	if err := s.auditRunWith(tx, models.RunPauseAsked, run, Actor{}, detail); err != nil {
		return err
	}
	return s.setPaused(tx, run, "", fromNow(s.queueTTL))
}

// releaseAfterTrial gives up a locked run whose lanes have settled all of its trial.
func (c *Claim) releaseAfterTrial(tx *gorm.DB) error {
	// Any write to the run's row brings its counts up to date.
	if _, err := c.update(tx, "moved_at = clock_timestamp()"); err != nil {
		return err
	}
	run, err := c.lockRow(tx)
	if err != nil {
		return err
	}
	return c.store.takeFromWorker(tx, run, false)
}

// EndTrialAt brings the end of the trial forward to a position, because the targets that come next cannot be parted.
func (c *Claim) EndTrialAt(tx *gorm.DB, position int64) error {
	_, err := c.update(tx, "trial_end = ?", position)
	return err
}

// GoOn queues a run that is paused after its trial, for the rest of its targets. It is not
// Resume, so that nobody who meant to end another pause can send a run past its trial unseen.
func (s *Store) GoOn(ctx context.Context, runID string, by Actor) error {
	return s.withActiveRun(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		switch {
		case run.TryFirst == 0:
			return fault.New(fault.Conflict, "This run was not started with a trial, so there is none to go on from.")
		case run.TrialEnd == nil:
			return nil
		case !AwaitsGoOn(run):
			return fault.New(fault.Conflict, "This run has not finished its trial yet.")
		}
		if err := tx.Model(run).Update("trial_end", nil).Error; err != nil {
			return err
		}
		return s.resume(tx, run, by, message.New("It goes on after its trial."))
	})
}

var errAwaitsGoOn = fault.New(fault.Conflict, "This run has finished its trial. Look at what it did, and then tell it to go on, or cancel it.")
