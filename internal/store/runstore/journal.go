package runstore

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/journal"
	"github.com/rundesk/rundesk/internal/store/records"
)

// RecordUnits stores what a chunk of a journaled run has written, in its transaction, and returns
// for how many targets. upto is the position at which the chunk ends.
func (c *Claim) RecordUnits(tx *gorm.DB, upto int64, units []journal.Unit) (targets int64, err error) {
	return recordUnits(tx, c.Run.ID, c.Lane(), upto, units)
}

// recordUnits counts each lane's rows apart, so that lanes do not wait for one another.
func recordUnits(tx *gorm.DB, runID string, lane int, upto int64, units []journal.Unit) (targets int64, err error) {
	if len(units) == 0 {
		return 0, nil
	}
	encoded, err := journal.Encode(units)
	if err != nil {
		return 0, err
	}
	keys := journal.Keys(units)
	var chunk int64
	err = tx.Raw("INSERT INTO rundesk.run_changes (run_id, upto, size, keys, changes, journal) SELECT ?, ?, ?, ?, '[]', ? FROM rundesk.prefer_lz4() RETURNING number",
		runID, upto, len(keys), records.ArrayLiteral(keys), encoded).Scan(&chunk).Error
	if err != nil {
		return 0, err
	}
	for _, written := range journal.Summarize(units) {
		if err := countWritten(tx, runID, lane, chunk, written); err != nil {
			return 0, err
		}
	}
	return int64(len(keys)), nil
}

// countWritten lists a chunk's rows of one table, and adds them to the run's counts, less those that it had changed before.
func countWritten(tx *gorm.DB, runID string, lane int, chunk int64, written *journal.Written) error {
	return tx.Exec(`
		WITH listed AS (
			INSERT INTO rundesk.journal_rows (run_id, chunk, table_name, row_id) SELECT @run, @chunk, @table, unnest(CAST(@rows AS text[]))
		)
		INSERT INTO rundesk.journal_counts AS counts (run_id, table_name, lane, label, added, changed, deleted)
		VALUES (@run, @table, @lane, @label, @added, @changed - rundesk.count_journal_rows(@run, @table, @changedRows), @deleted)
		ON CONFLICT (run_id, table_name, lane) DO UPDATE
		SET added = counts.added + excluded.added, changed = counts.changed + excluded.changed, deleted = counts.deleted + excluded.deleted`,
		map[string]any{
			"run": runID, "lane": lane, "chunk": chunk, "table": written.Table, "label": written.Label,
			"added": written.Added, "changed": written.Changed, "deleted": written.Deleted,
			"rows":        records.ArrayLiteral(slices.Concat(written.ChangedRows, written.OtherRows)),
			"changedRows": records.ArrayLiteral(written.ChangedRows),
		}).Error
}

// JournalCounts returns what a run has written so far, table by table. Its cost does not grow with the run.
// rowsKept is false once the rows themselves have been deleted.
func JournalCounts(db *gorm.DB, runID string) (counts []journal.Count, rowsKept bool, err error) {
	var found []struct {
		journal.Count
		RowsKept bool
	}
	err = db.Raw(`
		SELECT table_name AS table, min(label) AS label, sum(added) AS added, sum(changed) AS changed, sum(deleted) AS deleted, bool_and(rows_kept) AS rows_kept
		FROM rundesk.journal_counts WHERE run_id = ? GROUP BY table_name ORDER BY min(id)`, runID).Scan(&found).Error
	for _, row := range found {
		counts, rowsKept = append(counts, row.Count), row.RowsKept
	}
	return counts, rowsKept, err
}

// unitsOf returns the units of one chunk. It has none if it was not journaled.
func unitsOf(db *gorm.DB, chunk ChunkID) ([]journal.Unit, error) {
	var encoded []byte
	err := db.Raw("SELECT (SELECT journal FROM rundesk.run_changes WHERE run_id = ? AND upto = ?)", chunk.RunID, chunk.Upto).Row().Scan(&encoded)
	if err != nil || encoded == nil {
		return nil, err
	}
	return journal.Decode(encoded)
}

// ExpireJournals deletes the rows that runs have recorded, once nothing can be undone with them: they are copies of
// an application's data, perhaps of data that was meant to be deleted. A run goes together with its retries and its undos.
func (s *Store) ExpireJournals(ctx context.Context) error {
	db := s.db.WithContext(ctx)
	var runIDs []string
	err := db.Raw(`
		SELECT unnest(array_agg(id)) FROM rundesk.runs AS kept WHERE id IN (SELECT run_id FROM rundesk.journal_counts WHERE rows_kept)
		GROUP BY lineage
		HAVING max(finished_at + undo_for_ms * interval '1 millisecond') < now()
			AND lineage NOT IN (SELECT lineage FROM rundesk.runs WHERE finished_at IS NULL)
			AND lineage NOT IN (SELECT lineage FROM rundesk.approvals WHERE closed_at IS NULL)`).Scan(&runIDs).Error
	if err != nil {
		return err
	}
	for ids := range slices.Chunk(runIDs, runsPerDelete) {
		// A chunk takes its rows of journal_rows with it.
		const chunksAtOnce = 10
		err := s.inBatches(ctx, "DELETE FROM rundesk.run_changes WHERE ctid = ANY(ARRAY(SELECT ctid FROM rundesk.run_changes WHERE run_id IN ? LIMIT ?))", ids, chunksAtOnce)
		if err != nil {
			return err
		}
		if err := db.Exec("UPDATE rundesk.journal_counts SET rows_kept = FALSE WHERE run_id IN ?", ids).Error; err != nil {
			return err
		}
	}
	// Only a session that has turned the triggers on by hand commits rows here.
	return db.Exec("DELETE FROM rundesk.journal_staging").Error
}
