package edit

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/store/records"
)

// ConstraintChecker finds which of a table's constraints a write would violate, without making the write. Previews use it.
type ConstraintChecker struct {
	// Incomplete is set if the table has what only a real write sets off, such as a trigger.
	Incomplete bool

	editor        *Editor
	schema, table string
	constraints   []tableConstraint
	// passed are the writes so far that violate nothing. A later one may clash with them.
	passed Writes
}

// tableConstraint is a check, a unique index or a foreign key, as PostgreSQL's catalog has it.
type tableConstraint struct {
	// Code is the SQLSTATE of a violation.
	Code, Name string
	// Condition is a check's, or a partial index's.
	Condition string
	// Columns are a unique index's expressions, or a foreign key's columns, which refer to ReferredColumns in ReferredTable.
	Columns          []string `gorm:"serializer:json"`
	ReferredColumns  []string `gorm:"serializer:json"`
	ReferredTable    string
	NullsNotDistinct bool
	// Period is set if the last of Columns is a range: one that must not overlap another, or that the referred rows must cover.
	Period bool
}

// NewConstraintChecker reads the table's constraints, in the order in which PostgreSQL checks them.
func (e *Editor) NewConstraintChecker(db *gorm.DB) (*ConstraintChecker, error) {
	r := &ConstraintChecker{editor: e, passed: Writes{}}
	named := map[string]any{
		"table": e.name, "check": constraint.Check, "unique": constraint.Unique, "foreign": constraint.ForeignKey, "exclusion": constraint.Exclusion,
	}
	name := e.table.Name()
	dot := strings.LastIndex(name, ".")
	r.schema, r.table = name[:max(dot, 0)], name[dot+1:]
	const columnsOf = `(SELECT json_agg(attname ORDER BY nth) FROM unnest(%s) WITH ORDINALITY AS listed(number, nth)
		JOIN pg_attribute ON attrelid = %s AND attnum = number)`
	// Through JSON, since older versions of PostgreSQL lack these columns.
	const enforced = `coalesce((to_json(pg_constraint) ->> 'conenforced')::boolean, TRUE)`
	const period = `coalesce((to_json(pg_constraint) ->> 'conperiod')::boolean, FALSE)`
	err := db.Raw(`
		SELECT 1 AS turn, CAST(@check AS text) AS code, conname AS name, pg_get_expr(conbin, conrelid) AS condition,
			NULL::json AS columns, NULL::json AS referred_columns, '' AS referred_table, FALSE AS nulls_not_distinct, FALSE AS period
		FROM pg_constraint WHERE conrelid = CAST(@table AS regclass) AND contype = 'c' AND `+enforced+`
		UNION ALL
		SELECT 2, CASE WHEN indisexclusion THEN @exclusion ELSE @unique END, relname, coalesce(pg_get_expr(indpred, indrelid), 'TRUE'),
			(SELECT json_agg(pg_get_indexdef(indexrelid, nth, FALSE) ORDER BY nth) FROM generate_series(1, indnkeyatts) AS nth),
			NULL, '', coalesce((to_json(pg_index) ->> 'indnullsnotdistinct')::boolean, FALSE), indisexclusion
		FROM pg_index JOIN pg_class ON oid = indexrelid
		WHERE indrelid = CAST(@table AS regclass) AND indisunique AND indimmediate AND (NOT indisprimary OR indnkeyatts > 1)
		UNION ALL
		SELECT 3, @foreign, conname, '', `+fmt.Sprintf(columnsOf, "conkey", "conrelid")+`, `+fmt.Sprintf(columnsOf, "confkey", "confrelid")+`,
			confrelid::regclass::text, FALSE, `+period+`
		FROM pg_constraint WHERE conrelid = CAST(@table AS regclass) AND contype = 'f' AND conparentid = 0 AND `+enforced+`
		ORDER BY turn, name`, named).Scan(&r.constraints).Error
	if err != nil {
		return nil, err
	}
	err = db.Raw(`
		SELECT relkind <> 'r' OR relrowsecurity OR relhasrules
			OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = own.oid AND `+records.IsApplicationsTrigger+` AND tgtype & 16 > 0)
			OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = own.oid AND attgenerated <> '')
			OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = own.oid AND (contype = 'x' OR contype IN ('u', 'p') AND condeferrable))
			OR EXISTS (SELECT FROM pg_constraint WHERE confrelid = own.oid
				AND NOT confkey <@ ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = own.oid AND attname IN ?))
		FROM pg_class AS own WHERE oid = ?::regclass`, e.table.KeyNames(), e.name).Scan(&r.Incomplete).Error
	return r, err
}

// Check returns the error that a write would meet, if those that have passed so far had been made.
func (r *ConstraintChecker) Check(db *gorm.DB, key string, values records.Values) error {
	write := Writes{key: values}
	if err := r.editor.checkOneRowEach(db, write); err != nil {
		return err
	}
	return r.editor.explainViolation(db, write, r.simulate(db, key, values))
}

// simulate evaluates every constraint on the record as it would be, in one query. For the first that is violated it
// returns an error like the one that PostgreSQL would.
func (r *ConstraintChecker) simulate(db *gorm.DB, key string, values records.Values) error {
	e := r.editor
	values = maps.Clone(values)
	for _, c := range e.columns {
		if _, set := values[c.Name]; c.isUpdateTime() && !set {
			values[c.Name] = new(e.encode(c, c.updateTime(db.NowFunc())).text)
		}
	}
	write := Writes{key: values}
	var violations []*pgconn.PgError
	// firstViolated gives an index into violations. Its first branch is never true, but has
	// every value worked out, so that one which does not fit its column is an error.
	firstViolated := "CASE WHEN (SELECT length(rundesk_own::text) FROM rundesk_own) < 0 THEN NULL::integer"
	add := func(condition string, violation pgconn.PgError) {
		firstViolated += fmt.Sprintf("\nWHEN %s THEN %d", condition, len(violations))
		violations = append(violations, &violation)
	}
	for _, c := range e.writtenColumns(write) {
		if c.Required && values[c.Name] == nil {
			add("TRUE", pgconn.PgError{Code: constraint.NotNull, ColumnName: c.Name})
		}
	}
	for _, c := range r.constraints {
		condition := c.violatedSQL(values)
		if condition == "" {
			continue
		}
		// Package constraint reads a unique index's columns from the detail.
		detail := "(" + strings.Join(c.Columns, ", ") + ")=()"
		add(condition, pgconn.PgError{Code: c.Code, ConstraintName: c.Name, SchemaName: r.schema, TableName: r.table, Detail: detail})
	}
	withThis := maps.Clone(r.passed)
	withThis[key] = values
	// rundesk_own is the record after its write. rundesk_others is the rest of the table, after the writes that have passed.
	found, err := queryTexts(db, 1, fmt.Sprintf(`
		WITH rundesk_own AS (%s), rundesk_others AS NOT MATERIALIZED (
			SELECT %s.* FROM %s AS %[2]s, %[4]s WHERE NOT (%s) UNION ALL %s
		)
		SELECT (%s END)::text`,
		e.simulationSQL(write, "$1", "$2"), e.alias, e.name, writesFromItem("$5"), e.isTargetSQL("$6"), e.simulationSQL(r.passed, "$3", "$4"), firstViolated),
		write.json(), records.ArrayLiteral(write.keys()), r.passed.json(), records.ArrayLiteral(r.passed.keys()),
		withThis.json(), records.ArrayLiteral(withThis.keys()))
	if err != nil {
		return err
	}
	if number := found[0][0]; number != nil {
		i, _ := strconv.Atoi(*number) // One of the numbers above.
		return violations[i]
	}
	r.passed = withThis
	return nil
}

// violatedSQL is the SQL condition that rundesk_own violates the constraint, or "" if a write of these values cannot.
func (t tableConstraint) violatedSQL(values records.Values) string {
	switch t.Code {
	case constraint.Check:
		return "EXISTS (SELECT FROM rundesk_own WHERE NOT (" + t.Condition + "))"
	case constraint.Unique, constraint.Exclusion:
		return t.duplicateSQL()
	}
	for _, name := range t.Columns {
		if _, set := values[name]; set {
			return t.danglingSQL()
		}
	}
	return ""
}

// duplicateSQL is the SQL condition that one of rundesk_others has the same entry in a unique index as rundesk_own.
func (t tableConstraint) duplicateSQL() string {
	var conditions []string
	for i, part := range t.Columns {
		operator := "="
		if t.Period && i == len(t.Columns)-1 {
			operator = "&&"
		}
		clash := fmt.Sprintf("(%[1]s) %[2]s (SELECT %[1]s FROM rundesk_own)", part, operator)
		if t.NullsNotDistinct {
			clash += fmt.Sprintf(" OR (%[1]s) IS NULL AND (SELECT %[1]s FROM rundesk_own) IS NULL", part)
		}
		conditions = append(conditions, "("+clash+")")
	}
	return fmt.Sprintf("EXISTS (SELECT FROM rundesk_own WHERE %[1]s) AND EXISTS (SELECT FROM rundesk_others WHERE (%[1]s) AND %[2]s)",
		t.Condition, strings.Join(conditions, " AND "))
}

// danglingSQL is the SQL condition that a foreign key of rundesk_own refers to no row.
func (t tableConstraint) danglingSQL() string {
	var filled, matches []string
	var covers string
	for i, name := range t.Columns {
		own := "rundesk_own." + quote(name)
		referred := "referred." + quote(t.ReferredColumns[i])
		filled = append(filled, own+" IS NOT NULL")
		if t.Period && i == len(t.Columns)-1 {
			// Several rows may cover a period between them.
			matches = append(matches, referred+" && "+own)
			covers = " HAVING " + own + " <@ range_agg(" + referred + ")"
		} else {
			matches = append(matches, referred+" = "+own)
		}
	}
	return fmt.Sprintf("EXISTS (SELECT FROM rundesk_own WHERE %s AND NOT EXISTS (SELECT FROM %s AS referred WHERE %s%s))",
		strings.Join(filled, " AND "), t.ReferredTable, strings.Join(matches, " AND "), covers)
}
