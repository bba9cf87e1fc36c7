package database

import (
	"context"
	"database/sql/driver"
	"time"
)

// retryingConnector takes a connection from a pgx pool. While the server has none left it tries again, until the server or
// the pool has one free.
type retryingConnector struct {
	driver.Connector
	pool *sqlPool
}

// requestConnectWait is how long it tries. Under a WaitTracker, which can show the reason for the wait, there is no limit.
const requestConnectWait = 3 * time.Second

func (c retryingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	c.pool.waiters.Add(1)
	defer c.pool.waiters.Add(-1)
	conn, err := c.Connector.Connect(ctx)
	if !tooManyConnections(err) {
		return conn, err
	}
	waits, began := waitsOf(ctx), time.Now()
	if waits != nil {
		waits.refused.Add(1)
		defer waits.refused.Add(-1)
	}
	for try := 1; tooManyConnections(err); try++ {
		if waits == nil && time.Since(began) >= requestConnectWait {
			break
		}
		c.pool.pools.closeSpareConnections(ctx)
		if Sleep(ctx, min(Backoff(try), time.Second)) != nil {
			break
		}
		conn, err = c.Connector.Connect(ctx)
	}
	return conn, err
}

// closeSpareConnections closes all but one idle connection of each pool, or the process might be waiting for those that it
// holds itself.
func (p *Pools) closeSpareConnections(ctx context.Context) {
	for _, pool := range p.all() {
		for i, idle := range pool.Pgx.AcquireAllIdle(ctx) {
			if i > 0 {
				_ = idle.Conn().Close(ctx) // The pool drops it either way.
			}
			idle.Release()
		}
	}
}
