package records

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// WriteWatch notices when work writes to a table other than once to each of the records that it
// was given. A copy of one of those that was read beforehand may then be stale.
type WriteWatch struct {
	table *Table
	keys  []string
	start watchStart
}

// watchStart is how things stood when a watch began.
type watchStart struct {
	// Writes is the backend's count of rows updated or deleted in the table.
	Writes int64
	// Ctids is an array of where the watched rows were, and Rows its length. An update moves a row.
	Ctids string
	Rows  int64
}

// tableTree is a subquery of the table's OID, and those of its partitions and of the tables that inherit from it.
func (t *Table) tableTree(db *gorm.DB) clause.Expr {
	return gorm.Expr(`WITH RECURSIVE family(id) AS (SELECT ?::regclass::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id)
		SELECT id FROM family`, t.QuotedName(db))
}

// Watchable reports whether WatchWrites works on the table. A view has no ctids, a foreign table's writes are not counted,
// and counting can be switched off.
func (t *Table) Watchable(db *gorm.DB) (watchable bool, err error) {
	err = db.Raw("SELECT bool_and(relkind IN ('r', 'p')) AND current_setting('track_counts')::boolean FROM pg_class WHERE oid IN (?)",
		t.tableTree(db)).Scan(&watchable).Error
	return watchable, err
}

// writeCount is a subquery of how many of the table's rows this backend has updated or deleted. Only differences mean
// anything.
func (t *Table) writeCount(db *gorm.DB) clause.Expr {
	return gorm.Expr("(SELECT sum(pg_stat_get_xact_tuples_updated(id) + pg_stat_get_xact_tuples_deleted(id)) FROM (?) AS members)", t.tableTree(db))
}

// WatchWrites begins to watch records that tx has locked.
func (t *Table) WatchWrites(tx *gorm.DB, keys []string) (*WriteWatch, error) {
	w := &WriteWatch{table: t, keys: keys}
	err := tx.Raw("SELECT ? AS writes, coalesce(array_agg(ctid), '{}')::text AS ctids, count(*) AS rows FROM ? WHERE ?",
		t.writeCount(tx), clause.Table{Name: t.schema.Table}, t.KeyIn(keys)).Scan(&w.start).Error
	return w, err
}

// HasExtraWrites reports whether the table has had more writes since the watch began than there are watched records that
// have changed.
func (w *WriteWatch) HasExtraWrites(tx *gorm.DB) (bool, error) {
	t := w.table
	var now struct{ Writes, Unchanged int64 }
	err := tx.Raw("SELECT ? AS writes, count(*) AS unchanged FROM ? WHERE ctid = ANY(?::tid[]) AND ?",
		t.writeCount(tx), clause.Table{Name: t.schema.Table}, w.start.Ctids, t.KeyIn(w.keys)).Scan(&now).Error
	writes := now.Writes - w.start.Writes
	changed := w.start.Rows - now.Unchanged
	return writes > changed, err
}

// Untouched reports whether it is certain that tx, which has locked the rows of some keys, has not updated or deleted any.
func (t *Table) Untouched(tx *gorm.DB, keys []string) (bool, error) {
	info, err := t.Info(tx)
	// A view has no unique key, and no xmin either.
	if err != nil || !info.UniqueKey {
		return false, err
	}
	var older int
	err = tx.Raw("SELECT count(*) FROM ? WHERE ? AND age(xmin) > 0", clause.Table{Name: t.schema.Table}, t.KeyIn(keys)).Scan(&older).Error
	return older == len(keys), err
}
