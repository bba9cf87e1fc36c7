package runstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

// chunksPerRange is the most that a lane takes at a time. Fewer would have it lock the run's row more often.
const chunksPerRange = 8

// laneRange is a lane's targets that are not settled.
type laneRange struct {
	Number          int
	LockVersion     int64
	Position, Until int64
	LossesInRow     int
	Working         bool
}

// TakeRange gives the lane more targets, unless it has some. chunk is how many it does in a transaction. If none are
// left to take, more is false and the claim is over: the lane has left the run to the others, or was the last and has ended it or its trial.
func (c *Claim) TakeRange(ctx context.Context, chunk int) (more bool, err error) {
	err = c.store.transact(ctx, func(tx *gorm.DB) error {
		run, err := c.lockRow(tx)
		if err != nil {
			return err
		}
		var unsettled []laneRange
		err = tx.Raw(`SELECT number, lock_version, position, until, losses_in_row, lease_until IS NOT NULL AS working
			FROM rundesk.run_lanes WHERE run_id = ? AND position < until ORDER BY number <> ?, position`, run.ID, c.lane.Number).Scan(&unsettled).Error
		if err != nil {
			return err
		}
		if more, err = c.takeRange(tx, run, unsettled, int64(chunk)); more || err != nil {
			return err
		}
		if len(unsettled) == 0 && run.Position < run.Total {
			return c.releaseAfterTrial(tx)
		}
		if len(unsettled) == 0 {
			return c.store.end(tx, run, Ending{State: models.Completed})
		}
		_, err = c.updateOwn(tx, "lock_version = lock_version + 1, lease_until = NULL, job_id = NULL")
		return err
	})
	return more, err
}

// LanePosition returns the position of the lane's next target.
func (c *Claim) LanePosition(db *gorm.DB) (int64, error) {
	return scanFenced[int64](db.Raw("SELECT position FROM rundesk.run_lanes WHERE ?", c.isOwnLane()))
}

// takeRange prefers what a lane with no worker has left, so that one worker alone can finish a run.
func (c *Claim) takeRange(tx *gorm.DB, run *models.Run, unsettled []laneRange, chunk int64) (taken bool, err error) {
	for _, other := range unsettled {
		if other.Number == c.lane.Number {
			return true, nil
		}
		if other.Working {
			continue
		}
		// It may have been claimed since it was read.
		emptied := tx.Exec("UPDATE rundesk.run_lanes SET until = position, losses_in_row = 0 WHERE run_id = ? AND number = ? AND position = ? AND lease_until IS NULL",
			run.ID, other.Number, other.Position)
		if emptied.Error != nil {
			return false, emptied.Error
		}
		if emptied.RowsAffected > 0 {
			// A connection of that lane's that was cut may still hold the locks of these targets.
			tryEvictLane(tx, run.ID, laneClaim{other.Number, other.LockVersion})
			return true, c.setRange(tx, other)
		}
	}
	left := run.Total - run.Position
	if run.TrialEnd != nil {
		left = *run.TrialEnd - run.Position
	}
	if left <= 0 {
		return false, nil
	}
	working, err := workingLanes(tx, run)
	if err != nil {
		return false, err
	}
	// Ranges shrink towards the end, so that the lanes finish together.
	size := min(max(left/int64(2*max(working, 2)), chunk), chunksPerRange*chunk, left)
	if _, err := c.update(tx, "position = ?", run.Position+size); err != nil {
		return false, err
	}
	return true, c.setRange(tx, laneRange{Position: run.Position, Until: run.Position + size})
}

// setRange gives the lane a range. Its losses go with it, since it may hold a target that kills workers.
func (c *Claim) setRange(tx *gorm.DB, to laneRange) error {
	_, err := c.updateOwn(tx, "position = ?, until = ?, losses_in_row = ?", to.Position, to.Until, to.LossesInRow)
	return err
}

// unsettledInLanes counts the targets of a run in lanes that no chunk has committed. The counts in the run's row may lag.
func unsettledInLanes(tx *gorm.DB, runID string) (unsettled int64, err error) {
	err = tx.Raw(`SELECT total - position + (SELECT coalesce(sum(lane.until - lane.position), 0) FROM rundesk.run_lanes AS lane WHERE run_id = runs.id)::bigint
		FROM rundesk.runs WHERE id = ?`, runID).Scan(&unsettled).Error
	return unsettled, err
}

// completeIfSettled completes a locked run whose lanes have settled every target. Any other run is ended by
// its last chunk, but one in lanes just after, and a pause, a cancel or the time limit may come in between.
func (s *Store) completeIfSettled(tx *gorm.DB, run *models.Run) (completed bool, err error) {
	if !kinds.Of(run.Kind).InLanes {
		return false, nil
	}
	if unsettled, err := unsettledInLanes(tx, run.ID); unsettled > 0 || err != nil {
		return false, err
	}
	return true, s.end(tx, run, Ending{State: models.Completed})
}
