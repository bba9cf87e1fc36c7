package preview

import (
	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/work/invoke"
)

// restoreIn takes back the first units of a journaled undo, as its run would. It calls none of the application's work.
func (p *previewer) restoreIn(tx *database.Tx) error {
	undone, err := runstore.Find(tx.DB, p.UndoOf)
	if err != nil {
		return err
	}
	if kinds.Of(undone.Kind).TargetsAreRows {
		p.Noun, p.Nouns = undone.Noun, undone.Nouns
	}
	stored, undo := runstore.NewUnitReader(p.UndoOf, p.SelectionID, p.Preview.Total), invoke.NewUndo(tx, p.Grant)
	p.journaled.left = map[string]Line{}
	// A unit is taken whole, so the last may go past Size.
	for p.Tried = 0; p.Tried < min(p.Preview.Total, Size) && !p.journaled.isFull(); {
		outcomes, err := p.restoreNext(tx, stored, undo)
		if err != nil {
			return err
		}
		for _, outcome := range outcomes {
			p.Tried += int64(len(outcome.Targets))
			p.journaled.add(outcome.Unit)
			if outcome.Left == nil {
				continue
			}
			var left Line
			p.failLine(&left, invoke.DispositionOf(outcome.Left), outcome.Left)
			for _, target := range outcome.Targets {
				p.journaled.left[target.Key] = left
			}
		}
	}
	return nil
}

// restoreNext locks and takes back the next units of one stored chunk.
func (p *previewer) restoreNext(tx *database.Tx, stored *runstore.UnitReader, undo *journal.Undo) ([]journal.Outcome, error) {
	units, left, err := stored.Next(tx.DB, p.Tried, Size-int(p.Tried))
	if err != nil {
		return nil, err
	}
	if left != nil {
		return []journal.Outcome{{Unit: units[0], Left: left}}, nil //nolint:nilerr // A unit that is left is an outcome.
	}
	if p.Grant.Action.Work.Traits().LocksRecords {
		if err := p.Grant.Resource.Table.Lock(tx.DB, journal.Keys(units)); err != nil {
			return nil, err
		}
	}
	return undo.Restore(units)
}
