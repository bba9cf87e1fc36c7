package records

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// A scope's Select can fill fields of the model that the table has no column for. Those are "computed".

// HasDerivedFields reports whether the set's records have computed fields or preloaded associations, which can go stale
// without the record being written to.
func (q Query) HasDerivedFields() bool { return len(q.computed)+len(q.preloads) > 0 }

// selectText is the SQL of a scope's Select, or empty if it has none.
func selectText(added *gorm.Statement) string {
	switch given := added.Clauses["SELECT"].Expression.(type) {
	case clause.Expr:
		return given.SQL
	case clause.NamedExpr:
		return given.SQL
	}
	return strings.Join(added.Selects, ", ")
}

var (
	// innermostGroup is a string, or brackets with no others inside them.
	innermostGroup = regexp.MustCompile(`'[^']*'|\([^()]*\)`)
	// coalesceToZero is a COALESCE of a column with its type's zero, which is what a model's field makes of NULL anyway.
	coalesceToZero = regexp.MustCompile(`(?i)COALESCE\(\s*([\w."]+)\s*,\s*(?:''|0|FALSE)\s*\)`)
	// aliasedItem is an item of a Select that ends in a name of its own.
	aliasedItem = regexp.MustCompile(`[\w"\]?]\s+"?(\w+)"?$`)
)

// replacedColumn returns the name of a stored column to which the SQL of a Select gives another value, or "".
func (t *Table) replacedColumn(text string, info *TableInfo) string {
	text = coalesceToZero.ReplaceAllString(text, "$1")
	for innermostGroup.MatchString(text) {
		text = innermostGroup.ReplaceAllString(text, "_")
	}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		match := aliasedItem.FindStringSubmatch(item)
		if match == nil || info.Column(match[1]) == nil || t.Field(match[1]) == nil {
			continue
		}
		name := regexp.QuoteMeta(match[1])
		itself := regexp.MustCompile(`(?i)^(?:DISTINCT\s+(?:ON\s*_\s*)?)?(?:[\w"]+\.)?"?` + name + `"?(?:\s+(?:AS\s+)?"?` + name + `"?)?$`)
		if !itself.MatchString(item) {
			return match[1]
		}
	}
	return ""
}

// withComputedFields adds to narrowed, which a scope has made of q, the fields that the scope's Select computes.
func (q Query) withComputedFields(narrowed Query, added *gorm.Statement) (Query, error) {
	t := q.Table
	text := selectText(added)
	if text == "" {
		return narrowed, nil
	}
	info, err := t.Info(q.db)
	if err != nil {
		return q, err
	}
	if name := t.replacedColumn(text, info); name != "" {
		return q, fmt.Errorf("a scope's Select cannot replace the column %q, which work would write back; select it under another name", name)
	}
	lacking := slices.DeleteFunc(slices.Clone(t.schema.DBNames), func(name string) bool {
		return info.Column(name) != nil || slices.Contains(q.computed, name)
	})
	if len(lacking) == 0 {
		return narrowed, nil
	}
	selecting := q.scopeQuery(added)
	names, err := q.columnsOf(selecting)
	if err != nil {
		return q, fmt.Errorf("a scope's Select: %w", err)
	}
	computed := slices.DeleteFunc(lacking, func(name string) bool { return !slices.Contains(names, name) })
	if len(computed) == 0 {
		return narrowed, nil
	}
	if len(t.identityColumns(info)) == 0 {
		return q, fmt.Errorf("a scope's Select cannot compute %q for records with no key; give the column SQL instead", computed[0])
	}
	// The subquery's columns are renamed c0, c1 and so on, since a join may repeat a name. The table's own come first.
	aliases := make([]string, len(names))
	for i := range aliases {
		aliases[i] = fmt.Sprint("c", i)
	}
	var sameRow []clause.Expr
	for _, name := range t.identityColumns(info) {
		if !slices.Contains(names, name) {
			return q, fmt.Errorf(`a scope's Select must have the column %q, as in Select("%s.*, … AS %s")`, name, t.alias, computed[0])
		}
		sameRow = append(sameRow, gorm.Expr("selected."+aliases[slices.Index(names, name)]+" = ?", t.Column(name)))
	}
	// A subquery for each, which PostgreSQL works out only for the rows and the reads that need it.
	selected := []clause.Expr{gorm.Expr("?.*", clause.Table{Name: t.alias})}
	for _, name := range computed {
		subquery := fmt.Sprintf("(SELECT selected.%s FROM (?) AS selected(%s) WHERE ? LIMIT 1) AS ?", aliases[slices.Index(names, name)], strings.Join(aliases, ", "))
		selected = append(selected, gorm.Expr(subquery, selecting, joinExprs(" AND ", sameRow), clause.Column{Name: name}))
	}
	narrowed.from = narrowed.source().Unscoped().Select("?", joinExprs(", ", selected)).Session(&gorm.Session{})
	narrowed.computed = slices.Concat(q.computed, computed)
	return narrowed, nil
}

// scopeQuery returns a scope's query as it was written, with its own Select.
func (q Query) scopeQuery(added *gorm.Statement) *gorm.DB {
	// PostgreSQL lets a table's key stand for all of its columns in a GROUP BY, but not a subquery's.
	if _, grouped := added.Clauses["GROUP BY"]; grouped {
		q = q.Table.All(q.db)
	}
	return withClauses(q.source(), added).Unscoped().Session(&gorm.Session{})
}

// withClauses gives db a scope's clauses. An order that picks no rows is left out: it may name what only the scope selects.
func withClauses(db *gorm.DB, added *gorm.Statement) *gorm.DB {
	db.Statement.Clauses, db.Statement.Joins = maps.Clone(added.Clauses), added.Joins
	if _, limited := added.Clauses["LIMIT"]; !limited && !strings.Contains(strings.ToUpper(selectText(added)), "DISTINCT ON") {
		delete(db.Statement.Clauses, "ORDER BY")
	}
	return db
}

// columnsOf names a subquery's columns as GORM would store them: a field's own name stands for its column.
func (q Query) columnsOf(subquery *gorm.DB) ([]string, error) {
	rows, err := q.db.Raw("SELECT * FROM (?) AS selected LIMIT 0", subquery).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if err := rows.Err(); err != nil {
		return nil, err
	}
	names, err := rows.Columns()
	for i, name := range names {
		if field := q.Table.schema.LookUpField(name); field != nil {
			names[i] = field.DBName
		}
	}
	return names, err
}
