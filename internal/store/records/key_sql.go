package records

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// This file writes and reads keys in SQL. Each function that takes columns uses each once, in order, so they can be placeholders.

// isBareKey reports whether a key is just what PostgreSQL writes for one column, and reads back.
func (t *Table) isBareKey() bool { return len(t.key) == 1 && t.keyPart(0).timeLayout() == "" }

// KeySQL is the SQL for a key as text, from the SQL of its columns.
func (t *Table) KeySQL(columns []string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		part := t.keyPart(i)
		parts[i] = part.textSQL(column)
		if len(columns) > 1 && part.mayNeedEscapes() {
			// replace refuses a collation that is not deterministic.
			parts[i] += ` COLLATE "C"`
			for _, e := range keyEscapes {
				parts[i] = fmt.Sprintf("replace(%s, chr(%d), '%s')", parts[i], e.plain[0], e.escaped)
			}
		}
	}
	return "(" + strings.Join(parts, " || '"+keySeparator+"' || ") + ")"
}

func (p keyPart) mayNeedEscapes() bool { return p.kind() == textKey && p.timeLayout() == "" }

// textSQL is format in SQL.
func (p keyPart) textSQL(column string) string {
	switch p.BaseTypeID {
	case pgtype.DateOID, pgtype.TimestampOID:
		return "(to_json(" + column + ") #>> '{}')"
	case pgtype.TimestamptzOID:
		return "(to_json(" + column + " AT TIME ZONE 'UTC') #>> '{}' || 'Z')"
	case pgtype.InetOID:
		return "abbrev(" + column + ")" // A cast would add /32.
	}
	return column + "::text"
}

// KeyAmongSQL is the SQL condition that some columns hold one of the keys that a FROM item gives as text.
func (t *Table) KeyAmongSQL(keys string, columns []string) string {
	equalities := make([]string, len(columns))
	for i, column := range columns {
		part, text := t.keyPart(i), "rundesk_keys.key"
		if len(columns) > 1 {
			text = fmt.Sprintf("split_part(%s, '%s', %d)", text, keySeparator, i+1)
		}
		if len(columns) > 1 && part.mayNeedEscapes() {
			for _, e := range slices.Backward(keyEscapes) {
				text = fmt.Sprintf("replace(%s, '%s', chr(%d))", text, e.escaped, e.plain[0])
			}
		}
		equalities[i] = column + " = " + text + "::" + part.castType()
	}
	return "EXISTS (SELECT FROM " + keys + " AS rundesk_keys(key) WHERE " + strings.Join(equalities, " AND ") + ")"
}

// castType is the type that a part's text is read as. An integer too large for its column then matches nothing.
func (p keyPart) castType() string {
	if p.Category != Strings && p.kind() == integerKey {
		return "bigint"
	}
	return cmp.Or(p.BaseType, "text")
}

// withColumns is the expression whose SQL write gives, with a placeholder for each column. before are the arguments of
// any placeholders ahead of those.
func withColumns(write func(columns []string) string, columns []clause.Column, before ...any) clause.Expr {
	expr := clause.Expr{SQL: write(slices.Repeat([]string{"?"}, len(columns))), Vars: before}
	for _, column := range columns {
		expr.Vars = append(expr.Vars, column)
	}
	return expr
}

// columnList is columns with commas between.
func columnList(columns []clause.Column) clause.Expr {
	return withColumns(func(placeholders []string) string { return strings.Join(placeholders, ", ") }, columns)
}

func (t *Table) keyColumns() []clause.Column { return t.Columns(t.KeyNames()) }

// KeyText is a record's key as text.
func (t *Table) KeyText() clause.Expr { return withColumns(t.KeySQL, t.keyColumns()) }

// KeyIn is the condition that a record's key is one of keys.
func (t *Table) KeyIn(keys []string) clause.Expr {
	if dense, ok := t.keyInRange(keys); ok {
		return dense
	}
	return t.HeldBy(t.keyColumns(), keys)
}

// HeldBy is the condition that some columns, of any table, hold one of this table's keys.
func (t *Table) HeldBy(columns []clause.Column, keys []string) clause.Expr {
	// One array argument: a list of placeholders fails past 65,535.
	array := ArrayLiteral(keys)
	switch {
	case t.IntegerKeys():
		return gorm.Expr("? = ANY(?::bigint[])", columns[0], array)
	case len(t.key) == 1:
		return gorm.Expr("? = ANY(?)", columns[0], array)
	}
	return t.heldAmong(columns, gorm.Expr("unnest(?::text[])", array))
}

// heldAmong is KeyAmongSQL as an expression.
func (t *Table) heldAmong(columns []clause.Column, keys clause.Expr) clause.Expr {
	if !t.HasKey() {
		return gorm.Expr("FALSE")
	}
	return withColumns(func(placeholders []string) string { return t.KeyAmongSQL("?", placeholders) }, columns, keys)
}

// Holds is the condition that some of the table's columns hold a key of the table to.
func (t *Table) Holds(columns []string, to *Table, key string) clause.Expr {
	equalities := make([]clause.Expr, len(columns))
	for i, part := range to.KeyParts(key) {
		equalities[i] = t.Equals(columns[i], part)
	}
	return joinExprs(" AND ", equalities)
}

// WithKeys narrows the set to the keys that a subquery gives as text.
func (q Query) WithKeys(subquery clause.Expr) Query {
	t := q.Table
	if _, err := t.Info(q.db); err != nil {
		q.err = errors.Join(q.err, err)
	}
	return q.Where(t.heldAmong(t.keyColumns(), gorm.Expr("(?)", subquery)))
}

// WithKeyArray narrows the query to the keys in one of two SQL arrays: integers if the table's keys are integers, and otherwise texts.
func (q Query) WithKeyArray(integers, texts string) Query {
	t := q.Table
	if _, err := t.Info(q.db); err != nil {
		q.err = errors.Join(q.err, err)
	}
	switch {
	case t.IntegerKeys():
		return q.Where(gorm.Expr("? = ANY("+integers+")", t.keyColumns()[0]))
	case t.isBareKey():
		return q.Where(gorm.Expr("? = ANY("+texts+"::"+t.keyPart(0).castType()+"[])", t.keyColumns()[0]))
	}
	return q.Where(t.heldAmong(t.keyColumns(), gorm.Expr("unnest("+texts+")")))
}

// Keys is a subquery of the set's distinct keys, named key. order names the columns of it that put them in the key's own order.
func (q Query) Keys() (keys *gorm.DB, order string, err error) {
	t := q.Table
	if _, err := t.Info(q.db); err != nil {
		return nil, "", err
	}
	if t.isBareKey() && t.keyPart(0).BaseTypeID != pgtype.InetOID {
		return q.DB().Select("DISTINCT ? AS key", t.keyColumns()[0]), "key", q.err
	}
	selected := []clause.Expr{gorm.Expr("? AS key", t.KeyText())}
	var names []string
	for i, column := range t.keyColumns() {
		names = append(names, fmt.Sprint("part", i))
		selected = append(selected, gorm.Expr("? AS "+names[i], column))
	}
	// A view's row may lack a part of its key.
	keys = q.DB().Select("?", joinExprs(", ", selected)).Where("ROW( ? ) IS NOT NULL", columnList(t.keyColumns()))
	return keys.Clauses(clause.GroupBy{Columns: t.keyColumns()}), strings.Join(names, ", "), q.err
}
