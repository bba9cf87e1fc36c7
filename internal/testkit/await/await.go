// Package await lets tests wait on a condition, and not for a time.
package await

import (
	"testing"
	"time"
)

// Patience is the timeout of every wait. It is long enough for a loaded machine under the race
// detector. It bounds a test that has already failed, and measures nothing.
const Patience = 2 * time.Minute

const longestPause = 100 * time.Millisecond

// Until polls until holds returns true, and fails the test if it never does.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		if holds() {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		// A costly check, such as loading a page, must leave the processor to the work that it waits for.
		pause = max(pause, min(2*time.Since(began), longestPause))
		time.Sleep(pause)
	}
}

// Receive returns the next value from a channel, and fails the test if none comes.
func Receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}
