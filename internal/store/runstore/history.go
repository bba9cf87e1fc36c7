package runstore

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/models"
)

// RecentRuns is how many of a resource's latest runs are searched for a record.
const RecentRuns = 1000

// HistoryEntry is one line of a record's history: a run that has settled it. Disposition is empty if it succeeded there.
type HistoryEntry struct {
	Run         *models.Run
	Disposition models.Disposition
}

// RecordHistory returns the latest runs that have settled a record, newest first. Each of among is a query of
// runs on one resource, and is searched through its own index. Only a pack whose range of keys holds the record's is opened.
func RecordHistory(db *gorm.DB, among []*gorm.DB, key string, integerKeys bool, limit int) ([]HistoryEntry, error) {
	var found []struct {
		ID          string
		Disposition models.Disposition
	}
	settled := settledIn(among, kinds.With(func(t kinds.Traits) bool { return t.InRecordHistory }), key, integerKeys)
	err := db.Raw(`
		SELECT id, coalesce((SELECT disposition FROM rundesk.run_failures WHERE run_id = settled.id AND position = place), '') AS disposition
		FROM (?) AS settled ORDER BY created_at DESC LIMIT ?`, settled, limit).Scan(&found).Error
	if err != nil || len(found) == 0 {
		return nil, err
	}
	ids := make([]string, len(found))
	for i, entry := range found {
		ids[i] = entry.ID
	}
	runs, err := Table.All(db).Load(ids)
	var entries []HistoryEntry
	for _, entry := range found {
		if run, ok := runs[entry.ID].(*models.Run); ok {
			entries = append(entries, HistoryEntry{run, entry.Disposition})
		}
	}
	return entries, err
}

// settledIn is a subquery of the recent runs of some kinds that have settled a record: their id and created_at, and its place among their targets.
func settledIn(among []*gorm.DB, listedKinds []models.Kind, key string, integerKeys bool) clause.Expression {
	recent := clause.Expr{SQL: strings.Join(slices.Repeat([]string{"(?)"}, len(among)), " UNION ALL ")}
	for _, runs := range among {
		recent.Vars = append(recent.Vars, runs.Model(&models.Run{}).Select("id, selection_id, created_at, "+settledColumns).
			Where("kind IN ?", listedKinds).Order("created_at DESC").Limit(RecentRuns))
	}
	return gorm.Expr("SELECT recent.id, created_at, place FROM (?) AS recent, LATERAL (?) AS packed WHERE "+isSettledSQL("recent", "place"),
		recent, placeIn("recent.selection_id", key, integerKeys))
}

// placeIn is a subquery of a key's place in the selection that some SQL names. It has no row if the key is not there.
func placeIn(selectionID, key string, integerKeys bool) clause.Expr {
	// Ranges of integers overlap only where they end alike: see widenOverlapping. Those of text may, under another collation.
	column, low, high, wanted, candidates := "text_keys", `low_key COLLATE "C"`, `high_key COLLATE "C"`, "?::text", "LIMIT ALL"
	if integerKeys {
		column, low, high, wanted, candidates = "int_keys", "low_key::bigint", "high_key::bigint", "?::bigint", "FETCH FIRST ROW WITH TIES"
	}
	return gorm.Expr(fmt.Sprintf(`
		SELECT number::bigint * %[5]d + array_position(%[1]s, %[4]s) - 1 AS place FROM (
			SELECT number, low_key, %[1]s FROM rundesk.selection_packs
			WHERE selection_id = %[7]s AND %[1]s IS NOT NULL AND %[3]s >= %[4]s ORDER BY %[3]s %[6]s
		) AS candidate
		WHERE CASE WHEN %[2]s <= %[4]s THEN %[4]s = ANY(%[1]s) END LIMIT 1`,
		column, low, high, wanted, packSize, candidates, selectionID), key, key, key, key)
}
