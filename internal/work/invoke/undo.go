package invoke

import (
	"errors"

	"github.com/rundesk/rundesk/internal/declared/access"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// NewUndo returns what takes journaled units back in tx, as far as the grant of an undo permits.
func NewUndo(tx *database.Tx, grant *access.Grant) *journal.Undo {
	undo := &journal.Undo{Tx: tx, Declared: grant.Action.Work.Journal}
	rules := &undoRules{undo: undo, grant: grant}
	undo.Authorize = rules.askOfRows
	if grant.Action.Work.Traits().TargetsAreRecords {
		undo.Authorize = rules.askOfTargets
	}
	return undo
}

// notPermitted is why the rules leave a unit alone.
type notPermitted struct {
	disposition models.Disposition
	reason      error
}

func (n notPermitted) Error() string { return n.reason.Error() }
func (n notPermitted) Unwrap() error { return n.reason }

// DispositionOf returns how the targets of a unit that an undo has left are counted.
func DispositionOf(left error) models.Disposition {
	if refusal, ok := errors.AsType[notPermitted](left); ok {
		return refusal.disposition
	}
	return models.TargetFailed
}

// undoRules asks the actor's scope, and the action's When, about the units of an undo.
type undoRules struct {
	undo  *journal.Undo
	grant *access.Grant
	// wasInScope holds the records that were in scope before the units were written.
	wasInScope map[string]any
}

// askOfTargets asks about each target as it is once restored, since the run may be what put it out of reach.
func (u *undoRules) askOfTargets(units []journal.Unit, written bool) ([]error, error) {
	if !written {
		return nil, nil
	}
	restored, err := u.grant.Records(u.undo.Tx.DB).LoadAll(journal.Keys(units))
	if err != nil {
		return nil, err
	}
	refusalOf, err := u.grant.Refusals(u.undo.Tx.DB, journal.Keys(units))
	if err != nil {
		return nil, err
	}
	ask := func(key string) error {
		record, err := restored.One(key)
		if err != nil {
			return err
		}
		if record == nil {
			return u.outOfReach()
		}
		if refusal := refusalOf(record); refusal != nil {
			return notPermitted{models.TargetUnauthorized, refusal}
		}
		return nil
	}
	refusals := make([]error, len(units))
	for i, unit := range units {
		for _, target := range unit.Targets {
			if refusals[i] == nil {
				refusals[i] = ask(target.Key)
			}
		}
	}
	return refusals, nil
}

// askOfRows is for work with no records as targets, such as an import. Each record of the resource
// that a unit writes must be in scope, either before or after.
func (u *undoRules) askOfRows(units []journal.Unit, written bool) ([]error, error) {
	keys := make([][]string, len(units))
	var all []string
	for i, unit := range units {
		keys[i] = u.undo.OwnKeys(unit)
		all = append(all, keys[i]...)
	}
	if len(all) == 0 {
		return nil, nil
	}
	inScope, err := u.grant.Records(u.undo.Tx.DB).Load(all)
	if err != nil || !written {
		u.wasInScope = inScope
		return nil, err
	}
	refusals := make([]error, len(units))
	for i := range units {
		for _, key := range keys[i] {
			if inScope[key] == nil && u.wasInScope[key] == nil {
				refusals[i] = u.outOfReach()
			}
		}
	}
	return refusals, nil
}

func (u *undoRules) outOfReach() error {
	return notPermitted{models.TargetMissing, fault.New(fault.Conflict, "The %s was deleted, or has moved out of this run's reach.", message.Label(u.grant.Resource.Noun))}
}
