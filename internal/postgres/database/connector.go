package database

import (
	"context"
	"database/sql/driver"
	"time"
)

// patientConnector waits while the server has no connection left, for one of the server's or of its own pool's.
type patientConnector struct {
	driver.Connector
	pool *ownPool
}

// requestPatience is how long that is, where no Waits says why.
const requestPatience = 3 * time.Second

func (c patientConnector) Connect(ctx context.Context) (driver.Conn, error) {
	c.pool.askers.Add(1)
	defer c.pool.askers.Add(-1)
	conn, err := c.Connector.Connect(ctx)
	if !Exhausted(err) {
		return conn, err
	}
	waits, began := waitsOf(ctx), time.Now()
	if waits != nil {
		waits.refused.Add(1)
		defer waits.refused.Add(-1)
	}
	for try := 1; Exhausted(err) && (waits != nil || time.Since(began) < requestPatience); try++ {
		c.pool.pools.closeSpare(ctx)
		if Sleep(ctx, min(Backoff(try), time.Second)) != nil {
			break
		}
		conn, err = c.Connector.Connect(ctx)
	}
	return conn, err
}

// closeSpare leaves each pool one idle connection, or the process might be waiting for its own.
func (p *Pools) closeSpare(ctx context.Context) {
	for _, pool := range p.all() {
		for i, idle := range pool.Pgx.AcquireAllIdle(ctx) {
			if i > 0 {
				_ = idle.Conn().Close(ctx) // The pool drops it either way.
			}
			idle.Release()
		}
	}
}
