package jobs

import (
	"context"

	"github.com/rundesk/rundesk/internal/database"
	"github.com/rundesk/rundesk/internal/runstore"
	"github.com/rundesk/rundesk/models"
)

// fewSuspects is how many targets are quicker to try one by one than to halve again.
const fewSuspects = 8

// span is some positions: from the first, up to but not including the second.
type span struct{ from, to int64 }

// plan says how many targets to take from a position, and whether to work on them in one call.
func (c *chunker) plan(from int64) (limit int, together bool) {
	run := c.claim.Run
	switch left := int(c.suspects.to - from); {
	case !run.Kind.Batched() || from < c.carefulUntil:
		return c.size, false
	case left <= 0:
		return c.size, c.size > 1
	case from < c.suspects.from:
		return min(c.size, int(c.suspects.from-from)), true
	case run.OnFailure == models.Transactional:
		return c.size, false
	case left <= fewSuspects:
		return left, false
	default:
		return left / 2, true
	}
}

// workTogether does the gathered targets of a step in one call. If that fails, it is not
// known for which, so the chunk is done again with half of them, and so on.
func (c *chunker) workTogether(ctx context.Context, tx *database.Tx, step runstore.Step, work func() error) error {
	verdict, err := c.call(ctx, tx, step.From, work)
	if err != nil || verdict.Failure == nil {
		return err
	}
	// Each halving would begin an all-or-nothing run again, so the rest of it goes one by one.
	if c.suspects = (span{step.From, step.To}); c.claim.Run.OnFailure == models.Transactional {
		c.suspects.to = c.claim.Run.Total
	}
	return errRedo
}
