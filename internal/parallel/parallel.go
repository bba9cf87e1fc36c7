// Package parallel works on the next few items of a sequence while the caller has one.
package parallel

import (
	"iter"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// Map yields what work makes of each item, in the items' order, with up to n calls under way while the caller has a result.
// With 0 there are none. An error ends it. Every call has returned by the time the loop has ended.
func Map[In, Out any](items iter.Seq2[In, error], n int, work func(In) (Out, error)) iter.Seq2[Out, error] {
	type result struct {
		value Out
		err   error
	}
	start := func(item In, err error) chan result {
		done := make(chan result, 1)
		go func() {
			made := result{err: err}
			if err == nil {
				made.err = fault.Catch(func() (err error) {
					made.value, err = work(item)
					return err
				})
			}
			done <- made
		}()
		return done
	}
	return func(yield func(Out, error) bool) {
		var started []chan result
		defer func() {
			for _, done := range started {
				<-done
			}
		}()
		yieldFirst := func() bool {
			first := <-started[0]
			started = started[1:]
			return yield(first.value, first.err) && first.err == nil
		}
		for item, err := range items {
			if n > 0 && len(started) == n {
				// The next call takes the place of the first, so that must have returned.
				first := <-started[0]
				started[0] <- first
			}
			started = append(started, start(item, err))
			if len(started) > n && !yieldFirst() {
				return
			}
		}
		for len(started) > 0 {
			if !yieldFirst() {
				return
			}
		}
	}
}
