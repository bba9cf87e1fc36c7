package database

import (
	"errors"
)

// ErrNeedsSavepoints says that work has rolled back to a savepoint that SkipSavepoints left out.
var ErrNeedsSavepoints = errors.New("the work needs its savepoints")

// Savepoint sets the savepoint that RollbackToSavepoint returns to, in place of the previous one.
// If the work has sent nothing since that one, it is reused.
func (t *Tx) Savepoint() error {
	// First, or a rollback to the savepoint would close the commit guard's cursor.
	if err := t.prepareForWork(); err != nil {
		return err
	}
	if t.ownSavepoints > 0 && !t.usedSinceSavepoint {
		return nil
	}
	statement := "SAVEPOINT rundesk_mark"
	if t.ownSavepoints > 0 {
		statement = "RELEASE rundesk_mark; " + statement
	}
	t.ownSavepoints++
	t.usedSinceSavepoint = false
	return t.DB.Exec(statement).Error
}

// RollbackToSavepoint takes back what has been done since the last call of Savepoint.
func (t *Tx) RollbackToSavepoint() error {
	t.usedSinceSavepoint = false
	return t.DB.Exec("ROLLBACK TO rundesk_mark").Error
}

// SavepointCount returns how many savepoints the transaction has had, the work's and Rundesk's together.
func (t *Tx) SavepointCount() int { return t.work.snapshot().savepoints + t.ownSavepoints }

// SkipSavepoints turns on or off the omission of savepoints for GORM's nested transactions, past the first keptSavepoints.
// Each savepoint that writes stays with its transaction even once released, and past 64 of them the whole database slows
// down. If the work rolls back to an omitted one, Call returns ErrNeedsSavepoints.
func (t *Tx) SkipSavepoints(skip bool) { t.work.skipSavepoints.Store(skip) }
