package blobs

import (
	"errors"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// ErrUnavailable means that a backend is down, silent or refusing, and may serve again later. Staff may read it.
var ErrUnavailable = fault.New(fault.Unavailable, "The file storage is not available. Try again in a moment.")

// Unavailable marks a backend's error as ErrUnavailable. The cause stays in the text, for the log. It cannot be
// unwrapped, since a network's error would be taken for the database's.
func Unavailable(cause error) error { return unavailable{cause} }

type unavailable struct{ cause error }

func (u unavailable) Error() string { return "the file storage is not available: " + u.cause.Error() }
func (u unavailable) Unwrap() error { return ErrUnavailable }

// logged returns err, having logged its cause if it is ErrUnavailable: an error that staff may read is logged nowhere else.
func (s *Store) logged(err error) error {
	if u, ok := errors.AsType[unavailable](err); ok && s.Log != nil {
		s.Log.Warn("the file storage is not available", "error", u.cause)
	}
	return err
}
