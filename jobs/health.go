package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

const (
	// checkHealthEvery is how old a verdict may get before another is sought, and trustHealthFor how long it serves meanwhile.
	checkHealthEvery = time.Second
	trustHealthFor   = 3 * time.Second
	healthTimeout    = 5 * time.Second
)

var healthUnanswered = message.New("Holding back, because a health check has not answered.")

// healthWatch tells all of a worker's runs whether to hold back. It checks only while
// some run asks, one check at a time, and in a goroutine of its own, since that may hang.
type healthWatch struct {
	config Config

	mu sync.Mutex
	// reason is the verdict of the check that ended at checkedAt. It is zero if all was well.
	reason    message.Text
	checkedAt time.Time
	// checkingSince is zero unless a check is under way.
	checkingSince time.Time
	// lastError is what was last logged. Only a check uses it.
	lastError string
}

// verdict returns why runs must hold back, if they must. It never waits: known is false while a first answer is awaited.
func (h *healthWatch) verdict() (reason message.Text, known bool) {
	if h.config.MaxReplicationLag == 0 && h.config.Health == nil {
		return message.Text{}, true
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	age := time.Since(h.checkedAt)
	if age >= checkHealthEvery && h.checkingSince.IsZero() {
		h.checkingSince = time.Now()
		go h.refresh()
	}
	switch {
	case age < trustHealthFor:
		return h.reason, true
	case time.Since(h.checkingSince) > healthTimeout:
		return healthUnanswered, true
	}
	return h.reason, !h.reason.IsZero()
}

func (h *healthWatch) refresh() {
	ctx, cancel := context.WithTimeout(context.Background(), healthTimeout)
	defer cancel()
	reason, err := h.check(ctx)
	if err == nil {
		h.lastError = ""
	} else if err.Error() != h.lastError {
		h.lastError = err.Error()
		h.config.Log.Warn("a health check failed, so runs hold back", "error", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.reason, h.checkedAt, h.checkingSince = reason, time.Now(), time.Time{}
}

// check returns why runs must hold back, with the error behind that if it is not for staff to read.
func (h *healthWatch) check(ctx context.Context) (message.Text, error) {
	if most := h.config.MaxReplicationLag; most > 0 {
		lag, err := database.ReplicationLag(h.config.Pools.Control.WithContext(ctx))
		if err != nil {
			return message.New("Holding back, because the lag of the database's replicas could not be read."), err
		}
		if lag > most {
			return message.New("Holding back, because a replica of the database is more than %s behind.", message.Span(most)), nil
		}
	}
	if h.config.Health == nil {
		return message.Text{}, nil
	}
	err := fault.Catch(func() error { return h.config.Health(ctx) })
	if err == nil {
		return message.Text{}, nil
	}
	if safe := fault.Merge(err); safe != nil {
		return message.New("Holding back, as the application asks: %s", fault.Storable(safe.Text())), nil
	}
	return message.New("Holding back, because the application's health check fails."), err
}
