package invoke

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/runfiles"
	"github.com/rundesk/rundesk/internal/work/runinput"
	"github.com/rundesk/rundesk/models"
)

// Inline is the executor of an Execute action, whose work is one call in one
// transaction: in the request, after an approval, or on a worker.
type Inline struct {
	Access  *access.Authorizer
	Storage *runfiles.Storage
	Log     *slog.Logger

	Run      *models.Run
	Input    runinput.Input
	FindFile FileFinder
	Reporter catalog.Reporter
	// LockDeadline, if set, is when to give up waiting for the targets' locks.
	LockDeadline time.Time
}

// Performed is what inline work has returned, and what it wrote if it is journaled.
type Performed struct {
	Result *runstore.Result
	Units  []journal.Unit
}

// Perform does the work in tx, and leaves the commit to its caller. The order is
// that of a worker's chunk: lock, authorize, read, work.
func (c Inline) Perform(ctx context.Context, tx *database.Tx) (*Performed, error) {
	keys, err := c.targetKeys(tx)
	if err != nil {
		return nil, err
	}
	if err := c.lockTargets(ctx, tx, keys); err != nil {
		return nil, err
	}
	grant, err := Authorize(ctx, tx.DB, c.Access, c.Run, c.Input)
	if err != nil {
		return nil, err
	}
	work := grant.Action.Work
	if !kinds.Performs(work.Kind, c.Run.Kind) {
		return nil, fault.New(fault.Conflict, "“%s” has become another kind of action since this was asked for.", grant.Action.LabelText())
	}
	targets, err := c.loadTargets(tx, grant, keys)
	if err != nil {
		return nil, err
	}
	env := &catalog.Env{RunID: c.Run.ID, View: grant.View, DB: tx.WorkDB, Reporter: c.Reporter}
	err = OpenForm(tx, grant, c.Input, targets, env, func(resource *catalog.Resource, key string) error {
		return c.lock(ctx, tx, resource, []string{key})
	})
	if err != nil {
		return nil, err
	}
	if env.Input, err = WorkInput(c.Storage, grant, c.Run.ID, c.Input, c.FindFile); err != nil {
		return nil, err
	}
	performed := &Performed{}
	call := func() (err error) {
		performed.Result, err = c.call(ctx, tx, grant, env, targets)
		return err
	}
	if !kinds.Of(c.Run.Kind).Journaled {
		return performed, call()
	}
	performed.Units, err = RecordInline(tx, work.Journal, env, InlineTargets(keys), call)
	return performed, err
}

// call calls the application's function, and prepares its result for storing.
func (c Inline) call(ctx context.Context, tx *database.Tx, grant *access.Grant, env *catalog.Env, targets []any) (result *runstore.Result, err error) {
	verdict, err := tx.Call(func() error {
		returned, err := grant.Action.Work.Whole(ctx, env, targets)
		if err != nil {
			return err
		}
		result, err = PrepareResult(ctx, c.Storage, grant, c.Input, returned)
		return err
	})
	if err != nil {
		return nil, err
	}
	if verdict.Failure != nil {
		return nil, fault.Detach(constraint.Explain(tx.WorkDB, verdict.Failure))
	}
	return result, nil
}

// errCancelled says that someone asked to cancel the run before its work could commit.
var errCancelled = errors.New("the run was cancelled")

// PerformClaimed is Perform for a run that is already stored. It commits the
// effects together with the run's ending, if the claim still holds.
func (c Inline) PerformClaimed(ctx context.Context, tx *database.Tx, claim *runstore.Claim) error {
	if _, err := claim.BeginChunk(tx.DB); err != nil {
		return err
	}
	performed, err := c.Perform(ctx, tx)
	if err != nil {
		return err
	}
	result, step := performed.Result, runstore.Step{To: c.Run.Total, Succeeded: c.Run.Total, Progressed: true}
	if step.Changed, err = claim.RecordUnits(tx.DB, max(1, step.To), performed.Units); err != nil {
		return err
	}
	signals, err := claim.Checkpoint(tx.DB, step)
	if err != nil {
		return err
	}
	if signals.Cancel {
		return errCancelled
	}
	if err := claim.EndIn(tx.DB, runstore.Ending{State: models.Completed, Result: result}); err != nil {
		return err
	}
	if err := blobs.Hold(tx.DB, c.Run.ID, result.FileIDs()); err != nil {
		return err
	}
	return tx.Commit()
}

// EndingFor returns how the run ends after PerformClaimed has returned err.
func (c Inline) EndingFor(err error) runstore.Ending {
	if errors.Is(err, errCancelled) {
		return runstore.Ending{State: models.Cancelled}
	}
	detail := fault.Describe(c.Log, c.Input.RedactError(err))
	return runstore.Failed(message.New("The action did not succeed, so nothing was applied.")).WithDetail(detail)
}

// BlocksOthers reports whether a transaction that waits for a lock has kept another waiting
// for too long. Inline work and previews then give way, wherever they run.
func BlocksOthers(strain database.LockSample) bool {
	return strain.Waiting && strain.Waited >= database.LongWait && strain.LongestBlocked() >= database.LongBlock
}

// targetKeys returns all the keys of the run's selection, if it has one.
func (c Inline) targetKeys(tx *database.Tx) ([]string, error) {
	if c.Run.SelectionID == nil {
		return nil, nil
	}
	var keys []string
	targets := runstore.KeyReader{SelectionID: *c.Run.SelectionID}
	for int64(len(keys)) < c.Run.Total {
		more, err := targets.From(tx.DB, int64(len(keys)), compile.MaxChunk)
		if err != nil {
			return nil, err
		}
		keys = append(keys, more...)
	}
	return keys, nil
}

// lockTargets waits for the targets' row locks, until LockDeadline.
func (c Inline) lockTargets(ctx context.Context, tx *database.Tx, keys []string) error {
	resource := c.Access.Catalog.Portal(c.Run.Portal).Resource(c.Run.Resource)
	// If the resource is no longer declared there is nothing to lock, and Authorize refuses.
	if resource == nil || len(keys) == 0 {
		return nil
	}
	return c.lock(ctx, tx, resource, keys)
}

// lock waits for the row locks of some records of a resource, until LockDeadline.
func (c Inline) lock(ctx context.Context, tx *database.Tx, resource *catalog.Resource, keys []string) error {
	if !c.LockDeadline.IsZero() {
		locked := fault.New(fault.Conflict,
			"Some of these %s are locked by other work on the database, so nothing was changed. Try again in a moment.", message.Label(resource.Nouns))
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, c.LockDeadline, locked)
		defer cancel()
	}
	if err := resource.Table.Lock(tx.DB.WithContext(ctx), keys); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

// OpenForm locks the related records of a built-in form and gives them to env. It refuses an edit whose records are no longer as it found them.
func OpenForm(tx *database.Tx, grant *access.Grant, input runinput.Input, targets []any, env *catalog.Env, lock crud.Locker) error {
	var record any
	if grant.Action.Work.Updates || len(grant.Action.ConflictsOn) > 0 {
		record = targets[0]
	}
	form, err := crud.OpenLocked(tx.DB, grant, record, lock)
	if err != nil {
		return err
	}
	env.Action, env.Related = form.Action, form.Related
	env.Untouched = crud.Untouched(form.Grant, input.Values, input.Secrets)
	return form.CheckStored(input.Values, input.Secrets)
}

// loadTargets returns every target's record, or refuses them all if one is missing
// or not permitted: inline work is all or nothing.
func (c Inline) loadTargets(tx *database.Tx, grant *access.Grant, keys []string) ([]any, error) {
	byKey, err := grant.Records(tx.DB).LoadAll(keys)
	if err != nil {
		return nil, err
	}
	targets := make([]any, len(keys))
	for i, key := range keys {
		record, err := byKey.One(key)
		if err != nil {
			return nil, CannotRunOn(grant, record, fault.Conflict, fault.Describe(c.Log, err))
		}
		if record == nil {
			return nil, fault.New(fault.Conflict, "%s is no longer available, so nothing was changed. Select the %s again.",
				catalog.KeyTitleText(grant.Resource.Noun, key), message.Label(grant.Resource.Nouns))
		}
		if refusal := grant.Refusal(record); refusal != nil {
			return nil, CannotRunOn(grant, record, fault.Conflict, fault.Describe(c.Log, refusal))
		}
		targets[i] = record
	}
	return targets, nil
}
