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

// A scope's Select can fill fields that the table lacks.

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

// renamed finds each "… AS name" of a Select, with the word before it.
var renamed = regexp.MustCompile(`(?i)(\w*)"?\s+AS\s+"?(\w+)"?\s*(?:,|$)`)

// withSelected adds to narrowed, which a scope has made of q, the fields that the scope's Select computes.
func (q Query) withSelected(narrowed Query, added *gorm.Statement) (Query, error) {
	t, text := q.Table, selectText(added)
	if text == "" {
		return narrowed, nil
	}
	facts, err := t.Facts(q.db)
	if err != nil {
		return q, err
	}
	for _, match := range renamed.FindAllStringSubmatch(text, -1) {
		if name := match[2]; match[1] != name && facts.Column(name) != nil && t.Field(name) != nil {
			return q, fmt.Errorf("a scope's Select cannot replace the column %q, which work would write back; select it under another name", name)
		}
	}
	lacking := slices.DeleteFunc(slices.Clone(t.schema.DBNames), func(name string) bool {
		return facts.Column(name) != nil || slices.Contains(q.computed, name)
	})
	if len(lacking) == 0 {
		return narrowed, nil
	}
	from := q
	// PostgreSQL lets a table's key stand for all of its columns in a GROUP BY, but not a subquery's.
	if _, grouped := added.Clauses["GROUP BY"]; grouped {
		from = t.All(q.db)
	}
	selecting := from.source().Unscoped()
	selecting.Statement.Clauses, selecting.Statement.Joins = maps.Clone(added.Clauses), added.Joins
	selecting = selecting.Session(&gorm.Session{})
	names, err := q.columnsOf(selecting)
	if err != nil {
		return q, fmt.Errorf("a scope's Select: %w", err)
	}
	computed := slices.DeleteFunc(lacking, func(name string) bool { return !slices.Contains(names, name) })
	if len(computed) == 0 {
		return narrowed, nil
	}
	var sameRow []clause.Expr
	for _, name := range t.identity(facts) {
		if first := slices.Index(names, name); first < 0 || slices.Contains(names[first+1:], name) {
			return q, fmt.Errorf(`a scope's Select must have the column %q exactly once, as in Select("%s.*, … AS %s")`, name, t.alias, computed[0])
		}
		sameRow = append(sameRow, gorm.Expr("selected.? = ?", clause.Column{Name: name}, t.Column(name)))
	}
	// A subquery for each, which PostgreSQL works out only for the rows and the reads that need it.
	selected := []clause.Expr{gorm.Expr("?.*", clause.Table{Name: t.alias})}
	for _, name := range computed {
		column := clause.Column{Name: name}
		selected = append(selected, gorm.Expr("(SELECT selected.? FROM (?) AS selected WHERE ? LIMIT 1) AS ?", column, selecting, joined(" AND ", sameRow), column))
	}
	narrowed.from = narrowed.source().Unscoped().Select("?", joined(", ", selected)).Session(&gorm.Session{})
	narrowed.computed = slices.Concat(q.computed, computed)
	return narrowed, nil
}

func (q Query) columnsOf(subquery *gorm.DB) ([]string, error) {
	rows, err := q.db.Raw("SELECT * FROM (?) AS selected LIMIT 0", subquery).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	if err := rows.Err(); err != nil {
		return nil, err
	}
	return rows.Columns()
}
