package jobs

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/invoke"
	"github.com/rundesk/rundesk/models"
)

// notPermitted is the error of a run that, as a whole, is no longer permitted.
type notPermitted struct{ reason *fault.Error }

func (n notPermitted) Error() string { return n.reason.Error() }

// authorize rebuilds the run's permissions, as db sees them now. A refusal is a notPermitted.
func (e *execution) authorize(ctx context.Context, db *gorm.DB) (*access.Grant, error) {
	grant, err := invoke.Authorize(ctx, db, e.worker.config.Access, e.claim.Run, e.input)
	if reason, ok := errors.AsType[*fault.Error](err); ok {
		return nil, notPermitted{reason}
	}
	return grant, err
}

// newEnv returns what the work is handed. Its input is built once for the claim.
func (e *execution) newEnv(ctx context.Context, grant *access.Grant, db *gorm.DB) (*catalog.Env, error) {
	runID := e.claim.Run.ID
	if e.workInput == nil {
		input, err := invoke.WorkInput(e.worker.config.Storage, grant, runID, e.input, e.fileFinder(ctx))
		if err != nil {
			return nil, err
		}
		e.workInput = input
	}
	return &catalog.Env{RunID: runID, FromPage: e.claim.Run.Origin == "form", View: grant.View, DB: db, Input: e.workInput, Reporter: reporter{e}}, nil
}

// fileFinder finds the files that the run holds.
func (e *execution) fileFinder(ctx context.Context) invoke.FileFinder {
	return func(id string) (blobs.File, error) { return e.worker.config.Storage.OfRun(ctx, e.claim.Run.ID, id) }
}

// loadedRecords are the records of some targets, with the grant through whose scope they were read.
type loadedRecords struct {
	grant   *access.Grant
	records records.ByKey
}

// loadRecords authorizes the run again, and reads some records through the actor's scope.
func (e *execution) loadRecords(ctx context.Context, db *gorm.DB, keys []string) (loadedRecords, error) {
	grant, err := e.authorize(ctx, db)
	if err != nil {
		return loadedRecords{}, err
	}
	found, err := grant.Records(db).LoadAll(keys)
	return loadedRecords{grant, found}, err
}

// loadFrom returns as many keys from a position on as a chunk can take, with their records. It takes no lock.
func (e *execution) loadFrom(ctx context.Context, db *gorm.DB, targets *runstore.KeyReader, position int64) ([]string, loadedRecords, error) {
	keys, err := targets.From(db, position, compile.MaxChunk)
	if err != nil {
		return nil, loadedRecords{}, err
	}
	loaded, err := e.loadRecords(ctx, db, keys)
	return keys, loaded, err
}

// checkTarget returns a target's record, or else its failure: it is missing, or the action's When refuses it.
func (e *execution) checkTarget(loaded loadedRecords, position int64, key string) (any, *runstore.Failure) {
	record, err := loaded.records.One(key)
	if err != nil {
		return nil, e.newFailure(position, key, models.TargetFailed, err)
	}
	if record == nil {
		return nil, e.missing(position, key)
	}
	if refusal := loaded.grant.Refusal(record); refusal != nil {
		return nil, e.newFailure(position, key, models.TargetUnauthorized, refusal)
	}
	if conflict := crud.CheckSeen(loaded.grant, record, e.input.Values); conflict != nil {
		return nil, e.newFailure(position, key, models.TargetFailed, conflict)
	}
	return record, nil
}

// checkKey is checkTarget for work that loads no records.
func (e *execution) checkKey(permitted *access.Permitted, position int64, key string) *runstore.Failure {
	found, err := permitted.InScope.Has(key)
	if err != nil {
		return e.newFailure(position, key, models.TargetFailed, err)
	}
	if !found {
		return e.missing(position, key)
	}
	if refusal := permitted.Refusal(key); refusal != nil {
		return e.newFailure(position, key, models.TargetUnauthorized, refusal)
	}
	return nil
}

// missing is the failure of a target that is not in scope.
func (e *execution) missing(position int64, key string) *runstore.Failure {
	reason := message.New("The %s was deleted, or has moved out of this run's reach.", message.Label(e.claim.Run.Noun))
	return new(runstore.NewFailure(position, key, models.TargetMissing, reason, ""))
}

// newFailure turns a target's error into its failure, with no secret in the reason or in the log.
func (e *execution) newFailure(position int64, key string, disposition models.Disposition, err error) *runstore.Failure {
	err = constraint.Explain(e.worker.config.Pools.Side.DB, err)
	reason, reference := fault.Explain(e.log.With("key", key), e.input.RedactError(err))
	return new(runstore.NewFailure(position, key, disposition, reason, reference))
}

// haltedReason is the error of a run whose failure policy is Halt.
var haltedReason = message.New("The run stopped at its first problem.")

// endingForFailure is the ending of a run that one target has stopped. Its detail names that target.
func (e *execution) endingForFailure(reason message.Text, failure runstore.Failure) runstore.Ending {
	detail := message.New("%s: %s", catalog.KeyTitleText(e.claim.Run.Noun, failure.Key), fault.WithReference(failure.ReasonText, failure.Reference))
	return runstore.Failed(reason).WithDetail(detail)
}
