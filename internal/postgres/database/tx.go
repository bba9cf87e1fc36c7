package database

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"
)

// Tx is a READ COMMITTED transaction shared by Rundesk and an application's code (the "work"), so that the
// work's effects and Rundesk's record of them commit together. Only Rundesk can end it.
type Tx struct {
	// DB is for Rundesk's own statements.
	DB *gorm.DB
	// WorkDB is for the work's statements. It records how they went, for Call to judge.
	WorkDB *gorm.DB

	ctx        context.Context
	abort      context.CancelCauseFunc
	pool       *sqlPool
	conn       *sql.Conn // nil in a Tx made by WrapTx
	backendPID uint32
	work       *workTx
	// stopAutoClose cancels the closing of conn that is due when ctx ends.
	stopAutoClose func() bool
	monitor       lockMonitor
	hooks         *CommitHooks
	// commitGuarded is set once the cursor that makes a COMMIT by the work fail is open.
	commitGuarded bool
	// timeoutOn is set while statements are under the role's statement_timeout.
	timeoutOn bool
	// ownSavepoints counts those that Savepoint has set.
	ownSavepoints int
	// usedSinceSavepoint is set once the work has sent a statement after the last of them.
	usedSinceSavepoint bool
}

// Begin starts a transaction on one of Rundesk's pools. It is rolled back as soon as ctx ends.
func Begin(ctx context.Context, db *gorm.DB) (t *Tx, err error) {
	pool := infoOf(db).pool
	err = pool.retryDeadConnections(func() (err error) {
		t, err = begin(ctx, pool, db)
		return err
	})
	return t, err
}

// begin is one attempt of Begin.
func begin(ctx context.Context, pool *sqlPool, db *gorm.DB) (*Tx, error) {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	t := &Tx{pool: pool, conn: conn, monitor: lockMonitor{stop: func() {}}}
	ctx, t.hooks = WithCommitHooks(ctx)
	t.ctx, t.abort = context.WithCancelCause(ctx)
	tx, err := conn.BeginTx(t.ctx, readCommitted)
	if err != nil {
		t.abort(nil)
		_ = conn.Close()
		return nil, err
	}
	t.work = &workTx{Tx: tx, monitor: &t.monitor}
	t.DB = sessionOn(t.ctx, db, tx)
	t.WorkDB = sessionOn(t.ctx, db, t.work)
	// Frees the connection even if the application's code never returns.
	t.stopAutoClose = context.AfterFunc(t.ctx, func() { _ = conn.Close() })
	if err := t.findBackendPID(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// sessionOn returns a handle with db's configuration that sends its statements to a transaction.
func sessionOn(ctx context.Context, db *gorm.DB, tx gorm.ConnPool) *gorm.DB {
	session := db.Session(&gorm.Session{NewDB: true, Context: ctx, SkipDefaultTransaction: true})
	session.Statement.ConnPool = tx
	return session
}

// findBackendPID finds which server process runs the transaction. Behind a pooler, where each transaction may have another
// session, it also applies the pool's settings.
func (t *Tx) findBackendPID() error {
	pooled := t.pool.pools.Pooled()
	if pooled {
		if err := t.work.Tx.QueryRowContext(t.ctx, setStatement(t.pool.settings, true)).Scan(&t.backendPID); err != nil {
			return err
		}
	}
	return t.conn.Raw(func(driverConn any) error {
		conn := driverConn.(*stdlib.Conn).Conn()
		if pooled {
			conn.PgConn().CustomData()[backendKey] = t.backendPID
		}
		t.backendPID = backendPIDOf(conn)
		return nil
	})
}

// Context ends when the transaction is closed or aborted. Work in the transaction is called with it.
func (t *Tx) Context() context.Context { return t.ctx }

// Commit commits, and then runs the AfterCommit hooks. It returns ErrGaveWay if the transaction has been told to give way.
// After an Unreachable error, the commit may still have happened.
func (t *Tx) Commit() error {
	if t.conn == nil {
		return nil
	}
	// After the commit the backend is someone else's, and the monitor must not cancel their statement.
	t.monitor.stop()
	if t.monitor.gaveWay.Load() {
		return ErrGaveWay
	}
	if t.commitGuarded {
		if err := t.DB.Exec("CLOSE rundesk_guard").Error; err != nil {
			return err
		}
	}
	return t.hooks.Run(t.work.Tx.Commit())
}

// LiftTimeout frees Rundesk's own statements from the role's statement_timeout, until the next Call.
func (t *Tx) LiftTimeout() error {
	if !t.timeoutOn {
		return nil
	}
	t.timeoutOn = false
	return t.DB.Exec("SET LOCAL statement_timeout = 0").Error
}

// Close rolls back whatever is not committed and frees the connection. It may be called twice.
func (t *Tx) Close() {
	if t.conn == nil {
		return
	}
	t.monitor.stop()
	t.stopAutoClose()
	_ = t.work.Tx.Rollback()
	_ = t.conn.Close()
	t.abort(nil)
}

// CheckDeferred checks the constraints that would otherwise wait for the commit.
func (t *Tx) CheckDeferred() error {
	return t.DB.Exec("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED").Error
}
