package jobs

import (
	"context"
	"errors"
	"iter"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/declared/matching"
	"github.com/rundesk/rundesk/internal/parallel"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// maxCollectFailures bounds memory: the failures wait here for the ending, since each start begins afresh.
const maxCollectFailures = 100_000

// collection hands a selection's records to opaque work, and keeps count.
type collection struct {
	*execution
	// env is the work's. Its View is kept current, so that the work asks the actor's rights as they are.
	env   *catalog.Env
	begun bool
	// position is how many targets have been read, and failures are those of them that were left out.
	position int64
	failures []runstore.Failure
	// recounted is set if all the targets were read, and there may have been more or fewer than the form counted.
	recounted bool
	// err fails the run even if the work ignores it: a result with records silently left out is worse than none.
	err error
}

// records returns the sequence that the work ranges over, once.
func (c *collection) records(ctx context.Context) func(func(any, error) bool) {
	return func(yield func(any, error) bool) {
		if c.begun {
			c.err = errors.New("the records of Collect work can be ranged over only once")
		} else {
			c.begun = true
			c.err = c.readerOf(c.env.View)(ctx, yield)
		}
		if c.err != nil {
			yield(nil, c.err)
		}
	}
}

// readerOf returns the method that suits a view's records.
func (c *collection) readerOf(view *catalog.View) func(context.Context, func(any, error) bool) error {
	if view.Resource.Table.HasKey() {
		return c.read
	}
	return c.readMatching
}

// readMatching yields the records with no key that match the selection now. Nothing else could go on from where a read
// of those left off, so one cursor reads them all.
func (c *collection) readMatching(ctx context.Context, yield func(any, error) bool) error {
	run, report := c.claim.Run, reporter{c.execution}
	return c.worker.config.Pools.Work.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		var match matching.Match
		if err := runstore.ReadMatch(tx, *run.SelectionID, &match); err != nil {
			return err
		}
		set, err := matching.Records(c.env.View, tx, match)
		if err != nil {
			return err
		}
		for batch, err := range set.Batches(compile.MaxChunk) {
			if err != nil {
				return err
			}
			report.Progress(min(c.position, run.Total), run.Total)
			if err := report.Heartbeat(ctx); err != nil {
				return err
			}
			grant, err := c.authorize(ctx, tx)
			if err != nil {
				return err
			}
			c.env.View = grant.View
			for _, record := range batch {
				c.position++
				if !yield(record, nil) {
					return nil
				}
			}
		}
		c.recounted = true
		return nil
	})
}

// read yields each record that is still there and permitted.
func (c *collection) read(ctx context.Context, yield func(any, error) bool) error {
	run := c.claim.Run
	for batch, err := range c.batches(ctx) {
		if err != nil {
			return err
		}
		c.env.View = batch.grant.View
		for _, key := range batch.keys {
			record, failure := c.checkTarget(batch.loadedRecords, c.position, key)
			c.position++
			if failure != nil {
				c.failures = append(c.failures, *failure)
				continue
			}
			if !yield(record, nil) {
				return nil
			}
		}
		if len(c.failures) > maxCollectFailures {
			return fault.New(fault.Conflict, "More than %s of the %s are gone or refused. Select them again.",
				message.Number(maxCollectFailures), message.Label(run.Nouns))
		}
	}
	return nil
}

// loadedBatch is some of a selection's keys, with their records.
type loadedBatch struct {
	keys []string
	loadedRecords
}

// batches yields the selection's records. An export has the next ones read while it writes, so that neither it nor the
// database waits for the other. An application's work may be slow, and so is given each batch fresh.
func (c *collection) batches(ctx context.Context) iter.Seq2[loadedBatch, error] {
	db, ahead, largest := c.worker.config.Pools.Work.WithContext(ctx), 0, compile.MaxChunk
	if c.action.Work.Exports {
		ahead, largest = 2, 4*compile.MaxChunk
	}
	return parallel.Map(c.spans(ctx, largest), ahead, func(next span) (batch loadedBatch, err error) {
		targets := runstore.KeyReader{SelectionID: *c.claim.Run.SelectionID}
		err = c.retryTransient(ctx, func() (err error) {
			if batch.keys, err = targets.Span(db, next.from, next.size); err != nil {
				return err
			}
			batch.loadedRecords, err = c.loadRecords(ctx, db, batch.keys)
			return err
		})
		return batch, err
	})
}

// span is some consecutive targets.
type span struct {
	from int64
	size int
}

// spans cuts the selection into batches, with heartbeats between them. Batches grow, up to largest, while they are taken
// so quickly that their fixed cost counts. Wide records keep them small, which bounds memory.
func (c *collection) spans(ctx context.Context, largest int) iter.Seq2[span, error] {
	// A grown batch is authorized as it is loaded, so not each one needs to wait for a heartbeat's commit.
	const quick, heartbeatEvery = 25 * time.Millisecond, 100 * time.Millisecond
	run, report := c.claim.Run, reporter{c.execution}
	return func(yield func(span, error) bool) {
		var lastHeartbeat time.Time
		for from, size := int64(0), compile.MaxChunk; from < run.Total; {
			report.Progress(c.position, run.Total)
			var err error
			if size == compile.MaxChunk || time.Since(lastHeartbeat) > heartbeatEvery {
				err, lastHeartbeat = report.Heartbeat(ctx), time.Now()
			}
			next, began := span{from, int(min(int64(size), run.Total-from))}, time.Now()
			if !yield(next, err) || err != nil {
				return
			}
			from += int64(next.size)
			// The first few are taken at once, before anything is known of them.
			if c.position > 0 && time.Since(began) < quick {
				size = min(size+compile.MaxChunk, largest)
			} else {
				size = max(size/compile.MaxChunk/2, 1) * compile.MaxChunk
			}
		}
	}
}
