package records

import (
	"encoding/json"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// A model's key need not be its table's: in shelves(store_id, id), each store has a shelf 1.

// ErrSharedKey refuses a record that cannot be told from another row with the same key.
var ErrSharedKey = fault.New(fault.Conflict, "More than one record has this key, so Rundesk cannot tell which is meant.")

// RowIdentity picks one of several rows with the same key: it holds the row's values of TableInfo.RowKey, as text. It is
// nil if the row cannot be picked.
type RowIdentity map[string]string

// SharedKeys maps each key that several rows have to the row that is meant.
type SharedKeys map[string]RowIdentity

// SharedKeys finds which of keys the table has several rows for, and for each, which of those rows is in the set.
func (q Query) SharedKeys(keys []string) (SharedKeys, error) {
	t := q.Table
	info, err := t.Info(q.db)
	if err != nil || info.UniqueKey {
		return nil, err
	}
	var shared []string
	err = q.db.Raw("SELECT ? FROM ? WHERE ? GROUP BY ? HAVING count(*) > 1",
		t.KeyText(), clause.Table{Name: t.schema.Table}, t.KeyIn(keys), columnList(t.keyColumns())).Scan(&shared).Error
	if err != nil {
		return nil, err
	}
	rows := SharedKeys{}
	for _, key := range shared {
		rows[key] = nil
	}
	if len(shared) == 0 || len(info.RowKey()) == 0 {
		return rows, nil
	}
	var pairs []clause.Expr
	for _, name := range info.RowKey() {
		pairs = append(pairs, gorm.Expr("?::text, min(?::text)", name, t.Column(name)))
	}
	// A key with more than one row in the set itself keeps its nil.
	var found []struct{ Key, Row string }
	err = q.DB().Select("? AS key, json_build_object(?)::text AS row", t.KeyText(), joinExprs(", ", pairs)).
		Where(t.KeyIn(shared)).Clauses(clause.GroupBy{Columns: t.keyColumns()}).Having("count(*) = 1").Scan(&found).Error
	if err != nil {
		return nil, err
	}
	for _, one := range found {
		var row RowIdentity
		if err := json.Unmarshal([]byte(one.Row), &row); err != nil {
			return nil, err
		}
		rows[one.Key] = row
	}
	return rows, nil
}

// OnlyIdentified is the condition that a row's key is not among the shared ones, or that it is the row meant by its key.
func (t *Table) OnlyIdentified(rows SharedKeys) clause.Expr {
	allowed := []clause.Expr{gorm.Expr("NOT (?)", t.KeyIn(slices.Sorted(maps.Keys(rows))))}
	for key, row := range rows {
		if row == nil {
			continue
		}
		same := []clause.Expr{t.KeyIn([]string{key})}
		for _, name := range slices.Sorted(maps.Keys(row)) {
			same = append(same, t.Equals(name, row[name]))
		}
		allowed = append(allowed, joinExprs(" AND ", same))
	}
	return AnyOf(allowed)
}

// identityColumns lists the columns that tell the table's rows apart, as far as any do.
func (t *Table) identityColumns(info *TableInfo) []string {
	if info.UniqueKey || len(info.RowKey()) == 0 {
		return t.KeyNames()
	}
	return info.RowKey()
}
