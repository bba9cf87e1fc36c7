package records

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Query is a set of a table's records. It is a value: narrowing returns another.
//
// Each narrowing reads from the one before as a subquery, so no OR, join or
// raw SQL in it can widen the set. PostgreSQL flattens the layers when it plans.
type Query struct {
	Table *Table

	db *gorm.DB
	// from is the subquery that stands for the table, or nil for the table itself.
	from        *gorm.DB
	withDeleted bool
	// versions is set if the set may hold a row several times, with other values.
	versions bool
	// err is from a narrowing that has failed. Every read returns it.
	err error
	// computed are the columns that scopes have added to the table's, and preloads the associations that they ask for.
	computed []string
	preloads map[string][]any
}

// All returns every record of the table, read through db.
func (t *Table) All(db *gorm.DB) Query {
	q := Query{Table: t, db: db}
	// The SQL for a key of several columns depends on their types.
	if len(t.key) > 1 && t.cachedInfo.Load() == nil {
		_, q.err = t.Inspect(db)
	}
	return q
}

// FromSubquery returns the rows of a subquery that has the table's columns, as if they were the table.
func (t *Table) FromSubquery(db, rows *gorm.DB) Query { return Query{Table: t, db: db, from: rows} }

// WithDeleted returns the set with its soft-deleted records.
func (q Query) WithDeleted() Query {
	q.withDeleted = true
	return q
}

// DeletedAsIn returns the set with its soft-deleted records only if another set has them.
func (q Query) DeletedAsIn(other Query) Query {
	q.withDeleted = other.withDeleted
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

// source returns a new GORM query that reads from the set under the table's name.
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
	return q.wrap(q.source().Where(condition))
}

// Narrow is Where for a condition that is made with the set's handle, and may fail.
func (q Query) Narrow(build func(db *gorm.DB) (clause.Expr, error)) Query {
	condition, err := build(q.db)
	if err != nil {
		q.err = errors.Join(q.err, err)
		return q
	}
	return q.Where(condition)
}

// wrap returns the set that reads from narrowed as a subquery.
func (q Query) wrap(narrowed *gorm.DB) Query {
	// Soft deletion is applied once, outside every layer.
	q.from = narrowed.Unscoped().Select(narrowed.Statement.Quote(q.Table.alias) + ".*").Session(&gorm.Session{})
	return q
}

// newSlice returns a pointer to an empty slice of records, for GORM to fill.
func (q Query) newSlice() reflect.Value {
	return reflect.New(reflect.SliceOf(reflect.PointerTo(q.Table.Model())))
}

// hasColumn reports whether a column of the model can be read from the set. An optional one must be in the table, or
// computed by a scope.
func (q Query) hasColumn(info *TableInfo, column string) bool {
	return !slices.Contains(q.Table.optional, column) || info.Column(column) != nil || slices.Contains(q.computed, column)
}

// find runs db, a query of the set, and returns its records with the associations that scopes preload.
func (q Query) find(db *gorm.DB) ([]any, error) {
	selected, err := q.selectStored(db)
	if err != nil {
		return nil, err
	}
	return q.scan(selected)
}

// selectStored makes db, a query of the set, select those of the model's columns that can be read.
func (q Query) selectStored(db *gorm.DB) (*gorm.DB, error) {
	if q.err != nil {
		return nil, q.err
	}
	info, err := q.Table.Info(q.db)
	if err != nil {
		return nil, err
	}
	columns := slices.DeleteFunc(slices.Clone(q.Table.columns), func(c clause.Column) bool { return !q.hasColumn(info, c.Name) })
	return db.Clauses(clause.Select{Columns: columns}), nil
}

// First returns up to limit records, in key order.
func (q Query) First(limit int) ([]any, error) {
	return q.find(q.DB().Order(orderBy(q.Table.keyColumns(), false)).Limit(limit))
}

// Load returns those of the keys' records that are in the set, by key. Of several with one key it returns the first, so it
// is for showing records: work uses LoadAll.
func (q Query) Load(keys []string) (map[string]any, error) {
	targets, err := q.LoadAll(keys)
	byKey := make(map[string]any, len(targets))
	for key, found := range targets {
		byKey[key] = found[0]
	}
	return byKey, err
}

// ByKey holds all the records that have each of some keys. Only a key with exactly one can be worked on.
type ByKey map[string][]any

// LoadAll reads every record of the set that has one of the keys.
func (q Query) LoadAll(keys []string) (ByKey, error) {
	if len(keys) == 0 {
		return nil, q.err
	}
	found, err := q.find(q.DB().Where(q.Table.KeyIn(keys)))
	targets := make(ByKey, len(found))
	for i, record := range found {
		key := q.Table.Key(record)
		if targets[key] == nil {
			targets[key] = found[i : i+1 : i+1] // Saves an allocation for each record.
		} else {
			targets[key] = append(targets[key], record)
		}
	}
	return targets, err
}

// Records returns all the records, in no order.
func (t ByKey) Records() []any { return slices.Concat(slices.Collect(maps.Values(t))...) }

// One returns a key's record, or nil if it has none. With more than one, it returns the first and ErrSharedKey.
func (t ByKey) One(key string) (any, error) {
	switch found := t[key]; len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	default:
		return found[0], ErrSharedKey
	}
}

// Find returns the record with a key that a request gave, or nil.
func (q Query) Find(text string) (any, error) {
	// First, since the column's type has a say in what can be a key.
	if _, err := q.Table.Info(q.db); err != nil {
		return nil, err
	}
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

// IsBadValue reports whether PostgreSQL could not read a value as its column's type.
func IsBadValue(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && strings.HasPrefix(pgErr.Code, "22")
}
