package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// watchedTx notes what goes through it, and refuses to end the transaction.
type watchedTx struct {
	*sql.Tx

	lookout *lookout
	skip    atomic.Bool
	mu      sync.Mutex
	seen    traffic
}

// Rejection is a statement that has failed.
type Rejection struct {
	SQL  string
	Args []any
	Err  error
}

// LastRejection returns the last statement that has failed on a lent handle, in its latest call.
// It has PostgreSQL's own error, whatever GORM or the application's code has made of that.
func LastRejection(lent *gorm.DB) Rejection {
	watched, ok := lent.Statement.ConnPool.(*watchedTx)
	if !ok {
		return Rejection{}
	}
	seen := watched.snapshot()
	return Rejection{SQL: seen.query, Args: seen.args, Err: seen.err}
}

// start is when a statement was sent, and how long its transaction had waited for locks by then.
type start struct {
	began        time.Time
	waitedBefore time.Duration
}

// sending is called before each statement.
func (w *watchedTx) sending() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if Code(w.seen.err) != Cancelled {
		w.seen.last = w.now()
	}
}

func (w *watchedTx) now() start { return start{time.Now(), time.Duration(w.lookout.waited.Load())} }

type traffic struct {
	// last is the start of the latest statement, or of one that has timed out.
	last       start
	used       bool
	triedToEnd bool
	// missedSavepoint is set by a rollback to one of the savepoints that were skipped.
	skipped         []string
	missedSavepoint bool

	err        error  // the last that was not merely "transaction is aborted"
	query      string // and its statement
	args       []any
	savepoint  string // the first of this call
	savepoints int    // over the whole transaction
}

func (w *watchedTx) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen = traffic{savepoints: w.seen.savepoints, last: w.now()}
}

func (w *watchedTx) snapshot() traffic {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

func (w *watchedTx) note(query string, args []any, err error) {
	const alreadyAborted = "25P02"
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.used = true
	switch {
	case err != nil && Code(err) != alreadyAborted:
		w.seen.err, w.seen.query, w.seen.args = err, query, args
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

// keptSavepoints is how many a transaction may have before any is skipped.
const keptSavepoints = 32

// skipped reports whether a statement is about a savepoint that is left out.
func (w *watchedTx) skipped(query string) bool {
	savepoint, rollsBack := strings.CutPrefix(query, "ROLLBACK TO ")
	if !isGormSavepoint(savepoint) {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if rollsBack {
		missed := slices.Contains(w.seen.skipped, savepoint)
		w.seen.missedSavepoint = w.seen.missedSavepoint || missed
		return missed
	}
	if w.seen.savepoints < keptSavepoints {
		return false
	}
	w.seen.skipped = append(w.seen.skipped, savepoint)
	return true
}

func (w *watchedTx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	statement, err := w.Tx.PrepareContext(ctx, query)
	w.note("", nil, err)
	return statement, err
}

func (w *watchedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if w.skip.Load() && w.skipped(query) {
		return driver.RowsAffected(0), nil
	}
	w.sending()
	result, err := w.Tx.ExecContext(ctx, query, args...)
	w.note(query, args, err)
	return result, err
}

func (w *watchedTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	w.sending()
	rows, err := w.Tx.QueryContext(ctx, query, args...)
	w.note(query, args, err)
	return rows, err
}

func (w *watchedTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	w.sending()
	row := w.Tx.QueryRowContext(ctx, query, args...)
	w.note(query, args, row.Err())
	return row
}

func (w *watchedTx) StmtContext(ctx context.Context, statement *sql.Stmt) *sql.Stmt {
	w.note("", nil, nil)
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
