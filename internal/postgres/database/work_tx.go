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

// workTx is the transaction as the application's code sees it, beneath Tx.WorkDB.
// It records how each statement went, and refuses to commit or roll back.
type workTx struct {
	*sql.Tx

	monitor        *lockMonitor
	skipSavepoints atomic.Bool
	// sent counts the statements of the whole transaction, but for those sent through one that the work has prepared.
	sent        atomic.Int64
	hasPrepared atomic.Bool
	mu          sync.Mutex // guards activity
	activity    callActivity
}

// FailedStatement is a statement of the work's, with the error that it met.
type FailedStatement struct {
	SQL  string
	Args []any
	Err  error
}

// LastFailedStatement returns the last statement to fail on a Tx.WorkDB during its latest Call, or the zero value. It has
// PostgreSQL's own error, whatever GORM or the application's code has made of that.
func LastFailedStatement(workDB *gorm.DB) FailedStatement {
	watched, ok := workDB.Statement.ConnPool.(*workTx)
	if !ok {
		return FailedStatement{}
	}
	activity := watched.snapshot()
	return FailedStatement{SQL: activity.query, Args: activity.args, Err: activity.err}
}

// MayHaveWritten reports whether a Tx.WorkDB has sent anything but a SELECT during its latest Call.
func MayHaveWritten(workDB *gorm.DB) bool {
	watched, ok := workDB.Statement.ConnPool.(*workTx)
	return !ok || watched.snapshot().mayHaveWritten
}

// StatementsSent returns how many statements have gone through WorkDB. exact is false if there may have been more.
func (t *Tx) StatementsSent() (sent int, exact bool) {
	return int(t.work.sent.Load()), !t.work.hasPrepared.Load()
}

// isSelect reports whether a query is one statement that begins with SELECT.
func isSelect(query string) bool {
	const word = "SELECT"
	query = strings.TrimSpace(query)
	return len(query) > len(word) && strings.EqualFold(query[:len(word)], word) && !strings.Contains(query, ";")
}

// statementStart is when a statement was sent, and how long its transaction had waited for locks by then.
type statementStart struct {
	began        time.Time
	waitedBefore time.Duration
}

// beforeStatement records when a statement starts. After a timeout it keeps the start of the statement that timed out.
func (w *workTx) beforeStatement() {
	w.sent.Add(1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if SQLState(w.activity.err) != Cancelled {
		w.activity.lastStart = w.now()
	}
}

func (w *workTx) now() statementStart {
	return statementStart{time.Now(), time.Duration(w.monitor.waited.Load())}
}

// callActivity is what the work has done with its transaction during one Call.
type callActivity struct {
	// lastStart is the start of the latest statement, or of one that has timed out.
	lastStart statementStart
	// used is set by any statement, and triedToEnd by Commit or Rollback.
	used, triedToEnd bool
	// mayHaveWritten is set by any statement but a SELECT.
	mayHaveWritten bool
	// omitted are the SAVEPOINT statements that were not sent. neededOmitted is set by a rollback to one of them.
	omitted       []string
	neededOmitted bool

	// err is the last error that was not merely "transaction is aborted". query and args are its statement.
	err   error
	query string
	args  []any
	// firstSavepoint is GORM's first SAVEPOINT statement. Releasing that savepoint releases the later ones too.
	firstSavepoint string
	// savepoints counts those of the whole transaction, and not only of this call.
	savepoints int
}

// reset begins the record of a new Call.
func (w *workTx) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity = callActivity{savepoints: w.activity.savepoints, lastStart: w.now()}
}

func (w *workTx) snapshot() callActivity {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.activity
}

// afterStatement records that the transaction was used, with the statement's error or the savepoint that it set.
func (w *workTx) afterStatement(query string, args []any, err error) {
	const alreadyAborted = "25P02"
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity.used = true
	w.activity.mayHaveWritten = w.activity.mayHaveWritten || !isSelect(query)
	switch {
	case err != nil && SQLState(err) != alreadyAborted:
		w.activity.err, w.activity.query, w.activity.args = err, query, args
	case err == nil && strings.HasPrefix(query, "SAVEPOINT "):
		w.activity.savepoints++
		if w.activity.firstSavepoint == "" && isGormSavepoint(query) {
			w.activity.firstSavepoint = query
		}
	}
}

// isGormSavepoint recognizes the statement that begins one of GORM's nested transactions.
func isGormSavepoint(query string) bool {
	digits, ok := strings.CutPrefix(query, "SAVEPOINT sp")
	return ok && len(digits) > 6 && strings.Trim(digits, "0123456789") == ""
}

// keptSavepoints is how many a transaction may have before any is skipped.
const keptSavepoints = 32

// omitSavepoint reports whether to leave a statement unsent, because it sets a savepoint past keptSavepoints or rolls back
// to such a one.
func (w *workTx) omitSavepoint(query string) bool {
	savepoint, rollsBack := strings.CutPrefix(query, "ROLLBACK TO ")
	if !isGormSavepoint(savepoint) {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if rollsBack {
		missed := slices.Contains(w.activity.omitted, savepoint)
		w.activity.neededOmitted = w.activity.neededOmitted || missed
		return missed
	}
	if w.activity.savepoints < keptSavepoints {
		return false
	}
	w.activity.omitted = append(w.activity.omitted, savepoint)
	return true
}

func (w *workTx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	w.hasPrepared.Store(true)
	statement, err := w.Tx.PrepareContext(ctx, query)
	w.afterStatement("", nil, err)
	return statement, err
}

func (w *workTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if w.skipSavepoints.Load() && w.omitSavepoint(query) {
		return driver.RowsAffected(0), nil
	}
	w.beforeStatement()
	result, err := w.Tx.ExecContext(ctx, query, args...)
	w.afterStatement(query, args, err)
	return result, err
}

func (w *workTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	w.beforeStatement()
	rows, err := w.Tx.QueryContext(ctx, query, args...)
	w.afterStatement(query, args, err)
	return rows, err
}

func (w *workTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	w.beforeStatement()
	row := w.Tx.QueryRowContext(ctx, query, args...)
	w.afterStatement(query, args, row.Err())
	return row
}

func (w *workTx) StmtContext(ctx context.Context, statement *sql.Stmt) *sql.Stmt {
	w.hasPrepared.Store(true)
	w.afterStatement("", nil, nil)
	return w.Tx.StmtContext(ctx, statement)
}

var errWorkEndedTx = errors.New("r.DB is Rundesk's transaction: return nil to keep its changes, or an error to drop them")

func (w *workTx) Commit() error   { return w.refuseToEnd() }
func (w *workTx) Rollback() error { return w.refuseToEnd() }

// refuseToEnd fails the call even if the error is ignored: code that rolled back does not want its writes kept.
func (w *workTx) refuseToEnd() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.activity.used, w.activity.triedToEnd = true, true
	return errWorkEndedTx
}
