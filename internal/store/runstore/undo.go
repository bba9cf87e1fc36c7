package runstore

import (
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/models"
)

// UndoTargets says which changes an undo takes. What an earlier undo has put back is never among them.
type UndoTargets struct {
	Chain *Chain
	// Runs are those of the chain whose changes are taken, oldest first.
	Runs []*models.Run
	// Keys, if not nil, narrows them to some targets, and LeftBy to those that an undo did not put back.
	Keys   []string
	LeftBy *models.Run
}

// PackChanged is Pack for an undo. The newest change comes first, since one record may have taken a unique value that another gave up.
func PackChanged(tx *gorm.DB, selectionID string, targets UndoTargets, integerKeys bool) (int64, error) {
	wanted := gorm.Expr("TRUE")
	switch {
	case targets.Keys != nil:
		wanted = gorm.Expr("key IN (SELECT unnest(?::text[]))", records.ArrayLiteral(targets.Keys))
	case targets.LeftBy != nil:
		wanted = gorm.Expr("key IN (?)", RetryKeys(targets.LeftBy, models.RetryUnfinished))
	}
	changed := gorm.Expr(`SELECT key, nth_run, coalesce(number, 0) AS number, upto, nth
		FROM unnest(?::uuid[]) WITH ORDINALITY AS chain(run_id, nth_run) JOIN rundesk.run_changes USING (run_id),
			unnest(keys) WITH ORDINALITY AS changed(key, nth)
		WHERE ?`, idsOf(targets.Runs), wanted)
	if targets.Chain.PutBack() > 0 {
		// Grouped and not joined: the planner cannot know how many keys either side has, and might compare each with each.
		changed = gorm.Expr(`SELECT key, max(nth_run) AS nth_run, max(number) AS number, max(upto) AS upto, max(nth) AS nth
			FROM (? UNION ALL SELECT key, NULL, NULL, NULL, NULL FROM (?) AS put_back) AS both_sides
			GROUP BY key HAVING bool_and(nth IS NOT NULL)`, changed, succeededKeys(targets.Chain.Undos, gorm.Expr("TRUE")))
	}
	if integerKeys {
		changed = gorm.Expr("SELECT key::bigint AS key, nth_run, number, upto, nth FROM (?) AS as_text", changed)
	}
	return packKeys(tx, selectionID, changed, "nth_run DESC, number DESC, upto DESC, nth DESC", integerKeys)
}

// idsOf returns the ids of some runs as an array for SQL.
func idsOf(runs []*models.Run) string {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.ID
	}
	return records.ArrayLiteral(ids)
}

// succeededKeys is a subquery of the targets on which some runs succeeded, as key and run_id, from the packs that meet a condition.
func succeededKeys(runs []*models.Run, packs clause.Expr) clause.Expr {
	position := fmt.Sprintf("(number::bigint * %d + nth - 1)", packSize)
	return gorm.Expr(`SELECT key, run.id AS run_id
		FROM rundesk.runs AS run JOIN rundesk.selection_packs USING (selection_id),
			unnest(coalesce(int_keys::text[], text_keys)) WITH ORDINALITY AS packed(key, nth)
		WHERE run.id = ANY(?::uuid[]) AND run.succeeded > 0 AND ? AND `+isSettledSQL("run", position)+`
			AND (run.succeeded = run.total OR NOT EXISTS (
				SELECT FROM rundesk.run_failures AS failure WHERE failure.run_id = run.id AND failure.position = `+position+` OFFSET 0))`,
		idsOf(runs), packs)
}

// PutBackBy returns the id of the undo that put back each of some keys, for those that have been. Only the packs in their range are opened.
func (c *Chain) PutBackBy(db *gorm.DB, keys []string) (map[string]string, error) {
	if c.PutBack() == 0 || len(keys) == 0 {
		return nil, nil
	}
	inRange := gorm.Expr(`CASE WHEN int_keys IS NULL
		THEN high_key COLLATE "C" >= (SELECT min(key COLLATE "C") FROM wanted) AND low_key COLLATE "C" <= (SELECT max(key COLLATE "C") FROM wanted)
		ELSE high_key::bigint >= (SELECT min(key::bigint) FROM wanted) AND low_key::bigint <= (SELECT max(key::bigint) FROM wanted) END`)
	var found []struct{ Key, RunID string }
	err := db.Raw(`WITH wanted AS (SELECT unnest(?::text[]) AS key)
		SELECT key, run_id FROM (?) AS put_back WHERE (key IN (SELECT key FROM wanted)) IS TRUE`,
		records.ArrayLiteral(keys), succeededKeys(c.Undos, inRange)).Scan(&found).Error
	by := make(map[string]string, len(found))
	for _, row := range found {
		by[row.Key] = row.RunID
	}
	return by, err
}

// NotChanged returns those of some keys that none of some runs has changed.
func NotChanged(db *gorm.DB, runs []*models.Run, keys []string) (rest []string, err error) {
	err = db.Raw("SELECT unnest(?::text[]) EXCEPT SELECT unnest(keys) FROM rundesk.run_changes WHERE run_id = ANY(?::uuid[])",
		records.ArrayLiteral(keys), idsOf(runs)).Scan(&rest).Error
	return rest, err
}

// Selects reports whether a selection has every one of some keys.
func Selects(db *gorm.DB, selectionID *string, keys []string) (all bool, err error) {
	err = db.Raw(`SELECT NOT EXISTS (SELECT unnest(?::text[])
		EXCEPT SELECT unnest(coalesce(int_keys::text[], text_keys)) FROM rundesk.selection_packs WHERE selection_id = ?)`,
		records.ArrayLiteral(keys), selectionID).Scan(&all).Error
	return all, err
}

// Freezing is when and how a selection was frozen.
type Freezing struct {
	CreatedAt time.Time
	Ticked    bool
}

// FreezingOf returns the zero Freezing for a selection that is gone.
func FreezingOf(db *gorm.DB, selectionID *string) (f Freezing, err error) {
	err = db.Raw("SELECT created_at, ticked FROM rundesk.selections WHERE id = ?", selectionID).Scan(&f).Error
	return f, err
}
