package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/blobs"
	"github.com/rundesk/rundesk/internal/store/checks"
	"github.com/rundesk/rundesk/internal/text/fault"
)

const (
	// lookEvery is how often an idle worker looks for a check, and a busy one says how far it has got.
	lookEvery = 250 * time.Millisecond
	// handBackTimeout bounds a write that is made while the worker stops.
	handBackTimeout = 2 * time.Second
)

// CheckWorker makes the checks that have been queued.
type CheckWorker struct {
	Dispatcher *Dispatcher
	// Control is the pool for claims and leases.
	Control     *gorm.DB
	Queues      []string
	Lease       time.Duration
	MaxAttempts int
}

// Run makes checks, LargeChecksAtOnce at a time, until ctx ends. It then hands back those that it has.
func (w *CheckWorker) Run(ctx context.Context) {
	var working sync.WaitGroup
	defer working.Wait()
	slots := make(chan struct{}, LargeChecksAtOnce)
	for database.Sleep(ctx, lookEvery) == nil {
		if len(slots) == cap(slots) {
			continue
		}
		check, err := w.claim(ctx)
		if err != nil {
			w.Dispatcher.Log.Warn("could not take a file's check", "error", err)
		}
		if err != nil || check == nil {
			continue
		}
		slots <- struct{}{}
		working.Go(func() {
			defer func() { <-slots }()
			if err := w.perform(ctx, check); err != nil && !errors.Is(err, checks.ErrSuperseded) {
				w.Dispatcher.Log.Warn("a file's check will be begun again", "check", check.ID, "error", err)
			}
		})
	}
}

// claim is not cut short by a shutdown: it might commit unseen, and cost an attempt.
func (w *CheckWorker) claim(ctx context.Context) (*checks.Check, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handBackTimeout)
	defer cancel()
	return checks.Claim(w.Control.WithContext(ctx), w.Queues, w.Lease)
}

// perform makes a claimed check and stores its result. After an error it is left until its lease ends.
func (w *CheckWorker) perform(worker context.Context, check *checks.Check) error {
	d, c := w.Dispatcher, &checking{Check: check, stored: true}
	ctx, stop := context.WithCancelCause(worker)
	var renewing sync.WaitGroup
	renewing.Go(func() { stop(w.keepLease(ctx, c)) })
	err := fault.Catch(func() error { return w.makeCheck(ctx, c) })
	lost := context.Cause(ctx)
	stop(nil)
	renewing.Wait()
	switch {
	case worker.Err() != nil:
		ctx, cancel := context.WithTimeout(context.WithoutCancel(worker), handBackTimeout)
		defer cancel()
		return checks.HandBack(w.Control.WithContext(ctx), check)
	case lost != nil:
		return lost
	case database.Transient(err):
		return err
	case err != nil:
		check.Result = &checks.Result{Error: fault.Merge(err)}
		if check.Result.Error == nil {
			check.Result.Error = &fault.Error{Code: fault.Unavailable, Message: fault.Describe(d.Log, err)}
		}
	}
	return checks.Finish(d.DB.WithContext(worker), check)
}

// makeCheck makes a check as its sender, with the rights that they have now.
func (w *CheckWorker) makeCheck(ctx context.Context, c *checking) error {
	d := w.Dispatcher
	if c.Losses > w.MaxAttempts {
		return fault.New(fault.Unavailable, "The check was begun %d times, and each time its worker was lost. Nothing was changed. Send the file again.", w.MaxAttempts)
	}
	ctx, cancel := context.WithTimeout(ctx, d.AsyncTimeoutMax)
	defer cancel()
	if err := checks.DropLines(d.DB.WithContext(ctx), c.Check); err != nil {
		return err
	}
	subject, err := SubjectOfCheck(c.Check)
	if err != nil {
		return err
	}
	if c.grant, err = d.Access.Authorize(ctx, d.DB.WithContext(ctx), subject); err != nil {
		return err
	}
	if c.grant.Action.Row == nil {
		return fault.New(fault.Conflict, "This action no longer imports a file.")
	}
	c.file, err = d.Storage.Staged(ctx, c.FileID, subject.ActorID, subject.TenantID)
	if errors.Is(err, blobs.ErrNotFound) {
		return errFileExpired
	}
	if err != nil {
		return err
	}
	return d.makeCheck(ctx, c)
}

// keepLease renews a check's lease until ctx ends, or the check is no longer this worker's.
func (w *CheckWorker) keepLease(ctx context.Context, c *checking) error {
	for database.Sleep(ctx, min(lookEvery, w.Lease/3)) == nil {
		// Any other failure may pass, and the check's writes are fenced.
		err := checks.Renew(w.Control.WithContext(ctx), c.Check, w.Lease, c.done.Load(), c.total.Load())
		if errors.Is(err, checks.ErrSuperseded) {
			return err
		}
	}
	return nil
}
