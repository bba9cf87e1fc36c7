package records

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

var errHeldInsert = errors.New("the query of InSQL work cannot insert, as Create does and Save may; use r.DB for that")

// Hold returns a query of the table on db that reaches only the resolved rows of some keys, whatever is chained to it.
// It can be used for any number of statements, and asks for the keys as each is built.
//
// An Or would escape a plain condition, so the query builds its own WHERE clause, with the chained conditions in brackets.
func (r Resolved) Hold(db *gorm.DB, keys func() []string) *gorm.DB {
	held := &heldRows{r, keys}
	query := db.Session(&gorm.Session{}).Model(reflect.New(r.table.Model()).Interface())
	clauses := query.Statement.Clauses
	// The rows are a plain condition too, which is all that GORM takes of a query that is given to another's Where.
	// With soft deletes, it wants two conditions before it will write.
	clauses["WHERE"] = clause.Clause{
		Name: "WHERE", Expression: clause.Where{Exprs: []clause.Expression{held, always}},
		Builder: func(where clause.Clause, b clause.Builder) { held.confine(where).Build(b) },
	}
	// An upsert has no WHERE to hold it.
	clauses["VALUES"] = clause.Clause{Builder: func(_ clause.Clause, b clause.Builder) { _ = b.AddError(errHeldInsert) }}
	if r.withDeleted {
		// Unscoped would also make Delete remove the rows for good.
		clauses["soft_delete_enabled"] = clause.Clause{}
	}
	// A builder that the application has registered takes the place of the clause's own.
	if theirs := query.ClauseBuilders["WHERE"]; theirs != nil {
		query.ClauseBuilders = maps.Clone(query.ClauseBuilders)
		query.ClauseBuilders["WHERE"] = func(where clause.Clause, b clause.Builder) {
			if where.Builder != nil {
				where = held.confine(where)
			}
			theirs(where, b)
		}
	}
	return query.Session(&gorm.Session{})
}

var always = clause.Expr{SQL: "TRUE"}

// heldRows is the condition that a row is one of those held.
type heldRows struct {
	resolved Resolved
	keys     func() []string
}

// Build implements clause.Expression.
func (h *heldRows) Build(b clause.Builder) {
	gorm.Expr("( ? )", h.resolved.condition(h.keys())).Build(b)
}

// confine returns a WHERE clause of the held rows, and in brackets all that has been chained.
func (h *heldRows) confine(where clause.Clause) clause.Clause {
	chained := where.Expression
	if conditions, ok := chained.(clause.Where); ok {
		chained = clause.Where{Exprs: h.takenOutOf(conditions.Exprs)}
	}
	where.Builder, where.Expression = nil, clause.Where{Exprs: []clause.Expression{h, inBrackets{chained}}}
	return where
}

// takenOutOf returns conditions with TRUE in place of the held rows, so that the keys are sent once.
func (h *heldRows) takenOutOf(conditions []clause.Expression) []clause.Expression {
	conditions = slices.Clone(conditions)
	for i, condition := range conditions {
		if held, ok := condition.(*heldRows); ok && held == h {
			conditions[i] = always
		}
	}
	return conditions
}

// inBrackets is a condition in brackets. The line break ends a trailing SQL comment.
type inBrackets struct{ condition clause.Expression }

// Build implements clause.Expression.
func (e inBrackets) Build(b clause.Builder) {
	_ = b.WriteByte('(')
	e.condition.Build(b)
	_, _ = b.WriteString("\n)")
}
