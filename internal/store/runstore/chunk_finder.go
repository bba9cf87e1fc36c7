package runstore

import (
	"fmt"
	"math"
	"slices"

	"gorm.io/gorm"
)

// ChunkID names a row of run_changes: by its run, and the position at which the chunk ended.
type ChunkID struct {
	RunID string
	Upto  int64
}

// ChunkFinder finds the stored chunk that changed a target, in a run or in any retry of its chain.
// Keep one for a whole undo: asked in the undo's order, each search goes on where the last ended.
type ChunkFinder struct {
	// RunID is the undo's UndoOf.
	RunID string

	// runIDs are the chain's runs, newest first, and last is the chunk that was found last.
	runIDs []string
	last   ChunkID
}

// Find returns the chunk that changed a key. It is an error if none did.
func (f *ChunkFinder) Find(db *gorm.DB, key string) (ChunkID, error) {
	if f.runIDs == nil {
		chain, err := ChainOf(db, f.RunID)
		if err != nil {
			return ChunkID{}, err
		}
		for _, run := range slices.Backward(chain.Runs) {
			f.runIDs = append(f.runIDs, run.ID)
		}
	}
	for _, from := range f.searchOrder() {
		var upto []int64
		err := db.Raw("SELECT upto FROM rundesk.run_changes WHERE run_id = ? AND upto <= ? AND ? = ANY(keys) ORDER BY upto DESC LIMIT 1",
			from.RunID, from.Upto, key).Scan(&upto).Error
		if err != nil {
			return ChunkID{}, err
		}
		if len(upto) > 0 {
			f.last = ChunkID{from.RunID, upto[0]}
			return f.last, nil
		}
	}
	return ChunkID{}, fmt.Errorf("the run %s has no record of a change to %s", f.RunID, key)
}

// searchOrder lists the places to search backwards from. An undo goes backwards, so they are the last chunk found
// and then the ends of the older runs. The other ends serve at first, and for a chunk of the undo that is redone.
func (f *ChunkFinder) searchOrder() []ChunkID {
	var places []ChunkID
	at := slices.Index(f.runIDs, f.last.RunID)
	if at >= 0 {
		places = append(places, f.last)
	}
	for _, runID := range slices.Concat(f.runIDs[at+1:], f.runIDs[:at+1]) {
		places = append(places, ChunkID{runID, math.MaxInt64})
	}
	return places
}
