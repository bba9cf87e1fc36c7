package database

import (
	"context"
	"database/sql"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
	"gorm.io/gorm"
)

// ownPool is a pool as Rundesk's own statements use it, whatever isolation the role has by default.
type ownPool struct {
	*sql.DB
	pgx   *pgxpool.Pool
	pools *Pools
	pins  []pin
	// askers counts the callers who have yet to be given a connection.
	askers atomic.Int32
}

// starved reports whether someone waits for a connection because all are in use.
func (o *ownPool) starved() bool {
	stat := o.pgx.Stat()
	return o.askers.Load() > 0 && stat.AcquiredConns() >= stat.MaxConns()
}

// origin travels with each of Rundesk's handles, as a GORM plugin. host may be nil.
type origin struct {
	host *gorm.DB
	own  *ownPool
}

func (origin) Name() string              { return "rundesk:origin" }
func (origin) Initialize(*gorm.DB) error { return nil }

// originOf is empty for a handle that is not Rundesk's.
func originOf(db *gorm.DB) origin {
	found, _ := db.Plugins[origin{}.Name()].(origin)
	return found
}

// Aside returns a handle outside db's transaction, for when an error has ended that.
func Aside(db *gorm.DB) *gorm.DB {
	return originOf(db).own.pools.Side.WithContext(db.Statement.Context)
}

func (o *ownPool) GetDBConn() (*sql.DB, error) { return o.DB, nil }

func (o *ownPool) BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	if options == nil {
		options = readCommitted
	}
	var tx *sql.Tx
	err := o.pastDeadConnections(func() (err error) {
		tx, err = o.DB.BeginTx(ctx, options)
		return err
	})
	if err != nil || !o.pools.Pooled() {
		return tx, err
	}
	if _, err := tx.ExecContext(ctx, pinning(o.pins, true)); err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// pastDeadConnections calls begin again if its connection had died in the pool, as all do in a restart.
func (o *ownPool) pastDeadConnections(begin func() error) error {
	err := begin()
	for left := o.pgx.Stat().MaxConns(); left > 0 && Unreachable(err) && !cannotConnect(err); left-- {
		err = begin()
	}
	return err
}

var readCommitted = &sql.TxOptions{Isolation: sql.LevelReadCommitted}

// A statement outside a transaction has done nothing if it is refused, so it can be sent again.

func (o *ownPool) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = Uncontended(func() (err error) {
		result, err = o.DB.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

func (o *ownPool) QueryContext(ctx context.Context, query string, args ...any) (rows *sql.Rows, err error) {
	err = Uncontended(func() (err error) {
		rows, err = o.DB.QueryContext(ctx, query, args...) //nolint:rowserrcheck,sqlclosecheck // They are the caller's.
		return err
	})
	return rows, err
}

func (o *ownPool) QueryRowContext(ctx context.Context, query string, args ...any) (row *sql.Row) {
	_ = Uncontended(func() error { // The row keeps its error.
		row = o.DB.QueryRowContext(ctx, query, args...)
		return row.Err()
	})
	return row
}

// Uncontended calls attempt again, a few times at most, while it is refused only for its timing.
func Uncontended(attempt func() error) error {
	const tries = 4
	err := attempt()
	for try := 1; try < tries && Contended(err); try++ {
		err = attempt()
	}
	return err
}
