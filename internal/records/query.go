package records

import (
	"errors"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/fault"
)

// Query is a set of a table's records. It is a value: narrowing returns another.
//
// Each narrowing reads from the one before as a subquery, so no OR, join or
// raw SQL in it can widen the set. PostgreSQL flattens the layers when it plans.
type Query struct {
	Table *Table

	db          *gorm.DB
	from        *gorm.DB
	withDeleted bool
	err         error
}

// All returns every record of the table, read through db.
func (t *Table) All(db *gorm.DB) Query { return Query{Table: t, db: db} }

// Over returns the rows of a subquery that has the table's columns, as if they were the table.
func (t *Table) Over(db, rows *gorm.DB) Query { return Query{Table: t, db: db, from: rows} }

// WithDeleted returns the set with its soft-deleted records.
func (q Query) WithDeleted() Query {
	q.withDeleted = true
	return q
}

// DB returns the set as a GORM query to read from.
func (q Query) DB() *gorm.DB {
	db := q.source()
	if q.withDeleted {
		db = db.Unscoped()
	}
	return db
}

func (q Query) source() *gorm.DB {
	db := q.db.Session(&gorm.Session{NewDB: true}).Model(reflect.New(q.Table.Model()).Interface())
	if q.from != nil {
		db.Statement.Table = q.Table.alias
		db.Statement.TableExpr = &clause.Expr{SQL: "(?) AS ?", Vars: []any{q.from, clause.Table{Name: q.Table.alias}}}
	}
	if q.err != nil {
		_ = db.AddError(q.err)
	}
	return db
}

// Where narrows the set by a condition.
func (q Query) Where(condition clause.Expression) Query {
	return q.layer(q.source().Where(condition))
}

var (
	errNoCondition = errors.New("a scope added no condition (a zero value in a struct condition adds none); " +
		"to allow every record, return interactions.Everything(db, actor)")
	errRawScope = errors.New("a scope cannot replace the query with Raw, or its tables with a From clause; use Where or Joins")
)

// Scope narrows the set by an application's function. One that adds no
// condition is taken for a mistake, and makes the query fail.
func (q Query) Scope(scope func(*gorm.DB) *gorm.DB) Query {
	var added *gorm.Statement
	err := fault.Catch(func() (err error) {
		added, err = q.addedBy(scope)
		return err
	})
	if err != nil {
		q.err = errors.Join(q.err, err)
		return q
	}
	// Only the clauses are taken: a function that ignored its argument, or named
	// a table, would otherwise escape the layers beneath it.
	narrowed := q.source()
	narrowed.Statement.Clauses, narrowed.Statement.Joins = added.Clauses, added.Joins
	bracketRawConditions(narrowed.Statement)
	q.withDeleted = q.withDeleted || added.Unscoped
	if !hasJoins(added) {
		return q.layer(narrowed)
	}
	// A join may repeat a record, so it only says which keys belong.
	key := q.Table.KeyColumn()
	keys := q.layer(narrowed).source().Unscoped().Select("?", key).Session(&gorm.Session{})
	return q.Where(clause.Expr{SQL: "? IN (?)", Vars: []any{key, keys}})
}

// addedBy returns a statement of its own with what a function adds. That takes
// a dry run, because GORM applies what is given through Scopes only then.
func (q Query) addedBy(scope func(*gorm.DB) *gorm.DB) (*gorm.Statement, error) {
	given := scope(q.source()).Session(&gorm.Session{Initialized: true})
	if given.Statement.SQL.Len() > 0 {
		return nil, errRawScope
	}
	given.Statement.Model, given.Statement.Table, given.Statement.TableExpr = nil, q.Table.alias, nil
	built := given.Session(&gorm.Session{DryRun: true}).Unscoped().Find(q.newSlice().Interface())
	added := built.Statement
	added.Unscoped = given.Statement.Unscoped
	delete(added.Clauses, "SELECT")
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

func (q Query) layer(narrowed *gorm.DB) Query {
	// Soft deletion is applied once, outside every layer.
	q.from = narrowed.Unscoped().Select(narrowed.Statement.Quote(q.Table.alias) + ".*").Session(&gorm.Session{})
	return q
}

// bracketRawConditions covers what GORM misses: it brackets raw SQL only when
// an OR has a plain space on both sides.
func bracketRawConditions(statement *gorm.Statement) {
	whole := statement.Clauses["WHERE"]
	if where, ok := whole.Expression.(clause.Where); ok {
		whole.Expression = clause.Where{Exprs: bracketed(where.Exprs)}
		statement.Clauses["WHERE"] = whole
	}
}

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

func (q Query) newSlice() reflect.Value {
	return reflect.New(reflect.SliceOf(reflect.PointerTo(q.Table.Model())))
}

func (q Query) find(db *gorm.DB) ([]any, error) {
	slice := q.newSlice()
	if err := db.Clauses(clause.Select{Columns: q.Table.columns}).Find(slice.Interface()).Error; err != nil {
		return nil, err
	}
	found := make([]any, slice.Elem().Len())
	for i := range found {
		found[i] = slice.Elem().Index(i).Interface()
	}
	return found, nil
}

// First returns up to limit records, in key order.
func (q Query) First(limit int) ([]any, error) {
	return q.find(q.DB().Order(clause.OrderByColumn{Column: q.Table.KeyColumn()}).Limit(limit))
}

// Load returns those of the keys' records that are in the set, by key.
func (q Query) Load(keys []string) (map[string]any, error) {
	if len(keys) == 0 {
		return nil, q.err
	}
	found, err := q.find(q.DB().Where(q.Table.KeyIn(keys)))
	if err != nil {
		return nil, err
	}
	byKey := make(map[string]any, len(found))
	for _, record := range found {
		byKey[q.Table.Key(record)] = record
	}
	return byKey, nil
}

// Find returns the record with a key that a request gave, or nil.
func (q Query) Find(text string) (any, error) {
	key, ok := q.Table.ParseKey(text)
	if !ok {
		return nil, nil
	}
	found, err := q.find(q.DB().Where(q.Table.KeyIn([]string{key})).Limit(1))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Keys is a subquery of the set's distinct keys, named key.
func (q Query) Keys() (*gorm.DB, error) {
	return q.DB().Select("DISTINCT ? AS key", q.Table.KeyColumn()), q.err
}

// Count returns the size of the set.
func (q Query) Count() (int64, error) {
	if q.err != nil {
		return 0, q.err
	}
	return q.countOf(q.DB().Select("1"))
}

func (q Query) countOf(subquery *gorm.DB) (int64, error) {
	var n int64
	err := q.db.Raw("SELECT count(*) FROM (?) AS counted", subquery).Scan(&n).Error
	return n, err
}

// Lock takes the row locks of keys in key order, so that two runs cannot deadlock.
// It ignores any scope: that is asked afterwards, of the rows as they are once locked.
func (t *Table) Lock(tx *gorm.DB, keys []string) error {
	return tx.Exec("SELECT count(*) FROM (SELECT FROM ? WHERE ? ORDER BY ? FOR NO KEY UPDATE) AS locked",
		clause.Table{Name: t.schema.Table}, t.KeyIn(keys), t.KeyColumn()).Error
}

// IsBadValue reports whether PostgreSQL could not read a value as its column's type.
func IsBadValue(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.HasPrefix(pgErr.Code, "22")
}
