package records

import (
	"database/sql"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// This file has the conditions that filters are made of.

// AllOf is the condition that each of conditions holds.
func AllOf(conditions []clause.Expr) clause.Expr {
	return gorm.Expr("( ? )", joinExprs(" AND ", slices.Concat([]clause.Expr{gorm.Expr("TRUE")}, conditions)))
}

// Not is the opposite of a condition that is never NULL.
func Not(condition clause.Expr) clause.Expr { return gorm.Expr("NOT ( ? )", condition) }

// IsAnyOf is the condition that the operand has one of some values, given as text.
func (o Operand) IsAnyOf(values []string) clause.Expr {
	value := o.SQL
	switch {
	case len(values) == 0:
		return gorm.Expr("FALSE")
	case o.Category == Enums:
		// A domain over an enum has no = of its own.
		value = gorm.Expr("?::?", value, verbatim(o.BaseType))
	}
	return gorm.Expr("? IN ?", value, values)
}

// IsEmpty is the condition that the operand is NULL, or a text or an array with nothing in it. It is never NULL itself.
func (o Operand) IsEmpty() clause.Expr {
	switch o.Category {
	case Strings:
		return gorm.Expr("(? IS NULL OR ? = '')", o.SQL, o.SQL)
	case Arrays:
		return gorm.Expr("(? IS NULL OR cardinality( ? ) = 0)", o.SQL, o.SQL)
	}
	return gorm.Expr("? IS NULL", o.SQL)
}

// AnyScope narrows the set to the records that at least one of some scopes would keep.
func (q Query) AnyScope(scopes []func(*gorm.DB) *gorm.DB) Query {
	if len(scopes) == 1 {
		return q.Scope(scopes[0])
	}
	info, err := q.Table.Info(q.db)
	if err != nil {
		q.err = err
		return q
	}
	identity := columnList(q.Table.Columns(q.Table.identityColumns(info)))
	identified := q.Table.HasKey() && (info.UniqueKey || len(info.RowKey()) > 0)
	from := q
	if !identified {
		// Nothing tells one row from another, so each scope is asked about the row itself.
		from.from, identity = q.db.Raw("SELECT ?.*", clause.Table{Name: q.Table.alias}), gorm.Expr("TRUE")
	}
	var kept []clause.Expr
	for _, scope := range scopes {
		narrowed := from.Scope(scope)
		if narrowed.err != nil {
			return narrowed
		}
		q.withDeleted = q.withDeleted || narrowed.withDeleted
		kept = append(kept, gorm.Expr("(?)", narrowed.DB().Select("?", identity).Session(&gorm.Session{})))
	}
	if !identified {
		return q.Where(gorm.Expr("EXISTS ( ? )", joinExprs(" UNION ALL ", kept)))
	}
	return q.Where(gorm.Expr("ROW( ? ) IN ( ? )", identity, joinExprs(" UNION ALL ", kept)))
}

// MayHaveChoices reports whether the model's field for a column leaves it open that the column is a boolean or an enum.
func (t *Table) MayHaveChoices(column string) bool {
	field := t.Field(column)
	// A type of the application's own may read an enum into anything.
	_, scans := reflect.New(field.IndirectFieldType).Interface().(sql.Scanner)
	return scans || field.GORMDataType == "bool" || field.GORMDataType == "string" || field.IndirectFieldType.Kind() == reflect.String
}
