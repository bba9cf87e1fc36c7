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
	"github.com/rundesk/rundesk/internal/work/payload"
	"github.com/rundesk/rundesk/models"
)

// progress is what opaque work has said of itself. Lease renewal stores the bar.
type progress struct {
	mu          sync.Mutex
	done, total int64
	changed     bool
	checkpoint  json.RawMessage
}

func (e *execution) flushProgress(db *gorm.DB) error {
	p := &e.progress
	p.mu.Lock()
	done, total, changed := p.done, p.total, p.changed
	p.changed = false
	p.mu.Unlock()
	if !changed {
		return nil
	}
	return e.claim.Progress(db, done, total)
}

// errNoHeartbeat marks a report that could not reach the database, which is never a target's failure.
var errNoHeartbeat = errors.New("the database could not be reached")

// reporter implements catalog.Reporter on the side pool.
type reporter struct{ *execution }

func (r reporter) Heartbeat(ctx context.Context) error { return r.beat(ctx, r.claim.Heartbeat) }

func (r reporter) beat(ctx context.Context, write func(*gorm.DB) (runstore.Signals, error)) error {
	return r.report(ctx, func(db *gorm.DB) error {
		signals, err := write(db)
		if err != nil {
			return err
		}
		// An outside call is left to finish, and the next is authorized by itself.
		if r.obey(signals); r.claim.Run.Kind == models.External {
			return nil
		}
		if signals.Cancel {
			return errCancelled
		}
		_, err = r.authorize(ctx, db)
		return err
	})
}

// report writes, and stops the work if the answer says that it must not go on.
func (r reporter) report(ctx context.Context, write func(*gorm.DB) error) error {
	err := r.retrying(ctx, func() error { return write(r.worker.config.Pools.Side.WithContext(ctx)) })
	_, isRefusal := errors.AsType[refused](err)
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
	if r.claim.Run.Kind != models.Opaque {
		return
	}
	p := &r.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total, p.changed = max(done, 0), max(total, 0), true
}

func (r reporter) Log(ctx context.Context, line string) error {
	line = storable.Clean(r.input.Hide(line), fault.MaxMessage)
	return r.report(ctx, func(db *gorm.DB) error { return r.claim.Log(db, line) })
}

func (r reporter) SaveCheckpoint(ctx context.Context, value json.RawMessage) error {
	switch {
	case r.claim.Run.Kind != models.Opaque:
		return errors.New("only Opaque work can save a checkpoint")
	case len(value) > payload.MaxJSON:
		return fmt.Errorf("a checkpoint can be at most %d bytes of JSON, and this one is %d", payload.MaxJSON, len(value))
	}
	return r.beat(ctx, func(db *gorm.DB) (runstore.Signals, error) {
		signals, err := r.claim.SaveCheckpoint(db, value)
		if err == nil {
			r.progress.mu.Lock()
			defer r.progress.mu.Unlock()
			r.progress.checkpoint = value
		}
		return signals, err
	})
}

func (r reporter) LastCheckpoint() json.RawMessage {
	r.progress.mu.Lock()
	defer r.progress.mu.Unlock()
	return r.progress.checkpoint
}
