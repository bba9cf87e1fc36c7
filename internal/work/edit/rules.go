package edit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/postgres/constraint"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Rules asks a table's constraints about writes, without making them.
type Rules struct {
	// Incomplete is set if the table has what only a real write sets off, such as a trigger.
	Incomplete bool

	shape         *Shape
	schema, table string
	rules         []rule
	// passed are the writes so far that break no rule. A later one may clash with them.
	passed Writes
}

type rule struct {
	Code, Name string
	// Condition is a check's, or a partial index's.
	Condition string
	// Own are a unique index's expressions, or a foreign key's columns, which refer to Theirs in Other.
	Own        []string `gorm:"serializer:json"`
	Theirs     []string `gorm:"serializer:json"`
	Other      string
	NullsClash bool
	// Period is set if the last of Own is a range: one that must not overlap another, or that Theirs must cover.
	Period bool
}

// Rules reads the table's constraints, in the order in which PostgreSQL asks them.
func (s *Shape) Rules(db *gorm.DB) (*Rules, error) {
	r, named := &Rules{shape: s, passed: Writes{}}, map[string]any{
		"table": s.name, "check": constraint.Check, "unique": constraint.Unique, "foreign": constraint.ForeignKey, "exclusion": constraint.Exclusion,
	}
	name := s.table.Name()
	dot := strings.LastIndex(name, ".")
	r.schema, r.table = name[:max(dot, 0)], name[dot+1:]
	const columnsOf = `(SELECT json_agg(attname ORDER BY nth) FROM unnest(%s) WITH ORDINALITY AS listed(number, nth)
		JOIN pg_attribute ON attrelid = %s AND attnum = number)`
	// Through JSON, since older versions of PostgreSQL lack these columns.
	const enforced = `coalesce((to_json(pg_constraint) ->> 'conenforced')::boolean, TRUE)`
	const period = `coalesce((to_json(pg_constraint) ->> 'conperiod')::boolean, FALSE)`
	err := db.Raw(`
		SELECT 1 AS turn, CAST(@check AS text) AS code, conname AS name, pg_get_expr(conbin, conrelid) AS condition,
			NULL::json AS own, NULL::json AS theirs, '' AS other, FALSE AS nulls_clash, FALSE AS period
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
		ORDER BY turn, name`, named).Scan(&r.rules).Error
	if err != nil {
		return nil, err
	}
	err = db.Raw(`
		SELECT relkind <> 'r' OR relrowsecurity OR relhasrules
			OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = own.oid AND NOT tgisinternal AND tgtype & 16 > 0)
			OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = own.oid AND attgenerated <> '')
			OR EXISTS (SELECT FROM pg_constraint WHERE conrelid = own.oid AND (contype = 'x' OR contype IN ('u', 'p') AND condeferrable))
			OR EXISTS (SELECT FROM pg_constraint WHERE confrelid = own.oid
				AND confkey <> ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = own.oid AND attname = ?))
		FROM pg_class AS own WHERE oid = ?::regclass`, s.key.Name, s.name).Scan(&r.Incomplete).Error
	return r, err
}

// Ask returns the error that a write would meet, after those that have passed.
func (r *Rules) Ask(db *gorm.DB, key string, values records.Values) error {
	write := Writes{key: values}
	if err := r.shape.checkOneRowEach(db, write); err != nil {
		return err
	}
	return r.shape.explain(db, write, r.ask(db, key, values))
}

func (r *Rules) ask(db *gorm.DB, key string, values records.Values) error {
	s, values := r.shape, maps.Clone(values)
	for _, c := range s.columns {
		if _, set := values[c.Name]; c.isStamp() && !set {
			values[c.Name] = new(s.encode(c, c.stamp(db.NowFunc())).text)
		}
	}
	write := Writes{key: values}
	var refusals []*pgconn.PgError
	// Never true, but it has every value worked out, so that one which does not fit its column is an error.
	verdict := "CASE WHEN (SELECT length(rundesk_own::text) FROM rundesk_own) < 0 THEN NULL::integer"
	add := func(broken string, refusal pgconn.PgError) {
		verdict += fmt.Sprintf("\nWHEN %s THEN %d", broken, len(refusals))
		refusals = append(refusals, &refusal)
	}
	for _, c := range s.written(write) {
		if c.Required && values[c.Name] == nil {
			add("TRUE", pgconn.PgError{Code: constraint.NotNull, ColumnName: c.Name})
		}
	}
	for _, rule := range r.rules {
		if broken := rule.broken(values); broken != "" {
			add(broken, pgconn.PgError{Code: rule.Code, ConstraintName: rule.Name, SchemaName: r.schema, TableName: r.table, Detail: "(" + strings.Join(rule.Own, ", ") + ")=()"})
		}
	}
	withThis := maps.Clone(r.passed)
	withThis[key] = values
	found, err := queryTexts(db, 1, fmt.Sprintf(`
		WITH rundesk_own AS (%s), rundesk_others AS NOT MATERIALIZED (
			SELECT %s.* FROM %s AS %[2]s, %[4]s WHERE NOT (%s) UNION ALL %s
		)
		SELECT (%s END)::text`,
		s.imagined(write, "$1", "$2"), s.alias, s.name, given("$5"), s.targeted("$6"), s.imagined(r.passed, "$3", "$4"), verdict),
		write.json(), records.ArrayLiteral(write.keys()), r.passed.json(), records.ArrayLiteral(r.passed.keys()),
		withThis.json(), records.ArrayLiteral(withThis.keys()))
	if err != nil {
		return err
	}
	if number := found[0][0]; number != nil {
		i, _ := strconv.Atoi(*number) // One of the numbers above.
		return refusals[i]
	}
	r.passed = withThis
	return nil
}

// broken is the condition that the imagined record breaks the rule, or "" if these values cannot.
func (r rule) broken(values records.Values) string {
	var conditions []string
	switch r.Code {
	case constraint.Check:
		return "EXISTS (SELECT FROM rundesk_own WHERE NOT (" + r.Condition + "))"
	case constraint.Unique, constraint.Exclusion:
		for i, part := range r.Own {
			operator := "="
			if r.Period && i == len(r.Own)-1 {
				operator = "&&"
			}
			clash := fmt.Sprintf("(%[1]s) %[2]s (SELECT %[1]s FROM rundesk_own)", part, operator)
			if r.NullsClash {
				clash += fmt.Sprintf(" OR (%[1]s) IS NULL AND (SELECT %[1]s FROM rundesk_own) IS NULL", part)
			}
			conditions = append(conditions, "("+clash+")")
		}
		return fmt.Sprintf("EXISTS (SELECT FROM rundesk_own WHERE %[1]s) AND EXISTS (SELECT FROM rundesk_others WHERE (%[1]s) AND %[2]s)",
			r.Condition, strings.Join(conditions, " AND "))
	}
	if !slices.ContainsFunc(r.Own, func(name string) bool { _, set := values[name]; return set }) {
		return ""
	}
	var filled []string
	for i, name := range r.Own {
		filled = append(filled, "rundesk_own."+quote(name)+" IS NOT NULL")
		conditions = append(conditions, "referred."+quote(r.Theirs[i])+" = rundesk_own."+quote(name))
	}
	var covers string
	// Several rows may cover a period between them.
	if last := len(r.Own) - 1; r.Period {
		own, theirs := "rundesk_own."+quote(r.Own[last]), "referred."+quote(r.Theirs[last])
		conditions[last], covers = theirs+" && "+own, " HAVING "+own+" <@ range_agg("+theirs+")"
	}
	return fmt.Sprintf("EXISTS (SELECT FROM rundesk_own WHERE %s AND NOT EXISTS (SELECT FROM %s AS referred WHERE %s%s))",
		strings.Join(filled, " AND "), r.Other, strings.Join(conditions, " AND "), covers)
}
