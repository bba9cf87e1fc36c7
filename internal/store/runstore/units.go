package runstore

import (
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

var errOtherForm = fault.New(fault.Conflict, "What the run did is not recorded in a form that the action, as it is now, can take back.")

// UnitReader reads the units that an undo is to take back, in its order. It keeps one stored chunk in memory.
type UnitReader struct {
	chunks ChunkFinder
	// keyAt returns the key of the undo's target at a position, and total is how many there are.
	keyAt func(db *gorm.DB, position int64) (string, error)
	total int64
	// cached has the unit of each key in the chunk that was read last.
	cached map[string]*journal.Unit
}

// NewUnitReader returns the reader for the undo of a run, whose targets are the total keys of a selection.
func NewUnitReader(undoneRunID, selectionID string, total int64) *UnitReader {
	targets := &KeyReader{SelectionID: selectionID}
	return &UnitReader{chunks: ChunkFinder{RunID: undoneRunID}, total: total, keyAt: func(db *gorm.DB, position int64) (string, error) {
		keys, err := targets.From(db, position, 1)
		if err != nil {
			return "", err
		}
		return keys[0], nil
	}}
}

// Next returns units from a position on, all of one stored chunk, with the undo's own positions. They have up to limit
// targets, or more if the first has. If that cannot be taken back it is returned alone, and left says why.
func (r *UnitReader) Next(db *gorm.DB, from int64, limit int) (units []journal.Unit, left, err error) {
	for position := from; position < r.total && position < from+int64(limit); {
		key, err := r.keyAt(db, position)
		if err != nil {
			return nil, nil, err
		}
		if r.cached[key] == nil && len(units) > 0 {
			break
		}
		unit, left, err := r.unitAt(db, position, key)
		switch {
		case err != nil:
			return nil, nil, err
		case left != nil && len(units) == 0:
			return []journal.Unit{unit}, left, nil
		case left != nil:
			return units, nil, nil //nolint:nilerr // The next call begins with that unit.
		}
		units = append(units, unit)
		position += int64(len(unit.Targets))
	}
	return units, nil, nil
}

// unitAt returns the unit of the key at a position, with those of its targets that come next.
func (r *UnitReader) unitAt(db *gorm.DB, position int64, key string) (unit journal.Unit, left, err error) {
	if r.cached[key] == nil {
		if err := r.loadChunkOf(db, key); err != nil {
			return unit, nil, err
		}
	}
	stored := r.cached[key]
	unit.Targets = []journal.Target{{Position: position, Key: key}}
	if stored == nil {
		return unit, errOtherForm, nil
	}
	for position++; position < r.total && len(unit.Targets) < len(stored.Targets); position++ {
		if key, err = r.keyAt(db, position); err != nil {
			return unit, nil, err
		}
		if r.cached[key] != stored {
			break
		}
		unit.Targets = append(unit.Targets, journal.Target{Position: position, Key: key})
	}
	if len(unit.Targets) < len(stored.Targets) {
		return unit, fault.New(fault.Conflict, "It is one of %s that were changed together, and they can only be undone together.", message.Number(len(stored.Targets))), nil
	}
	unit.Changes = stored.Changes
	return unit, nil, nil
}

func (r *UnitReader) loadChunkOf(db *gorm.DB, key string) error {
	chunk, err := r.chunks.Find(db, key)
	if err != nil {
		return err
	}
	units, err := unitsOf(db, chunk)
	r.cached = map[string]*journal.Unit{}
	for i, unit := range units {
		for _, target := range unit.Targets {
			r.cached[target.Key] = &units[i]
		}
	}
	return err
}
