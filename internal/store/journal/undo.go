package journal

import (
	"errors"
	"slices"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
)

// Undo takes units back, in one transaction.
type Undo struct {
	Tx       *database.Tx
	Declared *Declared
	// Authorize is asked about what some units are about to do, and again once they are written. Their images are
	// whole. It returns, for each, why it must be left, or nil.
	Authorize func(units []Unit, written bool) ([]error, error)
	// Until, if set, is when to stop, once at least one unit is settled.
	Until time.Time

	recorder  *Recorder
	schema    *schema
	relations map[uint32]*relation
}

// Outcome is how the undo of one unit went.
type Outcome struct {
	// Unit is what the undo has done, to be recorded as any work's is. It has no Changes if the unit was left.
	Unit
	// Left says why the unit was left alone, or is nil.
	Left error
}

// maxSavepoints keeps an undo well below the 64 past which the whole database slows down.
const maxSavepoints = 32

// Restore takes back units, which are given newest first and were all recorded in one chunk. It returns an
// outcome for each of the first so many. It may be called again in the same transaction.
func (u *Undo) Restore(units []Unit) (outcomes []Outcome, err error) {
	if u.recorder == nil {
		if u.recorder, err = Begin(u.Tx.DB, u.Declared); err != nil {
			return nil, err
		}
	}
	// Together they take few statements. When that fails, it is not known for which, so half are tried.
	for size := len(units); len(outcomes) < len(units); {
		batch := units[len(outcomes):min(len(outcomes)+size, len(units))]
		settled, failure, err := u.try(batch)
		switch {
		case err != nil:
			return nil, err
		case failure == nil:
			outcomes, size = append(outcomes, settled...), 2*len(batch)
		case len(batch) == 1:
			outcomes = append(outcomes, Outcome{Unit: Unit{Targets: batch[0].Targets}, Left: failure})
		default:
			size = len(batch) / 2
		}
		late := !u.Until.IsZero() && (time.Now().After(u.Until) || u.Tx.SavepointCount() >= maxSavepoints)
		if late && len(outcomes) > 0 {
			break
		}
	}
	_, _, err = u.recorder.checkComplete()
	u.Declared.tell(err)
	return outcomes, err
}

// errRefused rolls back a try in which Authorize has refused a unit.
var errRefused = errors.New("a unit is not permitted")

// try restores some units behind a savepoint. If it returns a failure, it has written nothing.
func (u *Undo) try(units []Unit) (outcomes []Outcome, failure, err error) {
	refusals := make([]error, len(units))
	for {
		if err := u.Tx.Savepoint(); err != nil {
			return nil, nil, err
		}
		verdict, err := u.Tx.Call(func() (err error) {
			outcomes, err = u.restore(units, refusals)
			return err
		})
		if err != nil || verdict.Failure == nil {
			return outcomes, nil, err
		}
		if err := u.Tx.Context().Err(); err != nil {
			return nil, nil, err
		}
		if database.Transient(verdict.Failure) {
			return nil, nil, verdict.Failure
		}
		failure = constraint.Explain(u.Tx.WorkDB, explainDenial(verdict.Failure))
		if err := u.Tx.RollbackToSavepoint(); err != nil {
			return nil, nil, err
		}
		if !errors.Is(failure, errRefused) {
			return nil, failure, nil
		}
	}
}

// restore plans and writes the units that refusals has nothing against. If Authorize adds to those, it returns errRefused.
func (u *Undo) restore(units []Unit, refusals []error) ([]Outcome, error) {
	// Again for each try, since a rollback gives up the locks that kept the tables as they were.
	p, err := u.lockAndPlan(units, refusals)
	if err != nil {
		return nil, err
	}
	if err := u.authorize(p.outcomes, refusals, false); err != nil {
		return nil, err
	}
	if err := u.write(p.rows); err != nil {
		return nil, err
	}
	if err := u.authorize(p.outcomes, refusals, true); err != nil {
		return nil, err
	}
	for i := range p.outcomes {
		p.outcomes[i].Changes = p.kept(p.outcomes[i].Changes)
	}
	return p.outcomes, nil
}

// authorize asks about the units that are not left, and notes the refusals.
func (u *Undo) authorize(outcomes []Outcome, refusals []error, written bool) error {
	var asked []Unit
	var places []int
	for i, outcome := range outcomes {
		if outcome.Left == nil {
			asked, places = append(asked, outcome.Unit), append(places, i)
		}
	}
	if len(asked) == 0 {
		return nil
	}
	answers, err := u.Authorize(asked, written)
	if err != nil || !slices.ContainsFunc(answers, func(answer error) bool { return answer != nil }) {
		return err
	}
	for i, answer := range answers {
		refusals[places[i]] = answer
	}
	return errRefused
}

// OwnKeys returns the keys of the resource's records that a unit given to Authorize writes.
func (u *Undo) OwnKeys(unit Unit) (keys []string) {
	own := u.schema.own
	for _, change := range unit.Changes {
		if own == nil || change.Table != own.Layout {
			continue
		}
		for _, image := range []Image{change.Before, change.After} {
			if key, ok := own.RecordKey(u.Declared.Own, image); ok {
				keys = append(keys, key)
			}
		}
	}
	return slices.Compact(keys)
}
