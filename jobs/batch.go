package jobs

import (
	"context"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// fewSuspects is how many targets are quicker to try one by one than to halve again.
const fewSuspects = 8

// span is some positions: from the first, up to but not including the second.
type span struct{ from, to int64 }

// method is how a chunk is worked on.
type method struct {
	limit int
	// together does its targets in one call, and marked each behind a savepoint.
	together, marked bool
	// patient waits for its targets' locks. Otherwise it ends before the first that is held.
	patient bool
}

// plan chooses the method of the chunk at a position.
func (c *chunker) plan(from int64) method {
	how := c.planForFailures(from)
	switch {
	case c.claim.Run.OnFailure == models.Transactional:
		how.patient = true
	case from == c.alone:
		how = method{limit: 1}
	case from < c.alone:
		how.limit = int(min(int64(how.limit), c.alone-from))
	}
	how.patient = how.patient || how.limit == 1
	return how
}

func (c *chunker) planForFailures(from int64) method {
	run, size := c.claim.Run, c.size
	gap, known := c.spacing.gap(from)
	switch {
	case known && gap <= denseGap && c.spacing.wrote:
		return method{limit: min(2*savepointsPerChunk, c.action.Work.MaxChunk), marked: true}
	case known && gap <= denseGap:
		return method{limit: min(size, 4*denseGap)}
	case known && len(c.failed) == 0:
		// What a chunk has done before its failure is done twice.
		size = int(min(int64(size), gap/2))
	}
	switch left := int(c.suspects.to - from); {
	case !run.Kind.Batched() || from < c.carefulUntil:
		return method{limit: size}
	case left <= 0:
		return method{limit: size, together: size > 1}
	case from < c.suspects.from:
		return method{limit: min(size, int(c.suspects.from-from)), together: true}
	case run.OnFailure == models.Transactional:
		return method{limit: size}
	case left <= fewSuspects:
		return method{limit: left}
	default:
		return method{limit: min(size, left/2), together: true}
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
