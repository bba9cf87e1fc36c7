package database

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// ErrInterrupted says that the connection was lost while an application's code ran.
var ErrInterrupted = errors.New("the database connection was lost")

// CallResult is how a call of the application's code ended.
type CallResult struct {
	// Failure is the code's own error or panic, or its misuse of the transaction.
	Failure error
	// UsedDB is set if any statement went through WorkDB, so that a failure needs a rollback.
	UsedDB bool
}

// Call runs the application's code, which uses WorkDB. The code's own failure is in the result. The error is for
// what is not the code's fault, whatever the code returned: a lost connection, a deadlock, or having to give way.
func (t *Tx) Call(code func() error) (CallResult, error) {
	if err := t.prepareForWork(); err != nil {
		return CallResult{}, err
	}
	t.work.reset()
	failure := fault.Catch(code)
	t.WorkDB.Error = nil // GORM keeps some errors on the handle, where the next call would find them.
	activity := t.work.snapshot()
	result := CallResult{Failure: failure, UsedDB: activity.used}
	switch {
	case t.gaveWay(activity.err, failure):
		return result, ErrGaveWay
	case activity.neededOmitted:
		return result, ErrNeedsSavepoints
	case !activity.used:
		return result, nil
	}
	t.usedSinceSavepoint = true
	status := t.status()
	if err := transientError(status, activity.err, failure); err != nil {
		return result, err
	}
	if failure == nil {
		result.Failure = misuse(status, activity)
	}
	if result.Failure == nil && activity.firstSavepoint != "" {
		// GORM never releases the savepoints of a nested Transaction, and each holds shared memory.
		return result, t.DB.Exec("RELEASE " + activity.firstSavepoint).Error
	}
	return result, nil
}

// prepareForWork keeps the work from committing, and puts its statements under the role's statement_timeout.
func (t *Tx) prepareForWork() error {
	var statements string
	if !t.commitGuarded {
		// Makes any COMMIT but Rundesk's fail, or it would land other targets' effects without their
		// checkpoint. PostgreSQL runs the query of a held cursor at commit, and this one's is an error.
		statements += "DECLARE rundesk_guard NO SCROLL CURSOR WITH HOLD FOR SELECT current_setting('work must not COMMIT on r.DB');"
	}
	if !t.timeoutOn {
		statements += "SET LOCAL statement_timeout TO DEFAULT"
	}
	t.commitGuarded, t.timeoutOn = true, true
	if statements == "" {
		return nil
	}
	return t.DB.Exec(statements).Error
}

// transientError returns the lost connection or the contention that ended a call, or nil if neither did.
// statementErr is the error of the call's last failed statement, and failure what the call returned.
func transientError(status byte, statementErr, failure error) error {
	// pgx closes the connection when a statement's context ends, which is the work's own doing.
	ownDeadline := errors.Is(statementErr, context.DeadlineExceeded) || errors.Is(statementErr, context.Canceled)
	switch {
	case status == statusClosed && !ownDeadline:
		return fmt.Errorf("%w: %w", ErrInterrupted, errors.Join(statementErr, failure))
	case Contended(statementErr) && (status != statusOpen || failure != nil):
		return statementErr
	case Contended(failure) && status != statusOpen:
		return failure
	}
	return nil
}

// misuse returns why a call that reported success cannot be committed, or nil if it can.
func misuse(status byte, activity callActivity) error {
	switch {
	case activity.triedToEnd:
		return errWorkEndedTx
	case status == statusBusy:
		return errors.New("the work left rows open")
	case status != statusOpen:
		return errors.Join(errors.New("the work returned no error, but left its transaction aborted or ended"), activity.err)
	}
	return nil
}

// The states of a transaction after a call.
const (
	statusOpen   = 'T' // PostgreSQL's letter for a healthy transaction
	statusClosed = 0   // the connection is gone
	statusBusy   = 1   // a result is still being read
)

// status returns the state of the transaction as the driver knows it, without asking the server.
func (t *Tx) status() byte {
	var status byte = statusClosed
	_ = t.conn.Raw(func(driverConn any) error { // An error leaves statusClosed, which is its meaning.
		conn := driverConn.(*stdlib.Conn).Conn().PgConn()
		switch {
		case conn.IsClosed():
			status = statusClosed
		case conn.IsBusy():
			status = statusBusy
		default:
			status = conn.TxStatus()
		}
		return nil
	})
	return status
}
