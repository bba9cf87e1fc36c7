package jobs

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/rundesk/rundesk/internal/store/runstore"
)

// slots bounds how many runs a process performs at once, over all its queues.
type slots struct {
	size int64
	all  *semaphore.Weighted
	// unstoppable leaves one of several slots to work that can take turns.
	unstoppable *semaphore.Weighted
	// claimants counts the runs that hold a slot or wait for one.
	claimants atomic.Int64
}

func newSlots(size int) *slots {
	return &slots{
		size:        int64(size),
		all:         semaphore.NewWeighted(int64(size)),
		unstoppable: semaphore.NewWeighted(int64(max(1, size-1))),
	}
}

func (s *slots) take(ctx context.Context, stoppable bool) (release func(), ok bool) {
	if !stoppable && !s.unstoppable.TryAcquire(1) {
		return nil, false
	}
	s.claimants.Add(1)
	leave := func() {
		s.claimants.Add(-1)
		if !stoppable {
			s.unstoppable.Release(1)
		}
	}
	// Well within the time after which the reaper would take the job for lost.
	ctx, cancel := context.WithTimeout(ctx, runstore.ClaimWindow/3)
	defer cancel()
	if s.all.Acquire(ctx, 1) != nil {
		leave()
		return nil, false
	}
	return func() { s.all.Release(1); leave() }, true
}

func (s *slots) full() bool { return s.claimants.Load() >= s.size }

func (s *slots) wanted() bool { return s.claimants.Load() > s.size }
