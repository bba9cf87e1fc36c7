package jobs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/models"
)

// failedByName returns the reasons that the latest flush has given to some of its targets, by key.
func (c *chunk) failedByName() map[string]error {
	if c.batch == nil {
		return nil
	}
	return c.batch().Failed
}

// settleNamed puts the targets that a call has failed by name among the step's failures.
// If what the call wrote cannot be kept, it returns errRedo, and the next call is without them.
func (c *chunker) settleNamed(tx *database.Tx, step *runstore.Step, batch *catalog.Batch, gathered []journal.Target, call database.CallResult) error {
	policy := c.claim.Run.OnFailure
	var failures []runstore.Failure
	for _, target := range gathered {
		if reason := batch.Failed[target.Key]; reason != nil && (policy == models.Continue || len(failures) == 0) {
			failures = append(failures, *c.newFailure(target.Position, target.Key, models.TargetFailed, reason))
		}
	}
	if policy == models.Transactional {
		// Nothing will be committed, and a redo would begin the whole run again.
		step.Failures = failures
		return nil
	}
	keep := false
	// A run that halts must not keep the work on the targets after its failure.
	if policy == models.Continue && call.Failure == nil {
		var err error
		if keep, err = wroteOnlyForTheRest(tx, batch, call.UsedDB); err != nil {
			return err
		}
	}
	if !keep {
		for _, failure := range failures {
			c.failed[failure.Position] = failure
		}
		return errRedo
	}
	step.Succeeded -= int64(len(failures))
	step.Failures = append(step.Failures, failures...)
	slices.SortFunc(step.Failures, func(a, b runstore.Failure) int { return cmp.Compare(a.Position, b.Position) })
	return nil
}

// wroteOnlyForTheRest reports whether a call shows no sign of having written for a target that it failed.
func wroteOnlyForTheRest(tx *database.Tx, batch *catalog.Batch, usedDB bool) (bool, error) {
	switch {
	case batch.FailedLate:
		return false, nil
	case !usedDB:
		return true, nil
	case len(batch.Failed) == len(batch.Keys):
		// There is no rest, and the journal would have no target for what was written.
		return false, nil
	}
	return batch.Table.Untouched(tx.DB, slices.Collect(maps.Keys(batch.Failed)))
}
