package records

import (
	"cmp"
	"encoding/json"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// This file has the conditions on keys that searches and filters use.

// KeyIsAnyOf is the condition that a record's key is one of some keys. Unlike KeyIn, it takes whatever ParseKey does without an
// error, and an index serves it as one side of an OR.
func (t *Table) KeyIsAnyOf(keys []string) clause.Expr {
	conditions := make([]clause.Expr, len(keys))
	for i, key := range keys {
		var equalities []clause.Expr
		for j, text := range t.KeyParts(key) {
			equalities = append(equalities, t.keyPart(j).equals(t.Column(t.key[j].DBName), text))
		}
		conditions[i] = AllOf(equalities)
	}
	return AnyOf(conditions)
}

func (p keyPart) equals(column clause.Column, text string) clause.Expr {
	switch {
	case p.kind() == integerKey && p.Category != Strings:
		return gorm.Expr("? = ?::bigint", column, text)
	case p.kind() == uuidKey, p.Category == Strings, p.timeLayout() != "":
		return gorm.Expr("? = ?", column, text)
	}
	// Only PostgreSQL knows which texts the type can read.
	return gorm.Expr(p.textSQL("?")+" = ?", column, text)
}

// FewKeys lists the keys of a set that has at most limit records. few is false for a larger one.
func (q Query) FewKeys(limit int) (keys []string, few bool, err error) {
	n, keys, err := q.CountAndList(int64(limit), limit)
	return keys, n <= int64(limit), err
}

// CountAndList counts the set as far as one more than bound, and lists its keys if there are at most few.
func (q Query) CountAndList(bound int64, few int) (n int64, keys []string, err error) {
	if _, err := q.Table.Info(q.db); err != nil || q.err != nil {
		return 0, nil, cmp.Or(q.err, err)
	}
	// A view's row may lack its key.
	keyed := q.DB().Where("ROW( ? ) IS NOT NULL", columnList(q.Table.keyColumns())).Select("? AS key", q.Table.KeyText()).Limit(int(bound) + 1)
	var found struct {
		N    int64
		Keys string
	}
	err = q.db.Raw("SELECT count(*) AS n, CASE WHEN count(*) BETWEEN 1 AND ? THEN to_json(array_agg(key))::text ELSE '[]' END AS keys FROM (?) AS found",
		few, keyed).Scan(&found).Error
	if err != nil {
		return 0, nil, err
	}
	err = json.Unmarshal([]byte(found.Keys), &keys)
	return found.N, keys, err
}

// HoldsAnyOf is the condition that some columns hold one of some keys of another table, which has been inspected.
func (q Query) HoldsAnyOf(columns []string, other *Table, keys []string) (clause.Expr, error) {
	if len(keys) == 0 {
		return gorm.Expr("FALSE"), nil
	}
	if len(columns) > 1 {
		return other.HeldBy(q.Table.Columns(columns), keys), nil
	}
	reference, err := q.Stored(columns[0])
	return reference.IsKeyOf(other, keys), err
}

// IsKeyOf is the condition that the operand is one of some keys of an inspected table, whose key is one column.
func (o Operand) IsKeyOf(table *Table, keys []string) clause.Expr {
	key := table.keyPart(0)
	switch {
	case o.Category != key.Category && o.Category != "":
		// An application may keep a number or a UUID as text.
		return gorm.Expr("?::text = ANY(?::text[])", o.SQL, ArrayLiteral(keys))
	case table.IntegerKeys() && o.BaseTypeID != key.BaseTypeID:
		return gorm.Expr("? = ANY(?::bigint[])", o.SQL, ArrayLiteral(keys))
	}
	// PostgreSQL looks a value up in a long list by hash only if both are of one type.
	return gorm.Expr("? = ANY(?)", o.SQL, ArrayLiteral(keys))
}

// LooksUp is RefersTo, worked out for one record at a time. That suits a query that will stop after a few records, where
// PostgreSQL might first read the whole of other.
func (q Query) LooksUp(columns []string, other Query) (clause.Expr, error) {
	info, err := other.Table.Info(q.db)
	if err != nil {
		return clause.Expr{}, err
	}
	if !info.UniqueKey {
		return q.RefersTo(columns, other) // No index may serve the look-up.
	}
	found, err := q.Joined(columns, other, Operand{SQL: gorm.Expr("TRUE")})
	return found.SQL, err
}
