package web

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// queryLimit is how long one read of a page or of a JSON route may take.
const queryLimit = 30 * time.Second

// limitedReads is a pool whose queries have a time limit. When it passes, pgx
// asks PostgreSQL to cancel the statement.
//
// The limit is on each query, since a request may honestly take long. It does
// not reach into transactions, which is where selections are frozen and work is done.
type limitedReads struct {
	gorm.ConnPool
	unlimited *gorm.DB
	limit     time.Duration
}

// limitReads returns a handle on db's connections, and the pool that limits it.
func limitReads(db *gorm.DB) (*gorm.DB, *limitedReads) {
	reads := &limitedReads{ConnPool: db.Statement.ConnPool, unlimited: db, limit: queryLimit}
	// Only a session with a context has a Statement of its own.
	limited := db.Session(&gorm.Session{NewDB: true, Context: db.Statement.Context})
	limited.Statement.ConnPool = reads
	return limited, reads
}

func (p *limitedReads) withLimit(ctx context.Context) context.Context {
	// The rows are read after the query returns, so this is freed by its limit or by the request's end.
	ctx, cancel := context.WithTimeout(ctx, p.limit)
	_ = cancel
	return ctx
}

func (p *limitedReads) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return p.ConnPool.QueryContext(p.withLimit(ctx), query, args...)
}

func (p *limitedReads) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return p.ConnPool.QueryRowContext(p.withLimit(ctx), query, args...)
}

// BeginTx implements gorm.ConnPoolBeginner.
func (p *limitedReads) BeginTx(ctx context.Context, options *sql.TxOptions) (gorm.ConnPool, error) {
	tx := p.unlimited.WithContext(ctx).Begin(options)
	return tx.Statement.ConnPool, tx.Error
}

// GetDBConn implements gorm.GetDBConnector.
func (p *limitedReads) GetDBConn() (*sql.DB, error) { return p.unlimited.DB() }

const tooSlow = "The query took too long, and was stopped. Narrow it with a filter or a more exact search, or try again later."

// tookTooLong reports whether a query was stopped by the limit, or by one of PostgreSQL's own.
func (c *request) tookTooLong(err error) bool {
	if code := database.Code(err); code == database.Cancelled || code == database.LockNotAvailable {
		return true
	}
	// A deadline that passed any sooner was one of the application's own.
	began, _ := c.ctx.Value(beganKey{}).(time.Time)
	return errors.Is(err, context.DeadlineExceeded) && !database.Unreachable(err) && time.Since(began) >= c.reads.limit
}

// describe words an error for a note on a page whose other parts hold.
func (c *request) describe(err error) string {
	if c.tookTooLong(err) {
		return tooSlow
	}
	return fault.Describe(c.Log, err).String()
}
