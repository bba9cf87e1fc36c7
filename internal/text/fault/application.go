package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Catch calls an application's code and turns a panic into an error.
func Catch(call func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return call()
}

// Detach returns an application's error without the causes that it wraps, so that a network error
// of its own is not taken for a lost database connection. A message for staff is kept.
func Detach(err error) error {
	if safe := Merge(err); safe != nil {
		return safe
	}
	return errors.New(err.Error())
}
