package records

import (
	"slices"
	"strconv"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// sortedSet is a set with the column that it is sorted by, ahead of its key.
type sortedSet struct {
	Query
	column clause.Column
}

// derivedColumn is the name under which a derived value is sorted by.
const derivedColumn = "rundesk_sorted"

func (q Query) sortedBy(request PageRequest) sortedSet {
	if request.Derived == nil {
		return sortedSet{q, q.Table.Column(request.Sort)}
	}
	// OFFSET keeps PostgreSQL from working the value out again for each mention of it.
	valued := q.DB().Select("?, ? AS "+derivedColumn, columnList(q.Table.keyColumns()), request.Derived.SQL)
	set := q.Table.FromSubquery(q.db, valued.Clauses(noPullUp{}).Session(&gorm.Session{})).WithDeleted()
	return sortedSet{set, q.Table.Column(derivedColumn)}
}

// noPullUp is OFFSET 0, which GORM's own Offset leaves out.
type noPullUp struct{}

func (noPullUp) Name() string { return "LIMIT" }

func (n noPullUp) MergeClause(c *clause.Clause) { c.Name, c.Expression = "", n }

func (noPullUp) Build(builder clause.Builder) { _, _ = builder.WriteString("OFFSET 0") }

// positionsAfter lists up to limit positions that follow from, or the first ones if that is nil.
func (s sortedSet) positionsAfter(descending bool, from *sortPosition, limit int) ([]sortPosition, error) {
	var positions []sortPosition
	for _, keyRange := range s.rangesAfter(descending, from) {
		var found []sortPosition
		err := s.DB().Select("? AS key, ?::text AS value", s.Table.KeyText(), s.column).
			Where(keyRange).Order(s.order(descending)).Limit(limit - len(positions)).Scan(&found).Error
		if err != nil {
			return nil, err
		}
		positions = append(positions, found...)
		if len(positions) == limit {
			break
		}
	}
	return positions, nil
}

// countAfter counts the positions that follow from, up to limit.
func (s sortedSet) countAfter(descending bool, from *sortPosition, limit int) (count int, err error) {
	for _, keyRange := range s.rangesAfter(descending, from) {
		// In order, or PostgreSQL may read much of the table to find that many.
		found, err := s.countOf(s.DB().Select("1").Where(keyRange).Order(s.order(descending)).Limit(limit - count))
		if count += int(found); err != nil || count == limit {
			return count, err
		}
	}
	return count, nil
}

func (s sortedSet) order(descending bool) clause.OrderBy {
	columns := s.Table.keyColumns()
	if s.column != columns[0] {
		columns = slices.Insert(columns, 0, s.column)
	}
	return orderBy(columns, descending)
}

// rangesAfter returns the conditions for what follows a position, in the order to read them. NULL sorts as the greatest
// value, and has a range of its own because an OR would keep PostgreSQL off the index.
func (s sortedSet) rangesAfter(descending bool, from *sortPosition) []clause.Expr {
	if from == nil {
		return []clause.Expr{gorm.Expr("TRUE")}
	}
	beyond := ">"
	if descending {
		beyond = "<"
	}
	var parts []clause.Expr
	for _, part := range s.Table.KeyParts(from.Key) {
		parts = append(parts, gorm.Expr("?", part))
	}
	keyColumns := s.Table.keyColumns()
	key, fromKey := columnList(keyColumns), joinExprs(", ", parts)
	keyBeyond := gorm.Expr("( ? ) "+beyond+" ( ? )", key, fromKey)
	if s.column == keyColumns[0] {
		return []clause.Expr{keyBeyond}
	}
	if from.Value == nil {
		ranges := []clause.Expr{gorm.Expr("? IS NULL AND ?", s.column, keyBeyond)}
		if descending {
			ranges = append(ranges, gorm.Expr("? IS NOT NULL", s.column))
		}
		return ranges
	}
	ranges := []clause.Expr{gorm.Expr("( ?, ? ) "+beyond+" ( ?, ? )", s.column, key, *from.Value, fromKey)}
	if !descending {
		ranges = append(ranges, gorm.Expr("? IS NULL", s.column))
	}
	return ranges
}

// SortedKeys is Keys, with the order of a page. Only the sort of the request counts.
func (q Query) SortedKeys(request PageRequest) (keys *gorm.DB, order string, err error) {
	t := q.Table
	info, err := t.Info(q.db)
	if err != nil {
		return nil, "", err
	}
	if request.Derived == nil && !q.hasColumn(info, request.Sort) {
		return nil, "", errNotStored(request.Sort)
	}
	s, direction := q.sortedBy(request), ""
	if request.Descending {
		direction = " DESC"
	}
	key := t.KeyText()
	if t.IntegerKeys() {
		key = gorm.Expr("?", t.keyColumns()[0])
	}
	selected, order := gorm.Expr("? AS key, ? AS sorted", key, s.column), "sorted"+direction
	for i, column := range t.tieBreakers(info, request) {
		part := "part" + strconv.Itoa(i)
		selected, order = gorm.Expr("?, ? AS "+part, selected, column), order+", "+part+direction
	}
	keys = s.DB()
	if !info.UniqueKey {
		// A view's rows may share a key, or lack a part of it.
		selected = gorm.Expr("DISTINCT ON ( ? ) ?", columnList(t.keyColumns()), selected)
		keys = keys.Where("ROW( ? ) IS NOT NULL", columnList(t.keyColumns()))
	}
	return keys.Select("?", selected), order, q.err
}

// tieBreakers are the columns that order the records which sort alike: the key's, unless a unique index shows that there are
// none. PostgreSQL can then read such an index as (tenant_id, sku) with nothing to sort, which is four times as quick.
func (t *Table) tieBreakers(info *TableInfo, request PageRequest) []clause.Column {
	varies := func(name string) bool { return name != request.Sort && !slices.Contains(request.Fixed, name) }
	rulesOutTies := func(unique []string) bool { return !slices.ContainsFunc(unique, varies) }
	if request.Derived == nil && slices.ContainsFunc(info.RowKeys, rulesOutTies) {
		return nil
	}
	return t.keyColumns()
}
