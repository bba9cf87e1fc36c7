package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/runstore"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
	"github.com/rundesk/rundesk/internal/work/invoke"
)

// reportedProgress is the progress bar and checkpoint that work has set for itself. The bar is stored at each renewal of the lease.
type reportedProgress struct {
	mu          sync.Mutex
	done, total int64
	changed     bool
	checkpoint  json.RawMessage
}

// flushProgress stores the progress bar, if it has changed.
func (e *execution) flushProgress(db *gorm.DB) error {
	p := &e.reported
	p.mu.Lock()
	done, total, changed := p.done, p.total, p.changed
	p.changed = false
	p.mu.Unlock()
	if !changed {
		return nil
	}
	return e.claim.SaveProgress(db, done, total)
}

// errNoHeartbeat marks a report that could not reach the database, which is never a target's failure.
var errNoHeartbeat = errors.New("the database could not be reached")

// reporter implements catalog.Reporter on the side pool.
type reporter struct{ *execution }

func (r reporter) Heartbeat(ctx context.Context) error {
	return r.heartbeatWith(ctx, r.claim.Heartbeat)
}

// heartbeatWith makes a write that counts as a heartbeat. It returns an error if the run has been cancelled, or is no longer permitted.
func (r reporter) heartbeatWith(ctx context.Context, write func(*gorm.DB) (runstore.Signals, error)) error {
	return r.report(ctx, func(db *gorm.DB) error {
		signals, err := write(db)
		if err != nil {
			return err
		}
		r.applySignals(signals)
		// An outside call is left to finish, and the next is authorized by itself.
		if r.traits.CallsOutside {
			return nil
		}
		if signals.Cancel {
			return errCancelled
		}
		_, err = r.authorize(ctx, db)
		return err
	})
}

// report makes a write, and aborts the work if that shows that the run is lost or no longer permitted.
func (r reporter) report(ctx context.Context, write func(*gorm.DB) error) error {
	err := r.retryTransient(ctx, func() error { return write(r.worker.config.Pools.Side.WithContext(ctx)) })
	_, isRefusal := errors.AsType[notPermitted](err)
	switch {
	case isRefusal, errors.Is(err, runstore.ErrLost):
		r.abort(err)
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case database.Transient(err):
		return fmt.Errorf("%w: %w", errNoHeartbeat, err)
	}
	return err
}

func (r reporter) Progress(done, total int64) {
	if !r.traits.ReportsOwnProgress {
		return
	}
	p := &r.reported
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total, p.changed = max(done, 0), max(total, 0), true
}

func (r reporter) Log(ctx context.Context, line string) error {
	line = storable.Clean(r.input.Redact(line), fault.MaxMessage)
	return r.report(ctx, func(db *gorm.DB) error { return r.claim.Log(db, line) })
}

func (r reporter) SaveCheckpoint(ctx context.Context, value json.RawMessage) error {
	switch {
	case !r.traits.ReportsOwnProgress:
		return errors.New("only Opaque work can save a checkpoint")
	case len(value) > invoke.MaxJSON:
		return fmt.Errorf("a checkpoint can be at most %d bytes of JSON, and this one is %d", invoke.MaxJSON, len(value))
	}
	return r.heartbeatWith(ctx, func(db *gorm.DB) (runstore.Signals, error) {
		signals, err := r.claim.SaveCheckpoint(db, value)
		if err == nil {
			r.reported.mu.Lock()
			defer r.reported.mu.Unlock()
			r.reported.checkpoint = value
		}
		return signals, err
	})
}

func (r reporter) LastCheckpoint() json.RawMessage {
	r.reported.mu.Lock()
	defer r.reported.mu.Unlock()
	return r.reported.checkpoint
}
