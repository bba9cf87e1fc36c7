package database

import (
	"context"
	"database/sql"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
	"gorm.io/gorm"
)

// sqlPool is the database/sql pool beneath one of Rundesk's GORM handles. Its transactions are READ COMMITTED
// whatever the role's default, and it retries what fails through no fault of the statement.
type sqlPool struct {
	*sql.DB
	pgx      *pgxpool.Pool
	pools    *Pools
	settings []setting
	// waiters counts the callers who have yet to be given a connection.
	waiters atomic.Int32
}

// exhausted reports whether someone waits for a connection because all are in use.
func (p *sqlPool) exhausted() bool {
	stat := p.pgx.Stat()
	return p.waiters.Load() > 0 && stat.AcquiredConns() >= stat.MaxConns()
}

// handleInfo says where one of Rundesk's GORM handles comes from. It is registered as a
// plugin, so that every session derived from the handle carries it.
type handleInfo struct {
	// host is the application's own handle (Config.DB), or nil.
	host *gorm.DB
	pool *sqlPool
}

func (handleInfo) Name() string              { return "rundesk:origin" }
func (handleInfo) Initialize(*gorm.DB) error { return nil }

// infoOf returns a handle's handleInfo, which is empty if the handle is not Rundesk's.
func infoOf(db *gorm.DB) handleInfo {
	found, _ := db.Plugins[handleInfo{}.Name()].(handleInfo)
	return found
}

// IsOwn reports whether a handle is Rundesk's, and so has none of the host's callbacks.
func IsOwn(db *gorm.DB) bool { return infoOf(db).pool != nil }

// OutsideTx returns a handle on the Side pool, for statements that must run although db's transaction is aborted.
func OutsideTx(db *gorm.DB) *gorm.DB {
	return infoOf(db).pool.pools.Side.WithContext(db.Statement.Context)
}

// GetDBConn lets gorm.DB.DB find the *sql.DB.
func (p *sqlPool) GetDBConn() (*sql.DB, error) { return p.DB, nil }

// BeginTx begins a transaction, READ COMMITTED by default. Behind a pooler it applies the pool's settings to it.
func (p *sqlPool) BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	if options == nil {
		options = readCommitted
	}
	var tx *sql.Tx
	err := p.retryDeadConnections(func() (err error) {
		tx, err = p.DB.BeginTx(ctx, options)
		return err
	})
	if err != nil || !p.pools.Pooled() {
		return tx, err
	}
	if _, err := tx.ExecContext(ctx, setStatement(p.settings, true)); err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// retryDeadConnections calls begin again while its connection had died in the pool, as all do when the server restarts.
func (p *sqlPool) retryDeadConnections(begin func() error) error {
	err := begin()
	for range p.pgx.Stat().MaxConns() {
		if !Unreachable(err) || cannotConnect(err) {
			break
		}
		err = begin()
	}
	return err
}

var readCommitted = &sql.TxOptions{Isolation: sql.LevelReadCommitted}

// A statement outside a transaction has done nothing if it is refused, so it can be sent again.

func (p *sqlPool) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = RetryContended(func() (err error) {
		result, err = p.DB.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

func (p *sqlPool) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = RetryContended(func() (err error) {
		rows, err = p.DB.QueryContext(ctx, query, args...) //nolint:rowserrcheck,sqlclosecheck // They are the caller's.
		return err
	})
	return rows, err
}

func (p *sqlPool) QueryRowContext(ctx context.Context, query string, args ...any) (row *sql.Row) {
	_ = RetryContended(func() error { // The row keeps its error.
		row = p.DB.QueryRowContext(ctx, query, args...)
		return row.Err()
	})
	return row
}

// RetryContended calls attempt, and again while it fails with a Contended error, up to four times in all.
func RetryContended(attempt func() error) (err error) {
	const tries = 4
	for range tries {
		err = attempt()
		if !Contended(err) {
			break
		}
	}
	return err
}
