package records

import (
	"context"
	"database/sql"
	"strings"

	"github.com/jackc/pgx/v5"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Searchable reports whether Matches can search a column.
func (t *Table) Searchable(column string) bool {
	field := t.Field(column)
	return field != nil && (keyKindOf(field) != 0 || field.GORMDataType == "string")
}

// Matches is the condition that a column holds text: anywhere in a text
// column, in any case, or as the whole of an integer or a UUID.
func (t *Table) Matches(column, text string) clause.Expr {
	kind := keyKindOf(t.Field(column))
	if kind != integerKey && kind != uuidKey {
		return gorm.Expr("?::text ILIKE ?", t.Column(column), containing(text))
	}
	return equalsWhole(gorm.Expr("?", t.Column(column)), kind, text)
}

// Contains is the condition that some SQL of type text holds a text, in any case.
func Contains(value clause.Expr, text string) clause.Expr {
	return gorm.Expr("( ? ) ILIKE ?", value, containing(text))
}

// containing is the LIKE pattern for anything that holds a text.
func containing(text string) string { return "%" + likeEscaper.Replace(text) + "%" }

// equalsWhole is the condition that an integer or a UUID is what a text says, with or without "#".
func equalsWhole(value clause.Expr, kind keyKind, text string) clause.Expr {
	whole, ok := parseKey(kind, strings.TrimPrefix(text, "#"))
	switch {
	case !ok:
		return gorm.Expr("FALSE")
	case kind == integerKey:
		return gorm.Expr("? = ?::bigint", value, whole)
	}
	return gorm.Expr("? = ?", value, whole)
}

// Equals is the condition that a column has a value, given as text.
func (t *Table) Equals(column, value string) clause.Expr {
	return clause.Expr{SQL: "? = ?", Vars: []any{t.Column(column), value}}
}

// WithoutPlanCache returns a handle whose queries are planned each time, for their own arguments. The plan that suits a
// common word would read the whole table for a rare one.
func WithoutPlanCache(db *gorm.DB) *gorm.DB {
	db = db.Session(&gorm.Session{NewDB: true, Context: db.Statement.Context})
	db.Statement.ConnPool = unprepared{db.Statement.ConnPool}
	return db
}

// unprepared sends queries without naming a prepared statement, so that PostgreSQL keeps no plan.
type unprepared struct{ gorm.ConnPool }

func (u unprepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return u.ConnPool.QueryContext(ctx, query, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
}
