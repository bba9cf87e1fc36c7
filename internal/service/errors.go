package service

import (
	"context"
	"errors"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/work/dispatch"
)

// This file tells front ends what an error of the database means, since they do not know the database.

// TookTooLong reports whether a query was stopped by the read limit, or by one of
// PostgreSQL's own. elapsed is the time since the request began.
func (s *Service) TookTooLong(err error, elapsed time.Duration) bool {
	if code := database.SQLState(err); code == database.Cancelled || code == database.LockNotAvailable {
		return true
	}
	// A deadline that passed any sooner was one of the application's own.
	return errors.Is(err, context.DeadlineExceeded) && !database.Unreachable(err) && elapsed >= s.readLimit
}

// IsTransient reports whether the database did not serve a request, and may if it is asked again.
func IsTransient(err error) bool { return database.Transient(err) }

// IsUnreachable reports whether PostgreSQL could not be reached. Other network errors do not count.
func IsUnreachable(err error) bool { return database.Unreachable(err) && database.FromPostgres(err) }

// ErrNothingMatched is found by errors.Is in the refusal of a selection that has no record to run on.
var ErrNothingMatched = dispatch.ErrNothingMatched
