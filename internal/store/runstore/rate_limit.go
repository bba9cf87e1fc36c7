package runstore

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// MaxRateLimit is the highest limit on a run's targets a second.
const MaxRateLimit = 1_000_000

// ErrBadRateLimit refuses a limit that is out of range, or no number.
var ErrBadRateLimit = fault.New(fault.Invalid, "The limit must be a whole number from 1 to %s a second.", message.Number(MaxRateLimit))

// CheckRateLimit says why a run's rate cannot be limited, if it cannot.
func CheckRateLimit(run *models.Run) error {
	switch {
	case !run.Active():
		return errEnded
	case !kinds.CanPause(run):
		return fault.New(fault.Conflict, "This work cannot stop part-way, so it cannot be slowed down. It can be cancelled.")
	case run.CancelBy != nil:
		return errBeingCancelled
	}
	return nil
}

// LimitRate sets the most targets that a run takes in a second. 0 lifts the limit.
func (s *Store) LimitRate(ctx context.Context, runID string, perSecond int64, by Actor) error {
	if perSecond < 0 || perSecond > MaxRateLimit {
		return ErrBadRateLimit
	}
	return s.withActiveRun(ctx, runID, func(tx *gorm.DB, run *models.Run) error {
		if err := CheckRateLimit(run); err != nil || run.RateLimit == perSecond {
			return err
		}
		set := tx.Exec("UPDATE rundesk.runs SET rate_limit = ? WHERE id = ? AND (state <> 'running' OR controlled_version = lock_version)", perSecond, run.ID)
		if set.Error != nil {
			return set.Error
		}
		if set.RowsAffected == 0 {
			return fault.New(fault.Conflict, "This run's worker is of an earlier release, and cannot slow down. Pause the run, set the limit, and resume it.")
		}
		event, detail := EventLimited, message.New("At most %s a second.", message.Count(perSecond, run.Noun, run.Nouns))
		if perSecond == 0 {
			event, detail = EventLimitLifted, message.New("The limit was lifted.")
		}
		if err := s.auditRunWith(tx, models.RunRateLimited, run, by, detail); err != nil {
			return err
		}
		return addEvent(tx, run.ID, event, by.Name)
	})
}

// TakeTurn asks for leave to work on some targets at a rate. It returns 0 if that is given, and otherwise
// how long to wait. The turns are kept on the run's row, so that all its workers share them, one after another or at once.
func (c *Claim) TakeTurn(ctx context.Context, targets, perSecond int64) (wait time.Duration, err error) {
	var turn struct {
		Taken  bool
		WaitUs int64
	}
	err = c.store.db.WithContext(ctx).Raw(`
		WITH taken AS (
			UPDATE rundesk.runs SET next_turn_at = greatest(next_turn_at, ?) + ? * interval '1 microsecond'
			WHERE id = ? AND (next_turn_at IS NULL OR next_turn_at <= clock_timestamp()) RETURNING id
		)
		SELECT EXISTS (SELECT FROM taken) AS taken, coalesce(extract(epoch FROM next_turn_at - clock_timestamp()) * 1e6, 0)::bigint AS wait_us
		FROM rundesk.runs WHERE id = ?`,
		fromNow(-catchUp), targets*1e6/perSecond, c.Run.ID, c.Run.ID).Scan(&turn).Error
	if err != nil || turn.Taken {
		return 0, err
	}
	return max(time.Duration(turn.WaitUs)*time.Microsecond, time.Millisecond), nil
}

// SaveHeld records for how long in all this claim has held back. That time is no stall, and does not count against
// the run's time limit. Claims that hold back at the same time are counted once.
func (c *Claim) SaveHeld(ctx context.Context, held time.Duration) error {
	db := c.store.db.WithContext(ctx)
	if _, err := c.Heartbeat(db); err != nil {
		return err
	}
	_, err := c.update(db, "held_ms = greatest(held_ms, ?)", c.Run.HeldMs+held.Milliseconds())
	return err
}
