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
// still lists. Retries, an import's remaining rows and a record's history all ask here.

// positionRange is the positions from From up to, but not including, To.
type positionRange struct{ From, To int64 }

// unsettledRanges returns the positions that a finished run did not settle, in order.
// Such a run lists no calls, since its ending recorded them as failures.
func unsettledRanges(run *models.Run) []positionRange {
	if run.Position >= run.Total {
		return nil
	}
	return []positionRange{{From: run.Position, To: run.Total}}
}

// settledColumns are the columns of a run that isSettledSQL reads.
const settledColumns = "position, calls"

// isSettledSQL returns the condition that a run, finished or not, has settled a target.
// run names a row that has settledColumns, and position is an SQL expression.
func isSettledSQL(run, position string) string {
	return fmt.Sprintf(`%[2]s < %[1]s.position
		AND NOT EXISTS (SELECT FROM jsonb_array_elements(%[1]s.calls) AS call WHERE (call->>'p')::bigint = %[2]s)`, run, position)
}

// unsettledKeys is a subquery of the keys, as text, of the targets that a finished run did not settle.
// The rows of a run over a whole file have no selection, and their keys are their positions.
func unsettledKeys(run *models.Run) clause.Expr {
	keys := gorm.Expr("SELECT NULL::text AS key WHERE FALSE")
	for _, unsettled := range unsettledRanges(run) {
		first, last := unsettled.From, unsettled.To-1
		if run.SelectionID == nil {
			keys = gorm.Expr("? UNION ALL SELECT generate_series(?::bigint, ?::bigint)::text", keys, first, last)
			continue
		}
		keys = gorm.Expr(fmt.Sprintf(`? UNION ALL
			SELECT key FROM rundesk.selection_packs, unnest(coalesce(int_keys::text[], text_keys)) WITH ORDINALITY AS packed(key, nth)
			WHERE selection_id = ? AND number BETWEEN ? AND ? AND number::bigint * %d + nth - 1 BETWEEN ? AND ?`, packSize),
			keys, run.SelectionID, first/packSize, last/packSize, first, last)
	}
	return keys
}

// UnsettledRows yields the rows that a finished import did not reach, in order.
// Each is an index among the rows of its file, from 0.
func UnsettledRows(db *gorm.DB, run *models.Run) iter.Seq2[int64, error] {
	return func(yield func(int64, error) bool) {
		rows := RowIndexesOf(run)
		for _, unsettled := range unsettledRanges(run) {
			for position := unsettled.From; position < unsettled.To; position++ {
				index, err := rows.At(db, position)
				if !yield(index, err) || err != nil {
					return
				}
			}
		}
	}
}
