package jobs

import "time"

// fixedCost estimates how long a chunk of batched work or of an undo takes, however few its targets are.
type fixedCost struct {
	// quickest is the least time that a chunk has taken, and largest the most targets that one has had.
	quickest time.Duration
	largest  int64
}

// nextSize notes that done targets took so long, and returns how many the next
// chunk should have: enough for chunkTime, and for no more than half to be fixed cost.
func (f *fixedCost) nextSize(done int64, took time.Duration) int64 {
	if f.quickest == 0 || took < f.quickest {
		f.quickest = took
	}
	f.largest = max(f.largest, done)
	aim := max(chunkTime, 2*f.quickest)
	// A far smaller chunk is still too slow, as when the database has turned busy. The cost
	// is measured again, or chunks would shrink to one target and stay there.
	if took > aim && done <= max(1, f.largest/4) {
		*f = fixedCost{}
		return 1
	}
	return fitting(done, took, aim)
}
