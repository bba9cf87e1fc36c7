package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/fault"
)

// ErrInterrupted says that the connection was lost while an application's code ran.
var ErrInterrupted = errors.New("the database connection was lost")

// Tx is a READ COMMITTED transaction that an application's code works in.
type Tx struct {
	// DB is for Rundesk's own statements.
	DB *gorm.DB
	// Lent is for the application's, which Call watches.
	Lent *gorm.DB

	conn    *sql.Conn
	watched *watchedTx
	unwatch func() bool
	guarded bool
	sequel  *Sequel
	// marks counts the savepoints of Mark. markUsed is set once a call has sent a statement after the last.
	marks    int
	markUsed bool
}

// Begin starts a transaction, which is rolled back as soon as ctx ends.
func Begin(ctx context.Context, pool *gorm.DB) (*Tx, error) {
	ctx, sequel := WithSequel(ctx)
	sqlDB, err := pool.DB()
	if err != nil {
		return nil, err
	}
	conn, err := sqlDB.Conn(ctx)
	if err != nil {
		return nil, err
	}
	tx, err := conn.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	on := func(connPool gorm.ConnPool) *gorm.DB {
		db := pool.Session(&gorm.Session{NewDB: true, Context: ctx, SkipDefaultTransaction: true})
		db.Statement.ConnPool = connPool
		return db
	}
	watched := &watchedTx{Tx: tx}
	return &Tx{
		DB: on(tx), Lent: on(watched), conn: conn, watched: watched, sequel: sequel,
		// Frees the connection even if the application's code never returns.
		unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() }),
	}, nil
}

// Commit commits. After an Unreachable error, the commit may still have happened.
func (t *Tx) Commit() error {
	if t.conn == nil {
		return nil
	}
	if t.guarded {
		if err := t.DB.Exec("CLOSE rundesk_guard").Error; err != nil {
			return err
		}
	}
	return t.sequel.Run(t.watched.Tx.Commit())
}

// guard makes any COMMIT but Rundesk's fail, or it would land other targets'
// effects without their checkpoint. PostgreSQL runs the query of a held cursor
// at commit, and this one's is an error.
func (t *Tx) guard() error {
	if t.guarded {
		return nil
	}
	t.guarded = true
	return t.DB.Exec("DECLARE rundesk_guard NO SCROLL CURSOR WITH HOLD FOR SELECT current_setting('work must not COMMIT on r.DB')").Error
}

// Close rolls back whatever is not committed and frees the connection. It may be called twice.
func (t *Tx) Close() {
	if t.conn == nil {
		return
	}
	t.unwatch()
	_ = t.watched.Tx.Rollback()
	_ = t.conn.Close()
}

// Savepoints is how many have been kept in this transaction, by the application's code and by Mark.
func (t *Tx) Savepoints() int { return t.watched.snapshot().savepoints + t.marks }

// Mark keeps what has been done so far, and sets a savepoint that BackToMark returns to.
func (t *Tx) Mark() error {
	// First, or going back would close the guard's cursor.
	if err := t.guard(); err != nil || t.marks > 0 && !t.markUsed {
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
	// Dirty is set if any statement went through Lent.
	Dirty bool
}

// Call runs the application's code. An error is the transaction's trouble and
// not the code's, whatever the code made of it: a lost connection or a deadlock.
func (t *Tx) Call(code func() error) (Verdict, error) {
	if err := t.guard(); err != nil {
		return Verdict{}, err
	}
	t.watched.reset()
	failure := fault.Catch(code)
	t.Lent.Error = nil // GORM keeps some errors on the handle, where the next call would find them.
	seen := t.watched.snapshot()
	verdict := Verdict{Failure: failure, Dirty: seen.used}
	if !seen.used {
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

// watchedTx notes what goes through it, and refuses to end the transaction.
type watchedTx struct {
	*sql.Tx

	mu   sync.Mutex
	seen traffic
}

type traffic struct {
	used       bool
	triedToEnd bool
	err        error  // the last that was not merely "transaction is aborted"
	savepoint  string // the first of this call
	savepoints int    // over the whole transaction
}

func (w *watchedTx) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = traffic{savepoints: w.seen.savepoints}
}

func (w *watchedTx) snapshot() traffic {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

func (w *watchedTx) note(query string, err error) {
	const alreadyAborted = "25P02"
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.used = true
	switch {
	case err != nil && Code(err) != alreadyAborted:
		w.seen.err = err
	case err == nil && strings.HasPrefix(query, "SAVEPOINT "):
		w.seen.savepoints++
		if w.seen.savepoint == "" && isGormSavepoint(query) {
			w.seen.savepoint = query
		}
	}
}

func isGormSavepoint(query string) bool {
	digits, ok := strings.CutPrefix(query, "SAVEPOINT sp")
	return ok && len(digits) > 6 && strings.Trim(digits, "0123456789") == ""
}

func (w *watchedTx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	statement, err := w.Tx.PrepareContext(ctx, query)
	w.note("", err)
	return statement, err
}

func (w *watchedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	result, err := w.Tx.ExecContext(ctx, query, args...)
	w.note(query, err)
	return result, err
}

func (w *watchedTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := w.Tx.QueryContext(ctx, query, args...)
	w.note(query, err)
	return rows, err
}

func (w *watchedTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	row := w.Tx.QueryRowContext(ctx, query, args...)
	w.note(query, row.Err())
	return row
}

func (w *watchedTx) StmtContext(ctx context.Context, statement *sql.Stmt) *sql.Stmt {
	w.note("", nil)
	return w.Tx.StmtContext(ctx, statement)
}

var errNotYours = errors.New("r.DB is Rundesk's transaction: return nil to keep its changes, or an error to drop them")

func (w *watchedTx) Commit() error   { return w.refuseToEnd() }
func (w *watchedTx) Rollback() error { return w.refuseToEnd() }

// refuseToEnd fails the call even if the error is ignored: code that rolled back does not want its writes kept.
func (w *watchedTx) refuseToEnd() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.used, w.seen.triedToEnd = true, true
	return errNotYours
}
