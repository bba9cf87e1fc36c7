package records

import (
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Operand is a value that each record has, as SQL for a condition or an order on its set.
type Operand struct {
	SQL clause.Expr
	// Type is empty for a field that a scope computes.
	Type
}

// Stored returns a column of the table as an operand.
func (q Query) Stored(column string) (Operand, error) {
	info, err := q.Table.Info(q.db)
	if err != nil {
		return Operand{}, err
	}
	operand := Operand{SQL: gorm.Expr("?", q.Table.Column(column))}
	if stored := info.Column(column); stored != nil {
		operand.Type = stored.Type
	}
	return operand, nil
}

// verbatim is an application's SQL, in which GORM is not to look for placeholders: ? is also an operator on jsonb.
type verbatim string

func (v verbatim) Build(builder clause.Builder) { _, _ = builder.WriteString(string(v)) }

// Computed returns an application's SQL expression as an operand. The expression is planned, and not run, to find its type.
func (q Query) Computed(sql string) (Operand, error) {
	// The line break ends a trailing comment.
	operand := Operand{SQL: gorm.Expr("( ?\n)", verbatim(sql))}
	info, err := q.Table.Info(q.db)
	if err != nil {
		return operand, err
	}
	if known, ok := info.expressionTypes.Load(sql); ok {
		operand.Type = known.(Type)
		return operand, nil
	}
	if operand.Type, err = typeOf(q.db, q.DB().Select("?", operand.SQL).Limit(0)); err != nil {
		return operand, err
	}
	info.expressionTypes.Store(sql, operand.Type)
	return operand, nil
}

// Values works an operand out for the records with some keys, in one query. NULL is nil, and a numeric is a decimal.
func (q Query) Values(operand Operand, keys []string) (map[string]any, error) {
	rows, err := q.DB().Select("?, ?", q.Table.KeyText(), operand.SQL).Where(q.Table.KeyIn(keys)).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := make(map[string]any, len(keys))
	for rows.Next() {
		var key string
		var value any
		if err := rows.Scan(&key, &value); err != nil {
			return nil, err
		}
		values[key] = value
		if text, isText := value.(string); isText && operand.BaseTypeID == pgtype.NumericOID {
			// NaN stays text.
			if number, err := decimal.NewFromString(text); err == nil {
				values[key] = number
			}
		}
	}
	return values, rows.Err()
}

// Joined returns a value of the record of other whose key some columns hold. It is NULL if other has no such record.
func (q Query) Joined(columns []string, other Query, value Operand) (Operand, error) {
	linked, condition, err := q.join(columns, other, other.Table.KeyNames(), gorm.Expr("? AS value", value.SQL))
	return Operand{gorm.Expr("(SELECT rundesk_linked.value FROM ? WHERE ? LIMIT 1)", linked, condition), value.Type}, err
}

// RefersTo is the condition that some columns hold the key of one of other's records.
func (q Query) RefersTo(columns []string, other Query) (clause.Expr, error) {
	linked, condition, err := q.join(columns, other, other.Table.KeyNames())
	return gorm.Expr("EXISTS (SELECT FROM ? WHERE ?)", linked, condition), err
}

// HeldIn is the condition that a record's key is in some columns of one of other's records.
func (q Query) HeldIn(other Query, columns []string) (clause.Expr, error) {
	linked, condition, err := q.join(q.Table.KeyNames(), other, columns)
	return gorm.Expr("EXISTS (SELECT FROM ? WHERE ?)", linked, condition), err
}

// join returns other as a FROM item with more in its select list, and the condition that some of the set's columns equal
// some of that item's. The item has a name of its own, since other may be of this same table.
func (q Query) join(columns []string, other Query, otherColumns []string, more ...clause.Expr) (linked, condition clause.Expr, err error) {
	var equalities []clause.Expr
	selected := more
	for i, name := range otherColumns {
		theirs, err := other.Stored(name)
		if err != nil {
			return linked, condition, err
		}
		ours, err := q.Stored(columns[i])
		if err != nil {
			return linked, condition, err
		}
		// An application may keep a number or a UUID as text.
		cast := ""
		if theirs.Category != ours.Category {
			cast = "::text"
		}
		selected = append(selected, gorm.Expr(fmt.Sprintf("?%s AS part%d", cast, i), theirs.SQL))
		equalities = append(equalities, gorm.Expr(fmt.Sprintf("rundesk_linked.part%d = ?%s", i, cast), ours.SQL))
	}
	linked = gorm.Expr("(?) AS rundesk_linked", other.DB().Select("?", joinExprs(", ", selected)).Session(&gorm.Session{}))
	return linked, joinExprs(" AND ", equalities), other.err
}
