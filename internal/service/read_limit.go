package service

import (
	"context"
	"database/sql"
	"time"

	"gorm.io/gorm"
)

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

// WithReadLimit returns a Service in which each read outside a transaction is stopped after limit.
func (s *Service) WithReadLimit(limit time.Duration) *Service {
	db := s.dispatcher.DB
	dispatcher := *s.dispatcher
	// Only a session with a context has a Statement of its own.
	dispatcher.DB = db.Session(&gorm.Session{NewDB: true, Context: db.Statement.Context})
	dispatcher.DB.Statement.ConnPool = &limitedReads{ConnPool: db.Statement.ConnPool, unlimited: db, limit: limit}
	limited := *s
	limited.dispatcher, limited.readLimit = &dispatcher, limit
	return &limited
}

// withLimit returns the context for one query.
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
