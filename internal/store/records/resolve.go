package records

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Resolved says which of some keys have a row in a set. No record is loaded to find that out.
type Resolved struct {
	table       *Table
	withDeleted bool
	// rows has each key that was found. It is nil if the key is unique, and all were.
	rows map[string]resolvedRow
	// identity is the SQL that tells a row from others with its key. It is nil if none is needed, or there is none.
	identity *clause.Expr
}

type resolvedRow struct {
	Key, Identity string
	// Shared is set if the key does not lead to one row that can be picked.
	Shared bool
}

// Resolve finds which of some distinct keys have a row in the set.
func (q Query) Resolve(keys []string) (Resolved, error) {
	t := q.Table
	resolved := Resolved{table: t, withDeleted: q.withDeleted}
	info, err := t.Info(q.db)
	if err != nil {
		return resolved, err
	}
	set := q.Where(t.KeyIn(keys))
	if info.UniqueKey {
		// Mostly all are there, and counting them is much quicker than listing them.
		count, err := set.Count()
		if err != nil || count == int64(len(keys)) {
			return resolved, err
		}
	}
	identity := gorm.Expr("''")
	if !info.UniqueKey && len(info.RowKey()) > 0 {
		identity = gorm.Expr(`ROW( ? )::text COLLATE "C"`, columnList(t.Columns(info.RowKey())))
		resolved.identity = &identity
	}
	var found []resolvedRow
	err = set.DB().Select("? AS key, min( ? ) AS identity, count(*) > 1 AS shared", t.KeyText(), identity).
		Clauses(clause.GroupBy{Columns: t.keyColumns()}).Scan(&found).Error
	if err != nil {
		return resolved, err
	}
	var shared SharedKeys
	if resolved.identity == nil {
		if shared, err = q.SharedKeys(keys); err != nil {
			return resolved, err
		}
	}
	resolved.rows = make(map[string]resolvedRow, len(found))
	for _, row := range found {
		_, elsewhere := shared[row.Key]
		row.Shared = row.Shared || elsewhere
		resolved.rows[row.Key] = row
	}
	return resolved, nil
}

// Has reports whether one of the resolved keys has a row. It returns ErrSharedKey if that cannot be told from another.
func (r Resolved) Has(key string) (bool, error) {
	if r.rows == nil {
		return true, nil
	}
	row, found := r.rows[key]
	if row.Shared {
		return false, ErrSharedKey
	}
	return found, nil
}

// HasAll reports whether the table's key is unique, and every one of the keys has a row.
func (r Resolved) HasAll() bool { return r.rows == nil }

// condition holds for the rows that were found for some of the keys, and for no other with the same key.
func (r Resolved) condition(keys []string) clause.Expr {
	if r.identity == nil {
		return r.table.KeyIn(keys)
	}
	identities := make([]string, len(keys))
	for i, key := range keys {
		identities[i] = r.rows[key].Identity
	}
	return gorm.Expr("? AND ? IN (SELECT unnest(?::text[]))", r.table.KeyIn(keys), *r.identity, ArrayLiteral(identities))
}
