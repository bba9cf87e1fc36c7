package database

import (
	"context"
	"math/rand/v2"
	"time"
)

// Backoff returns how long to wait after a failed try: twice as long each time, up to about two seconds. It has jitter, so
// that the two sides of a deadlock do not meet again.
func Backoff(try int) time.Duration {
	wait := min(5*time.Millisecond<<min(try, 10), 2*time.Second)
	return wait*3/4 + rand.N(wait/2)
}

// Sleep returns after d, or with its cause when ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-timer.C:
		return nil
	}
}
