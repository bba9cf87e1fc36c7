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
	// unpausable is taken as well by runs that cannot pause. It is one smaller, to leave a slot to those that take turns.
	unpausable *semaphore.Weighted
	// claimants counts the runs that hold a slot or wait for one.
	claimants atomic.Int64
}

func newSlots(size int) *slots {
	return &slots{
		size:       int64(size),
		all:        semaphore.NewWeighted(int64(size)),
		unpausable: semaphore.NewWeighted(int64(max(1, size-1))),
	}
}

// take waits briefly for a slot. If it gets one, release must be called.
func (s *slots) take(ctx context.Context, canPause bool) (release func(), ok bool) {
	if !canPause && !s.unpausable.TryAcquire(1) {
		return nil, false
	}
	s.claimants.Add(1)
	withdraw := func() {
		s.claimants.Add(-1)
		if !canPause {
			s.unpausable.Release(1)
		}
	}
	// Well within the time after which the reaper would take the job for lost.
	ctx, cancel := context.WithTimeout(ctx, runstore.ClaimWindow/3)
	defer cancel()
	if s.all.Acquire(ctx, 1) != nil {
		withdraw()
		return nil, false
	}
	return func() {
		s.all.Release(1)
		withdraw()
	}, true
}

// full reports whether no slot is free.
func (s *slots) full() bool { return s.claimants.Load() >= s.size }

// wanted reports whether a run in this process is waiting for a slot.
func (s *slots) wanted() bool { return s.claimants.Load() > s.size }
