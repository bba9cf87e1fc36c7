package jobs

import (
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// openLanesAfter is how long a run of a few targets goes on alone. Most are over by then, and are spared the jobs of their lanes.
const openLanesAfter = chunkTime / 2

// openLanes calls up the run's other lanes. The run does not depend on them, so it only tries until ctx ends.
func (e *execution) openLanes(ctx context.Context) {
	run, work := e.claim.Run, e.action.Work
	if work.Lanes <= 1 {
		return
	}
	wait := time.Duration(0)
	if run.Total-run.Settled() <= int64(work.MaxChunk) {
		wait = openLanesAfter
	}
	for try := 1; database.Sleep(ctx, wait) == nil; try++ {
		err := e.claim.OpenLanes(ctx, work.Lanes)
		if err == nil || ctx.Err() != nil {
			return
		}
		e.log.Warn("could not open the run's other lanes", "error", err)
		wait = database.Backoff(try)
	}
}

// errRangeDone says that a lane has no targets, and must take more before its next chunk.
var errRangeDone = errors.New("the lane has settled its range")

// takeRange gives a lane its next targets. If more is false, its claim is over.
func (c *chunker) takeRange(ctx context.Context) (more bool, err error) {
	err = c.retryTransient(ctx, func() (err error) {
		more, err = c.claim.TakeRange(ctx, c.size)
		return err
	})
	c.rangeDone = false
	// What was learnt of single targets is about another range, which may have been further on.
	c.waitingTarget, c.suspects, c.checkDeferredUntil = -1, positionRange{}, 0
	if more && err == nil {
		err = c.source.seek(ctx, c.claim.LanePosition)
	}
	return more, err
}
