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
