package jobs

import (
	"math"
	"time"

	"github.com/rundesk/rundesk/models"
)

const (
	// chunkTime is what a chunk aims for. It bounds how long records stay locked.
	chunkTime = 100 * time.Millisecond
	// Past 64 savepoints in a transaction, the whole database slows down.
	savepointsPerChunk = 32
	// fewSuspects is how many targets of a failed batch are quicker to try one by one than to halve again.
	fewSuspects = 8
)

// positionRange is the positions from from up to, but not including, to.
type positionRange struct{ from, to int64 }

// chunkPlan says how the next chunk is to be worked on.
type chunkPlan struct {
	// limit is the most targets that it takes.
	limit int
	// together does all its targets in one call of batched work.
	together bool
	// savepoints puts each target behind a savepoint, so that its failure does not cost the chunk.
	savepoints bool
	// waitForLocks waits for its targets' locks. Otherwise it ends before the first that is locked.
	waitForLocks bool
}

// planChunk plans the chunk that begins at a position.
func (c *chunker) planChunk(from int64) chunkPlan {
	plan := c.planForFailures(from)
	plan.limit = int(min(int64(c.withinJournal(from, plan.limit)), c.until-from))
	plan.limit = min(c.pacing.withinRate(plan.limit), c.leftOfTrial(from))
	switch {
	case c.claim.Run.OnFailure == models.Transactional:
		plan.waitForLocks = true
	case from == c.waitingTarget:
		plan = chunkPlan{limit: 1}
	case from < c.waitingTarget:
		plan.limit = int(min(int64(plan.limit), c.waitingTarget-from))
	}
	plan.waitForLocks = plan.waitForLocks || plan.limit == 1
	return plan
}

// planForFailures sizes a chunk by the failures seen so far: how close together they
// come, and for batched work, which targets are suspected of having failed a batch.
func (c *chunker) planForFailures(from int64) chunkPlan {
	size := c.size
	gap, known := c.spacing.gap(from)
	switch {
	case known && gap <= denseGap && c.spacing.wrote:
		return chunkPlan{limit: min(2*savepointsPerChunk, c.action.Work.MaxChunk), savepoints: true}
	case known && gap <= denseGap:
		return chunkPlan{limit: min(size, 4*denseGap)}
	case known && len(c.failed) == 0:
		// What a chunk has done before its failure is done twice.
		size = int(min(int64(size), gap/2))
	}
	suspectsLeft := int(c.suspects.to - from)
	switch {
	case !c.traits.Batched || from < c.checkDeferredUntil:
		return chunkPlan{limit: size}
	case suspectsLeft <= 0:
		return chunkPlan{limit: size, together: size > 1}
	case from < c.suspects.from:
		return chunkPlan{limit: min(size, int(c.suspects.from-from)), together: true}
	case c.claim.Run.OnFailure == models.Transactional:
		return chunkPlan{limit: size}
	case suspectsLeft <= fewSuspects:
		return chunkPlan{limit: suspectsLeft}
	default:
		return chunkPlan{limit: min(size, suspectsLeft/2), together: true}
	}
}

// resize aims the next chunk at chunkTime, growing in steps so that a few quick records cannot mislead it.
func (c *chunker) resize(done int, took time.Duration) {
	fits := fitting(int64(done), took, chunkTime)
	if c.traits.Batched {
		fits = c.fixedCost.nextSize(int64(done), took)
	}
	c.size = int(max(1, min(fits, int64(done)*4, int64(c.action.Work.MaxChunk))))
}

// fitting returns how many targets would take about aim, if done have taken took.
func fitting(done int64, took, aim time.Duration) int64 {
	return int64(math.Round(float64(done) * float64(aim) / float64(max(took, time.Microsecond))))
}

// shrink makes the chunk that begins at from smaller, after it has given way at the position reached.
// It is next tried as far as it had got, and then the target that held it up goes alone.
func (c *chunker) shrink(from, reached int64, plan chunkPlan) {
	switch {
	case plan.together:
		c.size = max(1, plan.limit/4)
	case reached > from:
		c.size, c.waitingTarget = int(reached-from), reached
	default:
		c.size, c.waitingTarget = max(1, c.size/4), from
	}
}
