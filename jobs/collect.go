package jobs

import (
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// maxUncollected bounds memory: the failures wait here for the ending, since each start begins afresh.
const maxUncollected = 100_000

// collection hands a selection's records to opaque work, and keeps count.
type collection struct {
	*execution
	begun    bool
	position int64
	failures []models.Failure
	// err stands even if the work ignores it: a result with records silently left out is worse than none.
	err error
}

func (c *collection) records(ctx context.Context) func(func(any, error) bool) {
	return func(yield func(any, error) bool) {
		if c.begun {
			c.err = errors.New("the records of Collect work can be ranged over only once")
		} else {
			c.begun = true
			c.err = c.read(ctx, yield)
		}
		if c.err != nil {
			yield(nil, c.err)
		}
	}
}

func (c *collection) read(ctx context.Context, yield func(any, error) bool) error {
	run, db := c.claim.Run, c.worker.config.Pools.Work.WithContext(ctx)
	targets, report := runstore.Targets{SelectionID: *run.SelectionID}, reporter{c.execution}
	for c.position < run.Total {
		report.Progress(c.position, run.Total)
		if err := report.Heartbeat(ctx); err != nil {
			return err
		}
		var keys []string
		var b batch
		err := c.retrying(ctx, func() (err error) {
			if keys, err = targets.From(db, c.position, compile.MaxChunk); err == nil {
				b, err = c.load(ctx, db, keys)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, key := range keys {
			record, failure := c.admit(b, c.position, key)
			if c.position++; failure != nil {
				c.failures = append(c.failures, *failure)
			} else if !yield(record, nil) {
				return nil
			}
		}
		if len(c.failures) > maxUncollected {
			return fault.New(fault.Conflict, "More than 100,000 of the %s are gone or refused. Select them again.", run.Nouns)
		}
	}
	return nil
}
