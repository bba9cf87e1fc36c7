package jobs

import (
	"context"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/compile"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// enoughPrecheckFailures is how many failures a precheck gathers before it stops looking.
const enoughPrecheckFailures = 1000

// precheck fails a run that must not go past a bad target, before it does any work, if
// one is missing or refused already. It can take longer than the run's turn,
// so it stops when asked to, and the next claim goes on from there.
func (e *execution) precheck(ctx context.Context, targets *runstore.KeyReader) error {
	run := e.claim.Run
	if run.OnFailure == models.Continue || run.Position > 0 {
		return nil
	}
	var failures []runstore.Failure
	position := e.claim.PrecheckedTargets()
	for position < run.Total && len(failures) < enoughPrecheckFailures {
		if e.stopRequested() {
			if len(failures) > 0 {
				break
			}
			return errStoppedCleanly
		}
		var found []runstore.Failure
		var next int64
		err := e.retryTransient(ctx, func() (err error) {
			found, next, err = e.precheckFrom(ctx, targets, position, len(failures) == 0)
			return err
		})
		if err != nil {
			return err
		}
		failures = append(failures, found...)
		position = next
	}
	if len(failures) == 0 {
		return nil
	}
	reason := message.New("The run did not start, because not all of its %s are still there and permitted.", message.Label(run.Nouns))
	ending := e.endingForFailure(reason, failures[0])
	ending.Failures = failures
	return mustEnd{ending}
}

// precheckFrom checks a chunk's worth of targets, and returns their failures and the position after
// them. It stores that position only if every target so far has passed, and otherwise 0.
func (e *execution) precheckFrom(ctx context.Context, targets *runstore.KeyReader, from int64, passedSoFar bool) (failures []runstore.Failure, next int64, err error) {
	db := e.worker.config.Pools.Work.WithContext(ctx)
	keys, check, err := e.checkerFrom(ctx, db, targets, from)
	if err != nil {
		return nil, 0, err
	}
	for i, key := range keys {
		if failure := check(from+int64(i), key); failure != nil && len(failures) < enoughPrecheckFailures {
			failures = append(failures, *failure)
		}
	}
	next = from + int64(len(keys))
	passed := next
	if !passedSoFar || len(failures) > 0 {
		passed = 0
	}
	signals, err := e.claim.SavePrecheck(db, passed)
	e.applySignals(signals)
	return failures, next, err
}

// targetCheck returns the failure of a target that must not be worked on, or else nil.
type targetCheck func(position int64, key string) *runstore.Failure

// checkerFrom returns a chunk's worth of keys from a position on, and their check. It takes no lock.
func (e *execution) checkerFrom(ctx context.Context, db *gorm.DB, targets *runstore.KeyReader, from int64) ([]string, targetCheck, error) {
	if !e.traits.LoadsNoRecords {
		keys, loaded, err := e.loadFrom(ctx, db, targets, from)
		return keys, func(position int64, key string) *runstore.Failure {
			_, failure := e.checkTarget(loaded, position, key)
			return failure
		}, err
	}
	keys, err := targets.Span(db, from, int(min(compile.MaxChunkInSQL, e.claim.Run.Total-from)))
	if err != nil {
		return nil, nil, err
	}
	grant, err := e.authorize(ctx, db)
	if err != nil {
		return nil, nil, err
	}
	permitted, err := grant.Resolve(db, keys)
	return keys, func(position int64, key string) *runstore.Failure { return e.checkKey(permitted, position, key) }, err
}
