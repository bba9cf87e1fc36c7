package records

import (
	"errors"
	"maps"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
)

var (
	errNoCondition = errors.New("a scope added no condition (a zero value in a struct condition adds none); " +
		"to allow every record, return interactions.Everything(db, actor)")
	errRawScope = errors.New("a scope cannot replace the query with Raw, or its tables with a From clause; use Where or Joins")
)

// Scope narrows the set by an application's function. One that adds no
// condition is taken for a mistake, and makes the query fail.
func (q Query) Scope(scope func(*gorm.DB) *gorm.DB) Query {
	var narrowed Query
	err := fault.Catch(func() error {
		added, err := q.captureScope(scope)
		if err != nil {
			return err
		}
		bracketRawConditions(added)
		narrowed, err = q.narrowedBy(added)
		if err != nil {
			return err
		}
		// Associations that the scope only joins stay empty: GORM saves a filled association with its record, even over a new foreign key.
		narrowed.preloads = map[string][]any{}
		maps.Copy(narrowed.preloads, added.Preloads)
		maps.Copy(narrowed.preloads, q.preloads)
		narrowed, err = q.withComputedFields(narrowed, added)
		return err
	})
	if err != nil {
		q.err = errors.Join(q.err, err)
		return q
	}
	return narrowed
}

// narrowedBy returns the set narrowed by the clauses that a scope has added. It takes nothing else from the scope: a
// function that ignored its argument, or named a table, would otherwise escape the layers beneath it.
func (q Query) narrowedBy(added *gorm.Statement) (Query, error) {
	narrow := func(db *gorm.DB) *gorm.DB {
		delete(withClauses(db, added).Statement.Clauses, "SELECT")
		return db
	}
	narrowed := narrow(q.source())
	q.withDeleted = q.withDeleted || added.Unscoped
	if !hasJoins(added) {
		return q.wrap(narrowed), nil
	}
	// A join may repeat a record, so it only says which ones belong.
	info, err := q.Table.Info(q.db)
	if err != nil {
		return q, err
	}
	if names := q.Table.identityColumns(info); len(names) > 0 {
		identity := columnList(q.Table.Columns(names))
		belonging := narrowed.Unscoped().Select("?", identity).Session(&gorm.Session{})
		q = q.Where(clause.Expr{SQL: "ROW( ? ) IN (?)", Vars: []any{identity, belonging}})
	}
	if (info.UniqueKey || len(info.RowKey()) > 0) && !q.versions {
		return q, nil
	}
	// Nothing tells this row from another with its key, so the scope is asked about the row itself.
	itself := q.Table.FromSubquery(q.db, q.db.Raw("SELECT ?.*", clause.Table{Name: q.Table.alias}))
	inScope := narrow(itself.source()).Unscoped().Select("1").Limit(1).Offset(-1).Session(&gorm.Session{})
	return q.Where(gorm.Expr("EXISTS (?)", inScope)), nil
}

// captureScope calls a scope, and returns a statement with the clauses that it has added. That takes a dry run, because
// GORM applies what is given through Scopes only then.
func (q Query) captureScope(scope func(*gorm.DB) *gorm.DB) (*gorm.Statement, error) {
	given := scope(q.source()).Session(&gorm.Session{Initialized: true})
	if given.Statement.SQL.Len() > 0 {
		return nil, errRawScope
	}
	given.Statement.Model, given.Statement.Table, given.Statement.TableExpr = nil, q.Table.alias, nil
	built := given.Session(&gorm.Session{DryRun: true}).Unscoped().Find(q.newSlice().Interface())
	added := built.Statement
	added.Unscoped = given.Statement.Unscoped
	if from, ok := added.Clauses["FROM"].Expression.(clause.From); ok && len(from.Tables) > 0 {
		return nil, errRawScope
	}
	if len(added.Joins) > 0 {
		// The dry run wrote the joins into FROM, and the real one will again.
		delete(added.Clauses, "FROM")
		if from, ok := given.Statement.Clauses["FROM"]; ok {
			added.Clauses["FROM"] = from
		}
	}
	if _, ok := added.Clauses["WHERE"]; !ok && !hasJoins(added) && built.Error == nil {
		return nil, errNoCondition
	}
	return added, built.Error
}

func hasJoins(statement *gorm.Statement) bool {
	from, _ := statement.Clauses["FROM"].Expression.(clause.From)
	return len(statement.Joins)+len(from.Joins) > 0
}

// bracketRawConditions puts brackets around each condition in raw SQL, so that an OR in it cannot reach past the others.
// GORM does so only when the OR has a plain space on both sides.
func bracketRawConditions(statement *gorm.Statement) {
	whole := statement.Clauses["WHERE"]
	if where, ok := whole.Expression.(clause.Where); ok {
		whole.Expression = clause.Where{Exprs: bracketed(where.Exprs)}
		statement.Clauses["WHERE"] = whole
	}
}

// bracketed returns conditions with their raw SQL in brackets, at any depth. The line break ends a trailing SQL comment.
func bracketed(conditions []clause.Expression) []clause.Expression {
	out := make([]clause.Expression, len(conditions))
	for i, condition := range conditions {
		switch c := condition.(type) {
		case clause.Expr:
			c.SQL = "( " + c.SQL + "\n)"
			out[i] = c
		case clause.NamedExpr:
			c.SQL = "( " + c.SQL + "\n)"
			out[i] = c
		case clause.AndConditions:
			out[i] = clause.AndConditions{Exprs: bracketed(c.Exprs)}
		case clause.OrConditions:
			out[i] = clause.OrConditions{Exprs: bracketed(c.Exprs)}
		case clause.NotConditions:
			out[i] = clause.NotConditions{Exprs: bracketed(c.Exprs)}
		default:
			out[i] = condition
		}
	}
	return out
}
