package records

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// Version is a row as it was at some time, or would be.
type Version struct {
	// Values are the columns that are known. The others are those of the stored row that Find leads to, or else NULL.
	Values Values `json:"values"`
	// Find has the columns that identify the stored row. It is nil if there is none to look for.
	Find Values `json:"find"`
}

// LoadedVersion is a Version as a record.
type LoadedVersion struct {
	Record any `gorm:"-"`
	// Stored is set if its row is in the table, and Current if that holds all its Values.
	Stored, Current bool
	InScope         bool
}

// The columns that a set of versions has besides the table's.
const (
	versionNumber  = "rundesk_version"
	versionStored  = "rundesk_stored"
	versionCurrent = "rundesk_current"
)

// LoadVersions reads versions as records, and asks a scope about each. Those in it come with what it adds to them.
// All must be found by the same columns. It takes three statements.
func (t *Table) LoadVersions(db *gorm.DB, versions []Version, scope func(Query) Query) ([]LoadedVersion, error) {
	all, err := t.versionSet(db, versions)
	if err != nil {
		return nil, err
	}
	number, inScope := t.Column(versionNumber), scope(all)
	if inScope.err != nil {
		return nil, inScope.err
	}
	byNumber := orderBy([]clause.Column{number}, false)
	var loaded []LoadedVersion
	// A scope may say that soft-deleted records are in it, so it is asked as a query of the model.
	err = db.Raw("SELECT ? AS stored, ? AS current, ? IN (?) AS in_scope FROM (?) AS ? ORDER BY ?",
		t.Column(versionStored), t.Column(versionCurrent), number, inScope.DB().Select("?", number),
		all.from, clause.Table{Name: t.alias}, number).Scan(&loaded).Error
	if err != nil {
		return nil, err
	}
	for scoped, set := range map[bool]Query{true: inScope, false: all.WithDeleted()} {
		var numbers []int
		for i, version := range loaded {
			if version.InScope == scoped {
				numbers = append(numbers, i)
			}
		}
		if len(numbers) == 0 {
			continue
		}
		found, err := set.find(set.DB().Where("? IN ?", number, numbers).Order(byNumber))
		if err != nil {
			return nil, err
		}
		if len(found) != len(numbers) {
			return nil, fault.New(fault.Conflict, "Some records changed while they were being read. Try again.")
		}
		for i, record := range found {
			loaded[numbers[i]].Record = record
		}
	}
	return loaded, nil
}

// Missing is rows that a table does not hold, since they have been deleted or were never committed. Each has its key as Find.
type Missing struct {
	Table *Table
	Rows  []Version
}

// Supposing returns the set as it would be if other tables held some missing rows, for a scope that joins those tables.
// It has no effect on a table that the scope names with its schema.
func (q Query) Supposing(missing []Missing) Query {
	var tables []clause.Expr
	for _, of := range missing {
		t := of.Table
		rows, err := t.versionSet(q.db, of.Rows)
		info, infoErr := t.Info(q.db)
		if q.err = errors.Join(q.err, err, infoErr); q.err != nil {
			return q
		}
		columns := make([]clause.Column, len(info.Columns))
		for i, column := range info.Columns {
			columns[i].Name = column.Name
		}
		tables = append(tables, gorm.Expr("? AS NOT MATERIALIZED (SELECT ? FROM ? UNION ALL SELECT ? FROM (?) AS missing WHERE NOT "+versionStored+")",
			clause.Table{Name: t.alias}, columnList(columns), clause.Table{Name: t.Name()}, columnList(columns), rows.from))
	}
	q.from = q.db.Session(&gorm.Session{NewDB: true}).
		Table("?", gorm.Expr("(WITH ? SELECT * FROM (?) AS supposed) AS supposed", joinExprs(", ", tables), q.from)).Select("*").Session(&gorm.Session{})
	return q
}

// versionSet returns a set with a row for each version, numbered from 0.
func (t *Table) versionSet(db *gorm.DB, versions []Version) (Query, error) {
	info, err := t.Info(db)
	if err != nil {
		return Query{}, err
	}
	encoded, err := json.Marshal(versions)
	if err != nil {
		return Query{}, err
	}
	known, findBy := map[string]bool{}, Values{}
	for _, version := range versions {
		for name := range version.Values {
			known[name] = true
		}
		maps.Copy(findBy, version.Find)
	}
	selected := []clause.Expr{
		gorm.Expr("given.nth - 1 AS " + versionNumber),
		gorm.Expr("stored." + versionStored + " IS NOT NULL AS " + versionStored),
	}
	current := []clause.Expr{gorm.Expr("stored." + versionStored + " IS NOT NULL")}
	finds := []clause.Expr{gorm.Expr("?", len(findBy) > 0)}
	for _, column := range info.Columns {
		stored, name := clause.Column{Table: "stored", Name: column.Name}, clause.Column{Name: column.Name}
		valueIn := func(object string) clause.Expr {
			return gorm.Expr("CAST(given."+object+" ->> CAST(? AS text) AS ?)", column.Name, clause.Expr{SQL: column.BaseType})
		}
		if _, finding := findBy[column.Name]; finding {
			finds = append(finds, gorm.Expr("? = ?", stored, valueIn("find")))
			delete(findBy, column.Name)
		}
		if !known[column.Name] {
			selected = append(selected, gorm.Expr("?", stored))
			continue
		}
		isGiven := gorm.Expr("given.values -> CAST(? AS text) IS NOT NULL", column.Name)
		selected = append(selected, gorm.Expr("CASE WHEN ? THEN ? ELSE ? END AS ?", isGiven, valueIn("values"), stored, name))
		// As text, since some types have no equality.
		current = append(current, gorm.Expr(`(NOT ? OR ?::text COLLATE "C" IS NOT DISTINCT FROM ?::text)`, isGiven, stored, valueIn("values")))
	}
	// With a part of its key dropped, a row cannot be told from others.
	finds = append(finds, gorm.Expr("?", len(findBy) == 0))
	selected = append(selected, gorm.Expr("? AS "+versionCurrent, joinExprs(" AND ", current)))
	// Not Raw: as a subquery its SQL is parsed again, and a ? in a column's name would be taken for a placeholder.
	rows := db.Session(&gorm.Session{NewDB: true}).Table("?", gorm.Expr(`
		ROWS FROM (jsonb_to_recordset(CAST(? AS jsonb)) AS ("values" jsonb, find jsonb)) WITH ORDINALITY AS given("values", find, nth)
		LEFT JOIN LATERAL (SELECT *, TRUE AS `+versionStored+` FROM ? AS stored WHERE ? LIMIT 1) AS stored ON TRUE`,
		string(encoded), clause.Table{Name: t.Name()}, joinExprs(" AND ", finds))).
		Select("?", joinExprs(", ", selected)).Session(&gorm.Session{})
	return Query{Table: t, db: db, from: rows, versions: true}, nil
}

// SoftDeleted reports whether a record is marked as deleted, by a field of GORM's for that.
func (t *Table) SoftDeleted(record any) bool {
	return slices.ContainsFunc(t.Fields(), func(field *schema.Field) bool {
		if field.IndirectFieldType != reflect.TypeFor[gorm.DeletedAt]() {
			return false
		}
		value := t.Value(record, field.DBName)
		return value.IsValid() && value.Interface().(gorm.DeletedAt).Valid
	})
}
