package runstore

import (
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/models"
)

// RetryKeys is a subquery of the keys, as text, that a retry of a finished run takes.
func RetryKeys(run *models.Run, scope models.RetryScope) clause.Expr {
	const failures = "SELECT key FROM rundesk.run_failures WHERE run_id = ? AND "
	if scope == models.RetryUncertain {
		return gorm.Expr(failures+"disposition = 'uncertain'", run.ID)
	}
	return gorm.Expr(failures+"disposition <> 'uncertain' UNION (?)", run.ID, unsettledKeys(run))
}

// Retried is what the retries of a run, and theirs in turn, have done.
type Retried struct {
	RunID     string
	Succeeded int64
	// Completed is set if any of them has.
	Completed bool
}

// RetriesOf sums up the retries of those of some runs that have any, in one query.
func RetriesOf(db *gorm.DB, runIDs []string) (retried []Retried, err error) {
	err = db.Raw(`
		WITH RECURSIVE later AS (
			SELECT retry_of AS run_id, id, succeeded, state FROM rundesk.runs WHERE retry_of IN ? AND retry_scope <> 'undo'
			UNION ALL SELECT run_id, runs.id, runs.succeeded, runs.state
			FROM rundesk.runs JOIN later ON runs.retry_of = later.id WHERE retry_scope <> 'undo'
		) SELECT run_id, sum(succeeded)::bigint AS succeeded, bool_or(state = 'completed') AS completed FROM later GROUP BY run_id`, runIDs).
		Scan(&retried).Error
	return retried, err
}

// PackRows is Pack for the retry of an import: the rows that failed or were not reached.
// Its keys are indexes among the file's rows, from 0.
func PackRows(tx *gorm.DB, selectionID string, retried *models.Run) (int64, error) {
	// A failure's own key is the row's number as people see it, so the index comes from its position.
	failed := gorm.Expr("SELECT position AS key FROM rundesk.run_failures WHERE run_id = ?", retried.ID)
	if retried.SelectionID != nil {
		// That run was itself a retry, whose selection holds the index for each position.
		failed = gorm.Expr(fmt.Sprintf(`SELECT key FROM rundesk.selection_packs, unnest(int_keys) WITH ORDINALITY AS packed(key, nth)
			WHERE selection_id = ? AND number::bigint * %d + nth - 1 IN (?)`, packSize), retried.SelectionID, failed)
	}
	rows := gorm.Expr("? UNION SELECT key::bigint FROM (?) AS unsettled", failed, unsettledKeys(retried))
	return packKeys(tx, selectionID, rows, "key", true)
}
