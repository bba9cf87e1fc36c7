package jobs

import (
	"cmp"
	"context"
	"errors"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/models"
)

// workOpaque calls opaque work, once.
func (e *execution) workOpaque(ctx context.Context) error {
	// Both the declaration that the run was made under and today's must allow a second start.
	if e.claim.Run.StartedAt != nil && !e.action.Work.Repeatable {
		return ended{runstore.Failed(runstore.InterruptedReason, "")}
	}
	pools := e.worker.config.Pools
	db := pools.Work.WithContext(ctx)
	var grant *access.Grant
	var env *catalog.Env
	err := e.retrying(ctx, func() (err error) {
		if grant, err = e.authorize(ctx, db); err == nil {
			env, err = e.env(ctx, grant, db)
		}
		return err
	})
	if err != nil {
		return err
	}
	e.progress.checkpoint = e.claim.Run.Checkpoint

	collected := &collection{execution: e}
	env.Targets = collected.records(ctx)
	var kept *models.Result
	err = fault.Catch(func() error {
		result, err := e.action.Work.Whole(ctx, env, nil)
		if err == nil {
			kept, err = e.worker.config.Storage.KeepResult(ctx, grant, e.input, result)
		}
		return cmp.Or(collected.err, err)
	})
	_ = e.flushProgress(pools.Side.WithContext(ctx)) // The bar's last step is not worth failing for.
	if _, refusedMeanwhile := errors.AsType[refused](context.Cause(ctx)); refusedMeanwhile {
		return context.Cause(ctx) // No result for an actor who has lost the right to it.
	}
	switch {
	case err == nil:
		return ended{runstore.Ending{State: models.Completed, Result: kept, Collected: collected.position, Failures: collected.failures}}
	case ctx.Err() != nil, errors.Is(err, errNoHeartbeat):
		return err
	case e.claim.Run.Repeatable && database.Transient(err) && database.FromPostgres(err):
		return err // The reaper starts it again, within the attempt limit.
	}
	return ended{runstore.Failed("The work failed.", fault.WithReference(e.explain(err)).String())}
}
