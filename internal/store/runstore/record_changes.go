package runstore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/declared/kinds"
	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/models"
)

// This file finds the stored chunks that have changed one record, whichever run they are of.

// RecordChunk is a stored chunk that has changed a record.
type RecordChunk struct {
	// Order is higher for a later chunk.
	Order int64
	Run   *models.Run
	At    time.Time
	// Units is set for a journaled run, and Edits for any other. They have the whole chunk.
	Units []journal.Unit
	Edits []records.Change
}

// JournaledChunks is a source for [RecordChunks]: the chunks that have written some rows of a table, of the runs that one of among has.
func JournaledChunks(among []*gorm.DB, table string, rowIDs []string) clause.Expr {
	visible := make([]clause.Expr, len(among))
	for i, runs := range among {
		visible[i] = gorm.Expr("EXISTS (?)", runs.Model(&models.Run{}).Select("1").Where("id = written.run_id"))
	}
	return gorm.Expr(`SELECT DISTINCT run_id, chunk AS "order", NULL::bigint AS upto
		FROM rundesk.journal_rows AS written WHERE table_name = ? AND row_id = ANY(?::text[]) AND ?`,
		table, records.ArrayLiteral(rowIDs), records.AnyOf(visible))
}

// EditedChunks is a source for [RecordChunks]: the chunks of an Edit, or of its undo, that have changed a record. among is as for [RecordHistory].
func EditedChunks(among []*gorm.DB, key string, integerKeys bool) clause.Expr {
	edits := make([]*gorm.DB, len(among))
	for i, runs := range among {
		edits[i] = runs.Where("changed > 0")
	}
	// The release before did not number its chunks. They come first, in the order of their runs.
	return gorm.Expr(`SELECT run_id, coalesce(number, (extract(epoch FROM created_at) * 1000000)::bigint + ?) AS "order", upto
		FROM (?) AS settled, LATERAL (
			SELECT run_id, upto, number, keys FROM rundesk.run_changes WHERE run_id = settled.id AND upto > place ORDER BY upto LIMIT 1
		) AS chunk WHERE ? = ANY(keys)`,
		int64(math.MinInt64/2), settledIn(edits, kinds.With(func(t kinds.Traits) bool { return t.RecordsChanges }), key, integerKeys), key)
}

// RecordChunks returns up to limit chunks of some sources, latest first, from an Order down. It stops short of PageBytes.
// next is the Order of the one after them, or 0 if there is none. It takes two statements.
func RecordChunks(db *gorm.DB, sources []clause.Expr, from int64, limit int) (chunks []RecordChunk, next int64, err error) {
	all := gorm.Expr("(?)", sources[0])
	for _, source := range sources[1:] {
		all = gorm.Expr("? UNION ALL (?)", all, source)
	}
	var found []struct {
		RunID     string
		Order     int64
		WrittenAt *time.Time
		Wanted    bool
		Journal   []byte
		Changes   string
	}
	err = db.Raw(`
		SELECT run_id, "order", written_at, wanted, CASE WHEN wanted THEN journal END AS journal, CASE WHEN wanted THEN changes::text ELSE '' END AS changes
		FROM (
			SELECT latest.run_id, "order", chunk.*, row_number() OVER running = 1 OR row_number() OVER running <= ?
				AND sum(coalesce(octet_length(journal), pg_column_size(changes))) OVER running <= ? AS wanted
			FROM (SELECT * FROM (?) AS sources WHERE "order" <= ? ORDER BY "order" DESC LIMIT ?) AS latest, LATERAL (
				(SELECT written_at, journal, changes FROM rundesk.run_changes WHERE run_id = latest.run_id AND upto = latest.upto)
				UNION ALL
				(SELECT written_at, journal, changes FROM rundesk.run_changes WHERE latest.upto IS NULL AND run_id = latest.run_id AND number = "order" LIMIT 1)
			) AS chunk
			WINDOW running AS (ORDER BY "order" DESC)
		) AS measured ORDER BY "order" DESC`, limit, PageBytes, all, from, limit+1).Scan(&found).Error
	if err != nil || len(found) == 0 {
		return nil, 0, err
	}
	var runIDs []string
	for _, stored := range found {
		runIDs = append(runIDs, stored.RunID)
	}
	runs, err := Table.All(db).Load(slices.Compact(runIDs))
	if err != nil {
		return nil, 0, err
	}
	for _, stored := range found {
		if !stored.Wanted {
			return chunks, stored.Order, nil
		}
		run, ok := runs[stored.RunID].(*models.Run)
		if !ok {
			continue
		}
		chunk := RecordChunk{Order: stored.Order, Run: run, At: *cmp.Or(stored.WrittenAt, run.FinishedAt, &run.CreatedAt)}
		if stored.Journal != nil {
			chunk.Units, err = journal.Decode(stored.Journal)
		} else {
			err = json.Unmarshal([]byte(stored.Changes), &chunk.Edits)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("read the changes of run %s: %w", run.ID, err)
		}
		chunks = append(chunks, chunk)
	}
	return chunks, 0, nil
}
