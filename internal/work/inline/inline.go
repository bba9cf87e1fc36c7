// Package inline does the work of an Execute action in one transaction:
// in the request, after an approval, or on a worker.
package inline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/payload"
	"github.com/rundesk/rundesk/models"
)

// Call is a run of an Execute action.
type Call struct {
	Access  *access.Authorizer
	Storage *payload.Storage
	Log     *slog.Logger

	Run      *models.Run
	Input    payload.Input
	FindFile func(id string) (blobs.File, error)
	Reporter catalog.Reporter
	// LockBy, if set, is when to give up waiting for the targets' locks.
	LockBy time.Time
}

// Perform does the work in tx, in the same order as a worker's chunk: lock, authorize, read, work.
func (c Call) Perform(ctx context.Context, tx *database.Tx) (*models.Result, error) {
	keys, err := c.keys(tx)
	if err != nil {
		return nil, err
	}
	// Without the resource there is nothing to lock, and Authorize refuses.
	if resource := c.Access.Catalog.Portal(c.Run.Portal).Resource(c.Run.Resource); resource != nil && len(keys) > 0 {
		if err := c.lock(ctx, tx, resource, keys); err != nil {
			return nil, err
		}
	}
	grant, err := c.Access.Authorize(ctx, tx.DB, access.SubjectOf(c.Run))
	if err != nil {
		return nil, err
	}
	if !grant.Action.Work.Traits().RunsInRequest {
		return nil, fault.New(fault.Conflict, "“%s” has become another kind of action since this was asked for.", grant.Action.Label)
	}
	if err := c.Input.CheckPicks(tx.DB, grant); err != nil {
		return nil, err
	}
	if err := runstore.CheckRule(tx.DB, c.Run); err != nil {
		return nil, err
	}
	targets, err := c.permitted(tx, grant, keys)
	if err != nil {
		return nil, err
	}
	if grant.Action.Work.Current != nil {
		if _, err := crud.CheckVersion(grant, targets[0], c.Input.Values); err != nil {
			return nil, err
		}
	}
	input, err := c.Storage.ForWork(grant, c.Run.ID, c.Input, c.FindFile)
	if err != nil {
		return nil, err
	}
	env := &catalog.Env{RunID: c.Run.ID, View: grant.View, DB: tx.WorkDB, Input: input, Reporter: c.Reporter}
	env.Form, env.Untouched = grant.Action.Form, crud.Untouched(grant, c.Input.Values, c.Input.Secrets)
	var kept *models.Result
	verdict, err := tx.Call(func() error {
		result, err := grant.Action.Work.Whole(ctx, env, targets)
		if err == nil {
			kept, err = c.Storage.KeepResult(ctx, grant, c.Input, result)
		}
		return err
	})
	if err == nil && verdict.Failure != nil {
		err = fault.Detach(constraint.Explain(tx.WorkDB, verdict.Failure))
	}
	return kept, err
}

// ErrCancelled says that a cancel came before the commit.
var ErrCancelled = errors.New("the run was cancelled")

// Complete is Perform for a run that is already stored: its effects commit with its ending, behind the fence.
func (c Call) Complete(ctx context.Context, tx *database.Tx, claim *runstore.Claim) error {
	if _, err := claim.Enter(tx.DB); err != nil {
		return err
	}
	result, err := c.Perform(ctx, tx)
	if err != nil {
		return err
	}
	signals, err := claim.Checkpoint(tx.DB, runstore.Step{To: c.Run.Total, Succeeded: c.Run.Total, Progressed: true})
	if err != nil {
		return err
	}
	if signals.Cancel {
		return ErrCancelled
	}
	if err := claim.EndIn(tx.DB, runstore.Ending{State: models.Completed, Result: result}); err != nil {
		return err
	}
	if err := blobs.Hold(tx.DB, c.Run.ID, payload.FileIDs(result)); err != nil {
		return err
	}
	return tx.Commit()
}

// Ending is how a run ends after Complete has returned err.
func (c Call) Ending(err error) runstore.Ending {
	if errors.Is(err, ErrCancelled) {
		return runstore.Ending{State: models.Cancelled}
	}
	return runstore.Failed("The action did not succeed, so nothing was applied.", fault.Describe(c.Log, c.Input.HideIn(err)).String())
}

func (c Call) lock(ctx context.Context, tx *database.Tx, resource *catalog.Resource, keys []string) error {
	if !c.LockBy.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, c.LockBy, fault.New(fault.Conflict,
			"Some of these %s are locked by other work on the database, so nothing was changed. Try again in a moment.", resource.Nouns))
		defer cancel()
	}
	if err := resource.Table.Lock(tx.DB.WithContext(ctx), keys); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (c Call) keys(tx *database.Tx) ([]string, error) {
	if c.Run.SelectionID == nil {
		return nil, nil
	}
	var keys []string
	targets := runstore.Targets{SelectionID: *c.Run.SelectionID}
	for int64(len(keys)) < c.Run.Total {
		more, err := targets.From(tx.DB, int64(len(keys)), compile.MaxChunk)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

// permitted returns every target, or refuses them all: inline work is all or nothing.
func (c Call) permitted(tx *database.Tx, grant *access.Grant, keys []string) ([]any, error) {
	byKey, err := grant.Records(tx.DB).Targets(keys)
	if err != nil {
		return nil, err
	}
	targets := make([]any, len(keys))
	for i, key := range keys {
		record, err := byKey.One(key)
		if err != nil {
			return nil, grant.Refused(fault.Conflict, record, err.Error())
		}
		if record == nil {
			return nil, fault.New(fault.Conflict, "%s is no longer available, so nothing was changed. Select the %s again.",
				catalog.KeyTitle(grant.Resource.Noun, key), grant.Resource.Nouns)
		}
		if refusal := grant.Refusal(record); refusal != nil {
			return nil, grant.Refused(fault.Conflict, record, fault.Describe(c.Log, refusal).String())
		}
		targets[i] = record
	}
	return targets, nil
}
