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
	"github.com/rundesk/rundesk/models"
)

// refused says that the run as a whole is no longer permitted.
type refused struct{ reason *fault.Error }

func (r refused) Error() string { return r.reason.Error() }

// authorize rebuilds the run's permissions from its row, as db sees the world now.
func (e *execution) authorize(ctx context.Context, db *gorm.DB) (*access.Grant, error) {
	grant, err := e.worker.config.Access.Authorize(ctx, db, access.SubjectOf(e.claim.Run))
	if err == nil {
		err = e.input.CheckPicks(db, grant)
	}
	if err == nil {
		err = runstore.CheckRule(db, e.claim.Run)
	}
	if reason, ok := errors.AsType[*fault.Error](err); ok {
		return nil, refused{reason}
	}
	return grant, err
}

// env is what the work is handed. The input is built once for the claim.
func (e *execution) env(ctx context.Context, grant *access.Grant, db *gorm.DB) (*catalog.Env, error) {
	runID, storage := e.claim.Run.ID, e.worker.config.Storage
	if e.prepared == nil {
		prepared, err := storage.ForWork(grant, runID, e.input, func(id string) (blobs.File, error) {
			return storage.OfRun(ctx, runID, id)
		})
		if err != nil {
			return nil, err
		}
		e.prepared = prepared
	}
	return &catalog.Env{RunID: runID, View: grant.View, DB: db, Input: e.prepared, Reporter: reporter{e}}, nil
}

// batch is some targets, read through the actor's scope.
type batch struct {
	grant   *access.Grant
	records records.Targets
}

func (e *execution) load(ctx context.Context, db *gorm.DB, keys []string) (batch, error) {
	grant, err := e.authorize(ctx, db)
	if err != nil {
		return batch{}, err
	}
	found, err := grant.Records(db).Targets(keys)
	return batch{grant, found}, err
}

// admit returns a target's record, or why it must not be worked on.
func (e *execution) admit(b batch, position int64, key string) (any, *models.Failure) {
	record, err := b.records.One(key)
	if err != nil {
		return nil, e.failure(position, key, models.TargetFailed, err)
	}
	if record == nil {
		return nil, &models.Failure{
			Position: position, Key: key, Disposition: models.TargetMissing,
			Reason: "The " + e.claim.Run.Noun + " was deleted, or has moved out of this run's reach.",
		}
	}
	if refusal := b.grant.Refusal(record); refusal != nil {
		return nil, e.failure(position, key, models.TargetUnauthorized, refusal)
	}
	return record, nil
}

func (e *execution) failure(position int64, key string, disposition models.Disposition, err error) *models.Failure {
	err = constraint.Explain(e.worker.config.Pools.Side.DB, err)
	reason, reference := fault.Explain(e.log.With("key", key), e.input.HideIn(err))
	return &models.Failure{Position: position, Key: key, Disposition: disposition, Reason: reason.String(), Reference: reference}
}

// stoppedBy is the ending of a run that one target has stopped.
func (e *execution) stoppedBy(reason string, failure models.Failure) runstore.Ending {
	return runstore.Failed(reason,
		catalog.KeyTitle(e.claim.Run.Noun, failure.Key)+": "+fault.WithReference(message.Literal(failure.Reason), failure.Reference).String())
}

// precheck fails a run that must not go past a bad target before it does any
// work, if one is missing or refused already. It can take longer than a turn,
// so it stops when asked to, and the next claim goes on from there.
func (e *execution) precheck(ctx context.Context, targets *runstore.Targets) error {
	run := e.claim.Run
	if run.OnFailure == models.Continue || run.Position > 0 {
		return nil
	}
	const enoughToShow = 1000
	db := e.worker.config.Pools.Work.WithContext(ctx)
	var failures []models.Failure
	for position := e.claim.CheckedBefore(); position < run.Total && len(failures) < enoughToShow; {
		if e.windingDown() {
			if len(failures) > 0 {
				break
			}
			return errWoundDown
		}
		var found []models.Failure
		var next int64
		err := e.retrying(ctx, func() error {
			keys, err := targets.From(db, position, compile.MaxChunk)
			if err != nil {
				return err
			}
			b, err := e.load(ctx, db, keys)
			if err != nil {
				return err
			}
			found, next = nil, position+int64(len(keys))
			for i, key := range keys {
				if _, failure := e.admit(b, position+int64(i), key); failure != nil {
					found = append(found, *failure)
				}
			}
			good := next
			if len(failures)+len(found) > 0 {
				good = 0
			}
			signals, err := e.claim.Checked(db, good)
			e.obey(signals)
			return err
		})
		if err != nil {
			return err
		}
		failures, position = append(failures, found...), next
	}
	if len(failures) == 0 {
		return nil
	}
	ending := e.stoppedBy("The run did not start, because not all of its "+run.Nouns+" are still there and permitted.", failures[0])
	ending.Failures = failures
	return ended{ending}
}
