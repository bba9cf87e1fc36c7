package service

import "fmt"

// shareRead makes one read serve all who ask for it at the same moment, as those who watch a run do. It is for what every
// reader of the run may know, and what it returns must not be changed. A read is joined only by those who have
// found the run as its first caller did, so none of them misses a step that they have seen in its row.
func shareRead[T any](r *Run, name string, read func() (T, error)) (T, error) {
	run := r.stored
	key := fmt.Sprintln(name, run.ID, run.LockVersion, run.State, run.CancelBy != nil, run.PauseBy != nil, run.RateLimit)
	own := false
	found, err, _ := r.caller.service.runReads.Do(key, func() (any, error) {
		own = true
		return read()
	})
	if err != nil && !own {
		return read() // It may have been the other's request that ended.
	}
	value, _ := found.(T)
	return value, err
}
