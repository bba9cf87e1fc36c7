package jobs

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/models"
)

// Why work stopped without an ending of its own.
var (
	errCancelled      = errors.New("the run was cancelled")
	errStoppedCleanly = errors.New("the work stopped between targets")
	errShutdown       = errors.New("the worker is shutting down")
	errTimeLimit      = errors.New("the run is past its time limit")
	errLeaseExpired   = errors.New("the lease could not be renewed in time")
)

// mustEnd is the error by which an executor has the run's ending written for it, outside the work's transaction.
type mustEnd struct{ runstore.Ending }

func (e mustEnd) Error() string { return "the run has ended as " + string(e.State) }

// release records why the work stopped, trying again for as long as the lease lasts.
// If it cannot, the lease runs out and the reaper decides.
func (e *execution) release(leased context.Context, cause error, shuttingDown bool) {
	write := e.releaseFor(cause, shuttingDown)
	if write == nil {
		return
	}
	ctx, cancel := context.WithTimeout(leased, max(e.limits.Lease, 5*time.Second))
	defer cancel()
	for try := 0; ; try++ {
		err := write(ctx)
		if err == nil || errors.Is(err, runstore.ErrLost) || errors.Is(context.Cause(ctx), runstore.ErrLost) {
			return
		}
		e.log.Warn("could not record how the work stopped", "error", err)
		if database.Sleep(ctx, database.Backoff(try)) != nil {
			return
		}
	}
}

// releaseFor returns the write that suits why the work stopped: it ends the run, or gives it
// back to the queue or to the reaper. It is nil if the claim no longer holds.
func (e *execution) releaseFor(cause error, shuttingDown bool) func(context.Context) error {
	end := func(ending runstore.Ending) func(context.Context) error {
		return func(ctx context.Context) error {
			return e.claim.End(ctx, ending, func(tx *gorm.DB) error {
				return blobs.Hold(tx, e.claim.Run.ID, ending.Result.FileIDs())
			})
		}
	}
	if ending, ok := errors.AsType[mustEnd](cause); ok {
		return end(ending.Ending)
	}
	if refusal, ok := errors.AsType[notPermitted](cause); ok {
		return end(runstore.Failed(message.New("The run is no longer permitted, so it was stopped.")).WithDetail(refusal.reason.Text()))
	}
	switch {
	case errors.Is(cause, runstore.ErrLost):
		return nil
	case errors.Is(cause, errLeaseExpired):
		e.log.Warn("stopped working on a run", "reason", cause)
		return nil
	case errors.Is(cause, errCancelled):
		return end(runstore.Ending{State: models.Cancelled})
	case errors.Is(cause, errTimeLimit):
		limit := time.Duration(e.claim.Run.TimeoutMs) * time.Millisecond
		return end(runstore.Failed(message.New("The run took longer than its time limit of %s.", limit)))
	case errors.Is(cause, errShutdown), errors.Is(cause, errStoppedCleanly) && shuttingDown:
		return e.claim.HandBack
	case errors.Is(cause, errStoppedCleanly):
		return e.claim.Yield
	case database.Transient(cause):
		e.log.Warn("gave up a run after repeated database errors", "error", e.input.RedactError(cause))
		return e.claim.Abandon
	}
	return end(runstore.Failed(message.New("The run could not go on.")).WithDetail(e.describe(cause)))
}

// describe returns the message for staff about an error, with no secret in it or in the log.
func (e *execution) describe(err error) message.Text {
	return fault.Describe(e.log, e.input.RedactError(constraint.Explain(e.worker.config.Pools.Side.DB, err)))
}
