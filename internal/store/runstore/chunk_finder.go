package runstore

import (
	"fmt"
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

	// runs are those of the chain, newest first. Each has where its chunks end, latest to commit first, which in lanes is not the order of position.
	runs []runChunks
	// run and chunk are the place in those of the chunk that was found last.
	run, chunk int
}

type runChunks struct {
	runID string
	uptos []int64
}

// Find returns the chunk that changed a key. It is an error if none did.
func (f *ChunkFinder) Find(db *gorm.DB, key string) (ChunkID, error) {
	if f.runs == nil {
		if err := f.listChunks(db); err != nil {
			return ChunkID{}, err
		}
	}
	// An undo goes on from the chunk that was found last. It comes round to that run's start for a chunk that is redone.
	for tried := 0; len(f.runs) > 0 && tried <= len(f.runs); tried++ {
		found, err := f.search(db, key)
		if err != nil {
			return ChunkID{}, err
		}
		if found {
			return ChunkID{f.runs[f.run].runID, f.runs[f.run].uptos[f.chunk]}, nil
		}
		f.run, f.chunk = (f.run+1)%len(f.runs), 0
	}
	return ChunkID{}, fmt.Errorf("the run %s has no record of a change to %s", f.RunID, key)
}

func (f *ChunkFinder) listChunks(db *gorm.DB) error {
	chain, err := ChainOf(db, f.RunID)
	if err != nil {
		return err
	}
	var runs []runChunks
	for _, run := range slices.Backward(chain.Runs) {
		chunks := runChunks{runID: run.ID}
		err := db.Raw("SELECT upto FROM rundesk.run_changes WHERE run_id = ? ORDER BY number DESC NULLS LAST, upto DESC", run.ID).Scan(&chunks.uptos).Error
		if err != nil {
			return err
		}
		runs = append(runs, chunks)
	}
	f.runs = runs
	return nil
}

// search looks through the rest of the present run, in ever larger steps, and stops at the chunk that has a key.
func (f *ChunkFinder) search(db *gorm.DB, key string) (bool, error) {
	const firstStep, largestStep = 4, 1024
	run := f.runs[f.run]
	for step := firstStep; f.chunk < len(run.uptos); step = min(4*step, largestStep) {
		among := run.uptos[f.chunk:min(f.chunk+step, len(run.uptos))]
		var found []int64
		err := db.Raw("SELECT upto FROM rundesk.run_changes WHERE run_id = ? AND upto IN ? AND ? = ANY(keys) LIMIT 1", run.runID, among, key).Scan(&found).Error
		if err != nil {
			return false, err
		}
		if len(found) > 0 {
			f.chunk += slices.Index(among, found[0])
			return true, nil
		}
		f.chunk += len(among)
	}
	return false, nil
}
