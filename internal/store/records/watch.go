package records

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Watch notices when work in a transaction writes to a table more than once
// for each of some locked records. A copy of one that was read beforehand may then be stale.
type Watch struct {
	table *Table
	keys  []string
	// As they were at the start: the backend's count of writes, and where the records' rows were.
	Writes int64
	Places string
	Rows   int64
}

// family is a subquery of the table's id, and those of its partitions and of the tables that inherit from it.
func (t *Table) family(db *gorm.DB) clause.Expr {
	return gorm.Expr(`WITH RECURSIVE family(id) AS (SELECT ?::regclass::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id)
		SELECT id FROM family`, t.QuotedName(db))
}

// Watchable reports whether the table can be watched. A view has no row places,
// a foreign table's writes are not counted, and counting can be switched off.
func (t *Table) Watchable(db *gorm.DB) (watchable bool, err error) {
	err = db.Raw("SELECT bool_and(relkind IN ('r', 'p')) AND current_setting('track_counts')::boolean FROM pg_class WHERE oid IN (?)",
		t.family(db)).Scan(&watchable).Error
	return watchable, err
}

func (t *Table) writes(db *gorm.DB) clause.Expr {
	return gorm.Expr("(SELECT sum(pg_stat_get_xact_tuples_updated(id) + pg_stat_get_xact_tuples_deleted(id)) FROM (?) AS members)", t.family(db))
}

// Watch begins to watch records that tx has locked.
func (t *Table) Watch(tx *gorm.DB, keys []string) (*Watch, error) {
	w := &Watch{}
	err := tx.Raw("SELECT ? AS writes, coalesce(array_agg(ctid), '{}')::text AS places, count(*) AS rows FROM ? WHERE ?",
		t.writes(tx), clause.Table{Name: t.schema.Table}, t.KeyIn(keys)).Scan(w).Error
	w.table, w.keys = t, keys
	return w, err
}

// Overlapped reports whether the table has had more writes since than the watched records that have changed.
func (w *Watch) Overlapped(tx *gorm.DB) (bool, error) {
	t := w.table
	var now struct{ Writes, Unchanged int64 }
	err := tx.Raw("SELECT ? AS writes, count(*) AS unchanged FROM ? WHERE ctid = ANY(?::tid[]) AND ?",
		t.writes(tx), clause.Table{Name: t.schema.Table}, w.Places, t.KeyIn(w.keys)).Scan(&now).Error
	return now.Writes-w.Writes > w.Rows-now.Unchanged, err
}
