package parallel_test

import (
	"errors"
	"iter"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rundesk/rundesk/internal/parallel"
)

// upTo yields 0 to n-1, and then last if that is an error.
func upTo(n int, last error) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := range n {
			if !yield(i, nil) {
				return
			}
		}
		if last != nil {
			yield(0, last)
		}
	}
}

func TestResultsComeInOrderUntilAnErrorAndNoCallOutlivesTheLoop(t *testing.T) {
	errRead, errWork := errors.New("read"), errors.New("work")
	for _, c := range []struct {
		name           string
		n, failAt, see int
		readErr, want  error
	}{
		{name: "none ahead", n: 0, failAt: -1, see: 9},
		{name: "three ahead", n: 3, failAt: -1, see: 9},
		{name: "the work fails", n: 3, failAt: 4, see: 4, want: errWork},
		{name: "the items fail", n: 3, failAt: -1, see: 9, readErr: errRead, want: errRead},
	} {
		synctest.Test(t, func(t *testing.T) {
			var running, most atomic.Int64
			work := func(i int) (int, error) {
				now := running.Add(1)
				defer running.Add(-1)
				// The clock is the test's own. Later items return sooner.
				time.Sleep(time.Duration(10-i) * time.Second)
				most.Store(max(most.Load(), now))
				if i == c.failAt {
					return 0, errWork
				}
				return i, nil
			}
			var seen []int
			var ended error
			for i, err := range parallel.Map(upTo(9, c.readErr), c.n, work) {
				if ended = err; err == nil {
					seen = append(seen, i)
				}
			}
			if want := []int{0, 1, 2, 3, 4, 5, 6, 7, 8}[:c.see]; !slices.Equal(seen, want) || !errors.Is(ended, c.want) {
				t.Errorf("%s: got %v and %v, want %v and %v", c.name, seen, ended, want, c.want)
			}
			if running.Load() != 0 || most.Load() != int64(max(c.n, 1)) {
				t.Errorf("%s: %d calls ran at once, and %d outlived the loop", c.name, most.Load(), running.Load())
			}
		})
	}
}
