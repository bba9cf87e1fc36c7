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
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/models"
)

// executeOpaque calls opaque work once, outside any transaction.
func (e *execution) executeOpaque(ctx context.Context) error {
	// Both the declaration that the run was made under and today's must allow a second start.
	if e.claim.Run.StartedAt != nil && !e.action.Work.Repeatable {
		return mustEnd{runstore.Failed(runstore.InterruptedReason)}
	}
	pools := e.worker.config.Pools
	db := pools.Work.WithContext(ctx)
	var grant *access.Grant
	var env *catalog.Env
	err := e.retryTransient(ctx, func() (err error) {
		if grant, err = e.authorize(ctx, db); err != nil {
			return err
		}
		env, err = e.newEnv(ctx, grant, db)
		return err
	})
	if err != nil {
		return err
	}
	e.reported.checkpoint = e.claim.Run.Checkpoint

	collected := &collection{execution: e, env: env}
	env.Targets = collected.records(ctx)
	var result *runstore.Result
	err = fault.Catch(func() error {
		returned, err := e.action.Work.Whole(ctx, env, nil)
		if err == nil {
			result, err = invoke.PrepareResult(ctx, e.worker.config.Storage, grant, e.input, returned)
		}
		return cmp.Or(collected.err, err)
	})
	_ = e.flushProgress(pools.Side.WithContext(ctx)) // The bar's last step is not worth failing for.
	if _, refusedMeanwhile := errors.AsType[notPermitted](context.Cause(ctx)); refusedMeanwhile {
		return context.Cause(ctx) // No result for an actor who has lost the right to it.
	}
	switch {
	case err == nil:
		return mustEnd{runstore.Ending{
			State: models.Completed, Result: result, Collected: collected.position, Recounted: collected.recounted, Failures: collected.failures,
		}}
	case ctx.Err() != nil, errors.Is(err, errNoHeartbeat):
		return err
	case e.claim.Run.Repeatable && database.Transient(err) && database.FromPostgres(err):
		return err // The reaper starts it again, within the attempt limit.
	}
	return mustEnd{runstore.Failed(message.New("The work failed.")).WithDetail(e.describe(err))}
}
