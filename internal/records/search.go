package records

import (
	"strings"

	"gorm.io/gorm/clause"
)

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Searchable reports whether Matches can search a column.
func (t *Table) Searchable(column string) bool {
	field := t.Field(column)
	return field != nil && (kindOf(field) != 0 || field.GORMDataType == "string")
}

// Matches is the condition that a column holds text: anywhere in a text
// column, in any case, or as the whole of an integer or a UUID.
func (t *Table) Matches(column, text string) clause.Expr {
	kind := kindOf(t.Field(column))
	if kind != integerKey && kind != uuidKey {
		return clause.Expr{SQL: "?::text ILIKE ?", Vars: []any{t.Column(column), "%" + likeEscaper.Replace(text) + "%"}}
	}
	value, ok := parseKey(kind, strings.TrimPrefix(text, "#"))
	switch {
	case !ok:
		return clause.Expr{SQL: "FALSE"}
	case kind == integerKey:
		return clause.Expr{SQL: "? = ?::bigint", Vars: []any{t.Column(column), value}}
	}
	return t.Equals(column, value)
}

// Equals is the condition that a column has a value, given as text.
func (t *Table) Equals(column, value string) clause.Expr {
	return clause.Expr{SQL: "? = ?", Vars: []any{t.Column(column), value}}
}

// AnyOf is the condition that at least one of conditions holds.
func AnyOf(conditions []clause.Expr) clause.Expr {
	either := clause.Expr{SQL: "(FALSE" + strings.Repeat(" OR ?", len(conditions)) + ")"}
	for _, condition := range conditions {
		either.Vars = append(either.Vars, condition)
	}
	return either
}
