package runstore

import (
	"fmt"
	"iter"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/models"
)

// A target is settled once the run has recorded how it ended, well or not. Only this file knows how
// to tell which those are: the targets below the run's position, but for the outside calls that it
// still lists and the ranges that its lanes still hold. Retries, an import's remaining rows and a record's history all ask here.

// settledColumns are the columns of a run that isSettledSQL reads.
const settledColumns = "position, calls"

// isSettledSQL returns the condition that a run, finished or not, has settled a target.
// run names a row that has id and settledColumns, and position is an SQL expression.
func isSettledSQL(run, position string) string {
	return fmt.Sprintf(`%[2]s < %[1]s.position
		AND NOT EXISTS (SELECT FROM jsonb_array_elements(%[1]s.calls) AS call WHERE (call->>'p')::bigint = %[2]s)
		AND NOT EXISTS (SELECT FROM rundesk.run_lanes AS lane WHERE lane.run_id = %[1]s.id AND %[2]s >= lane.position AND %[2]s < lane.until)`, run, position)
}

// unsettledRanges is a subquery of the ranges, from position up to until, of the targets that a finished run did not settle.
// Such a run lists no calls, since its ending recorded them as failures.
func unsettledRanges(run *models.Run) clause.Expr {
	return gorm.Expr("SELECT ?::bigint AS position, ?::bigint AS until UNION ALL SELECT position, until FROM rundesk.run_lanes WHERE run_id = ?",
		run.Position, run.Total, run.ID)
}

// unsettledKeys is a subquery of the keys, as text, of those targets.
// The rows of a run over a whole file have no selection, and their keys are their positions.
func unsettledKeys(run *models.Run) clause.Expr {
	if run.SelectionID == nil {
		return gorm.Expr("SELECT generate_series(position, until - 1)::text AS key FROM ( ? ) AS unsettled", unsettledRanges(run))
	}
	return gorm.Expr(fmt.Sprintf(`
		SELECT key FROM ( ? ) AS unsettled
			JOIN rundesk.selection_packs ON selection_id = ? AND position < until AND number BETWEEN position / %[1]d AND (until - 1) / %[1]d,
			unnest(coalesce(int_keys::text[], text_keys)) WITH ORDINALITY AS packed(key, nth)
		WHERE number::bigint * %[1]d + nth - 1 BETWEEN position AND until - 1`, packSize), unsettledRanges(run), run.SelectionID)
}

// UnsettledRows yields the rows that a finished import did not reach, in order.
// Each is an index among the rows of its file, from 0.
func UnsettledRows(db *gorm.DB, run *models.Run) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		var ranges []struct{ Position, Until int64 }
		if err := db.Raw("? ORDER BY position", unsettledRanges(run)).Scan(&ranges).Error; err != nil {
			yield(0, err)
			return
		}
		rows := RowIndexesOf(run)
		for _, unsettled := range ranges {
			for position := unsettled.Position; position < unsettled.Until; position++ {
				index, err := rows.At(db, position)
				if !yield(index, err) || err != nil {
					return
				}
			}
		}
	}
}
