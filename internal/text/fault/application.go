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

// Detach drops the causes that an error of an application's code wraps, so that its own network
// error is not taken for a lost database. A message for staff is kept.
func Detach(err error) error {
	if safe := Merge(err); safe != nil {
		return safe
	}
	return errors.New(err.Error())
}
