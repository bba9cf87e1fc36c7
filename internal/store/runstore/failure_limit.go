package runstore

import (
	"encoding/json"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// FailureLimit pauses a run once Failures of any Among targets in a row have failed. The zero FailureLimit never does.
type FailureLimit struct{ Failures, Among int }

// pauseIfFailing asks the run to pause if the failures of a step, which are not recorded yet, bring it to its limit.
// That commits with them, so no crash can carry the run past it.
func (c *Claim) pauseIfFailing(tx *gorm.DB, step Step) error {
	reached, err := c.reachesFailureLimit(tx, step)
	if err != nil || !reached {
		return err
	}
	if last, err := c.isLastStep(tx, step); last || err != nil {
		return err
	}
	// Should this process freeze with the run's row locked, its other lanes and the reaper must not be kept out for long.
	if err := tx.Exec("SET LOCAL idle_in_transaction_session_timeout = '3s'").Error; err != nil {
		return err
	}
	reason := c.failureLimit.reason(c.Run)
	asked := tx.Exec(`UPDATE rundesk.runs SET pause_by = coalesce(pause_by, ''), pause_reason = ?, pause_reason_message = ?
		WHERE id = ? AND lock_version = ? AND (pause_by IS NULL OR pause_reason = '')`, reason.String(), toStore(reason), c.Run.ID, c.Run.LockVersion)
	if asked.Error != nil || asked.RowsAffected == 0 {
		return asked.Error
	}
	return c.store.auditRunWith(tx, models.RunPauseAsked, c.Run, Actor{}, reason)
}

// isLastStep reports whether a step, which is not recorded yet, leaves the run nothing to pause before.
func (c *Claim) isLastStep(tx *gorm.DB, step Step) (bool, error) {
	if c.lane == nil {
		return step.To == c.Run.Total && len(step.Calls) == 0, nil
	}
	unsettled, err := unsettledInLanes(tx, c.Run.ID)
	return unsettled == step.To-step.From, err
}

func (c *Claim) reachesFailureLimit(tx *gorm.DB, step Step) (reached bool, err error) {
	limit := c.failureLimit
	if limit.Failures == 0 || c.Run.OnFailure != models.Continue {
		return false, nil
	}
	var positions []int64
	for _, failure := range step.Failures {
		if failure.Disposition == models.TargetFailed || failure.Disposition == models.TargetUncertain {
			positions = append(positions, failure.Position)
		}
	}
	if len(positions) == 0 {
		return false, nil
	}
	encoded, err := json.Marshal(positions)
	if err != nil {
		return false, err
	}
	// It reads few failures that count: were there many so close together, the run would have paused already.
	err = tx.Raw(`SELECT EXISTS (SELECT FROM (
			SELECT position - lag(position, ?) OVER (ORDER BY position) AS distance FROM (
				SELECT value::bigint AS position FROM json_array_elements_text(?::text::json)
				UNION ALL SELECT position FROM rundesk.run_failures
				WHERE run_id = ? AND position > ? AND position < ? AND disposition IN ('failed', 'uncertain')
					AND recorded_at > (SELECT coalesce(failures_seen_at, '-infinity') FROM rundesk.runs WHERE id = ?)
			) AS failures
		) AS spaced WHERE distance < ?)`,
		limit.Failures-1, string(encoded), c.Run.ID, slices.Min(positions)-int64(limit.Among), slices.Max(positions)+int64(limit.Among),
		c.Run.ID, limit.Among).Scan(&reached).Error
	return reached, err
}

// reason says why the limit has paused a run.
func (l FailureLimit) reason(run *models.Run) message.Text {
	failures, among := message.Number(l.Failures), message.Count(l.Among, run.Noun, run.Nouns)
	switch traits := kinds.Of(run.Kind); {
	case traits.IsUndo:
		return message.New("The undo paused by itself, because at least %s of %s in a row could not be put back.", failures, among)
	case traits.CallsOutside:
		return message.New("The run paused by itself, because at least %s of %s in a row failed or are uncertain.", failures, among)
	}
	return message.New("The run paused by itself, because at least %s of %s in a row failed.", failures, among)
}

// forgetFailures keeps the failures that have paused a run from pausing it again.
func forgetFailures(tx *gorm.DB, run *models.Run) error {
	if run.PauseReason == "" {
		return nil
	}
	return tx.Exec("UPDATE rundesk.runs SET pause_reason = '', pause_reason_message = NULL, failures_seen_at = clock_timestamp() WHERE id = ?", run.ID).Error
}
