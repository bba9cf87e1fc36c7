package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// ErrInterrupted says that the connection was lost while an application's code ran.
var ErrInterrupted = errors.New("the database connection was lost")

// Tx is a READ COMMITTED transaction that an application's code works in.
type Tx struct {
	// DB is for Rundesk's own statements.
	DB *gorm.DB
	// WorkDB is for the application's, which Call watches.
	WorkDB *gorm.DB

	ctx     context.Context
	abort   context.CancelCauseFunc
	own     *ownPool
	conn    *sql.Conn
	backend uint32
	watched *watchedTx
	unwatch func() bool
	lookout lookout
	hooks   *CommitHooks
	// timed is set while statements are under the role's statement_timeout.
	guarded, timed bool
	// marks counts the savepoints of Mark. markUsed is set once a call has sent a statement after the last.
	marks    int
	markUsed bool
}

// Begin starts a transaction on one of Rundesk's pools. It is rolled back as soon as ctx ends.
func Begin(ctx context.Context, pool *gorm.DB) (t *Tx, err error) {
	own := originOf(pool).own
	err = own.pastDeadConnections(func() (err error) {
		t, err = begin(ctx, own, pool)
		return err
	})
	return t, err
}

func begin(ctx context.Context, own *ownPool, pool *gorm.DB) (*Tx, error) {
	conn, err := own.Conn(ctx)
	if err != nil {
		return nil, err
	}
	t := &Tx{own: own, conn: conn, lookout: lookout{stop: func() {}}}
	ctx, t.hooks = WithCommitHooks(ctx)
	t.ctx, t.abort = context.WithCancelCause(ctx)
	tx, err := conn.BeginTx(t.ctx, readCommitted)
	if err != nil {
		t.abort(nil)
		_ = conn.Close()
		return nil, err
	}
	on := func(connPool gorm.ConnPool) *gorm.DB {
		db := pool.Session(&gorm.Session{NewDB: true, Context: t.ctx, SkipDefaultTransaction: true})
		db.Statement.ConnPool = connPool
		return db
	}
	t.watched = &watchedTx{Tx: tx, lookout: &t.lookout}
	t.DB, t.WorkDB = on(tx), on(t.watched)
	// Frees the connection even if the application's code never returns.
	t.unwatch = context.AfterFunc(t.ctx, func() { _ = conn.Close() })
	if err := t.findBackend(); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// findBackend also pins the settings behind a pooler, where each transaction may have another session.
func (t *Tx) findBackend() error {
	pooled := t.own.pools.Pooled()
	if pooled {
		if err := t.watched.Tx.QueryRowContext(t.ctx, pinning(t.own.pins, true)).Scan(&t.backend); err != nil {
			return err
		}
	}
	return t.conn.Raw(func(driverConn any) error {
		conn := driverConn.(*stdlib.Conn).Conn()
		if pooled {
			conn.PgConn().CustomData()[backendKey] = t.backend
		}
		t.backend = backendOf(conn)
		return nil
	})
}

// Context ends when the transaction does, or is made to. Work in the transaction is called with it.
func (t *Tx) Context() context.Context { return t.ctx }

// Commit commits. After an Unreachable error, the commit may still have happened.
func (t *Tx) Commit() error {
	if t.conn == nil {
		return nil
	}
	// The backend is about to be someone else's.
	if t.lookout.stop(); t.lookout.gaveWay.Load() {
		return ErrGaveWay
	}
	if t.guarded {
		if err := t.DB.Exec("CLOSE rundesk_guard").Error; err != nil {
			return err
		}
	}
	return t.hooks.Run(t.watched.Tx.Commit())
}

// lend readies the transaction for an application's code.
func (t *Tx) lend() error {
	var statements string
	if !t.guarded {
		// Makes any COMMIT but Rundesk's fail, or it would land other targets' effects without their
		// checkpoint. PostgreSQL runs the query of a held cursor at commit, and this one's is an error.
		statements += "DECLARE rundesk_guard NO SCROLL CURSOR WITH HOLD FOR SELECT current_setting('work must not COMMIT on r.DB');"
	}
	if !t.timed {
		statements += "SET LOCAL statement_timeout TO DEFAULT"
	}
	if t.guarded, t.timed = true, true; statements == "" {
		return nil
	}
	return t.DB.Exec(statements).Error
}

// LiftTimeout frees Rundesk's own statements from the role's statement_timeout, until the next Call.
func (t *Tx) LiftTimeout() error {
	if !t.timed {
		return nil
	}
	t.timed = false
	return t.DB.Exec("SET LOCAL statement_timeout = 0").Error
}

// Close rolls back whatever is not committed and frees the connection. It may be called twice.
func (t *Tx) Close() {
	if t.conn == nil {
		return
	}
	t.lookout.stop()
	t.unwatch()
	_ = t.watched.Tx.Rollback()
	_ = t.conn.Close()
	t.abort(nil)
}

// Savepoints is how many have been kept in this transaction, by the application's code and by Mark.
func (t *Tx) Savepoints() int { return t.watched.snapshot().savepoints + t.marks }

// ErrNeedsSavepoints says that work has rolled back to a savepoint that SkipSavepoints left out.
var ErrNeedsSavepoints = errors.New("the work needs its savepoints")

// SkipSavepoints has GORM's nested transactions go without one once there are many, or no longer. Each that writes stays with
// its transaction even once released, and past 64 of them the whole database slows down.
func (t *Tx) SkipSavepoints(skip bool) { t.watched.skip.Store(skip) }

// Mark keeps what has been done so far, and sets a savepoint that BackToMark returns to.
func (t *Tx) Mark() error {
	// First, or going back would close the guard's cursor.
	if err := t.lend(); err != nil || t.marks > 0 && !t.markUsed {
		return err
	}
	statement := "SAVEPOINT rundesk_mark"
	if t.marks > 0 {
		statement = "RELEASE rundesk_mark; " + statement
	}
	t.marks, t.markUsed = t.marks+1, false
	return t.DB.Exec(statement).Error
}

// BackToMark takes back what has been done since the last Mark.
func (t *Tx) BackToMark() error {
	t.markUsed = false
	return t.DB.Exec("ROLLBACK TO rundesk_mark").Error
}

// CheckDeferred checks the constraints that would otherwise wait for the commit.
func (t *Tx) CheckDeferred() error {
	return t.DB.Exec("SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED").Error
}

// Verdict is how a call of the application's code ended.
type Verdict struct {
	// Failure is the code's own failure, panics included.
	Failure error
	// Dirty is set if any statement went through WorkDB.
	Dirty bool
}

// Call runs the application's code. An error is the transaction's trouble and
// not the code's, whatever the code made of it: a lost connection or a deadlock.
func (t *Tx) Call(code func() error) (Verdict, error) {
	if err := t.lend(); err != nil {
		return Verdict{}, err
	}
	t.watched.reset()
	failure := fault.Catch(code)
	t.WorkDB.Error = nil // GORM keeps some errors on the handle, where the next call would find them.
	seen := t.watched.snapshot()
	verdict := Verdict{Failure: failure, Dirty: seen.used}
	switch {
	case t.gaveWay(seen.err, failure):
		return verdict, ErrGaveWay
	case seen.missedSavepoint:
		return verdict, ErrNeedsSavepoints
	case !seen.used:
		return verdict, nil
	}
	t.markUsed = true
	status := t.status()
	ownDeadline := errors.Is(seen.err, context.DeadlineExceeded) || errors.Is(seen.err, context.Canceled)
	switch {
	case status == statusClosed && !ownDeadline:
		return verdict, fmt.Errorf("%w: %w", ErrInterrupted, errors.Join(seen.err, failure))
	case Contended(seen.err) && (status != statusOpen || failure != nil):
		return verdict, seen.err
	case Contended(failure) && status != statusOpen:
		return verdict, failure
	case failure != nil:
	case seen.triedToEnd:
		verdict.Failure = errNotYours
	case status == statusBusy:
		verdict.Failure = errors.New("the work left rows open")
	case status != statusOpen:
		verdict.Failure = errors.Join(errors.New("the work returned no error, but left its transaction aborted or ended"), seen.err)
	case seen.savepoint != "":
		// GORM never releases the savepoints of a nested Transaction, and each holds shared memory.
		return verdict, t.DB.Exec("RELEASE " + seen.savepoint).Error
	}
	return verdict, nil //nolint:nilerr // The code's failure is in the verdict.
}

const (
	statusOpen   = 'T' // PostgreSQL's letter for a healthy transaction
	statusClosed = 0
	statusBusy   = 1
)

func (t *Tx) status() byte {
	var status byte = statusClosed
	_ = t.conn.Raw(func(driverConn any) error { // An error leaves statusClosed, which is its meaning.
		switch conn := driverConn.(*stdlib.Conn).Conn().PgConn(); {
		case conn.IsClosed():
		case conn.IsBusy():
			status = statusBusy
		default:
			status = conn.TxStatus()
		}
		return nil
	})
	return status
}
