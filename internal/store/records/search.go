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

// maxListedKeys is the most keys that are written into a condition.
const maxListedKeys = 10_000

// ReferredToBy is the condition that some columns of another table hold one of the set's keys. Few
// keys are read now and listed, because an OR with a subquery keeps PostgreSQL off every index.
func (q Query) ReferredToBy(columns ...clause.Column) (clause.Expr, error) {
	var keys []string
	if err := q.DB().Select("?", q.Table.KeyText()).Limit(maxListedKeys + 1).Scan(&keys).Error; err != nil {
		return clause.Expr{}, err
	}
	switch {
	case len(keys) == 0:
		return clause.Expr{SQL: "FALSE"}, nil
	case len(keys) > maxListedKeys:
		return clause.Expr{SQL: "( ? ) IN (?)", Vars: []any{columnList(columns), q.DB().Select("?", columnList(q.Table.keyColumns()))}}, nil
	}
	return q.Table.HeldBy(columns, keys), nil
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
