package records

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// A model's key need not be its table's: in shelves(store_id, id), each store has a shelf 1.

// ErrSharedKey refuses a record that cannot be told from another.
var ErrSharedKey = fault.New(fault.Conflict, "More than one record has this key, so Rundesk cannot tell which is meant.")

// Row tells one row from others with its key, by the table's own primary key. Its values are text. It is nil if nothing does.
type Row map[string]string

// Rows has a Row for each of some keys that several rows have.
type Rows map[string]Row

// Rows says which row of the set each key means, where the table has more than one with it.
func (q Query) Rows(keys []string) (Rows, error) {
	t := q.Table
	facts, err := t.Facts(q.db)
	if err != nil || facts.UniqueKey {
		return nil, err
	}
	var shared []string
	err = q.db.Raw("SELECT ?::text FROM ? WHERE ? GROUP BY ? HAVING count(*) > 1",
		t.KeyColumn(), clause.Table{Name: t.schema.Table}, t.KeyIn(keys), t.KeyColumn()).Scan(&shared).Error
	rows := Rows{}
	for _, key := range shared {
		rows[key] = nil
	}
	if err != nil || len(shared) == 0 || len(facts.Primary) == 0 {
		return rows, err
	}
	var pairs []clause.Expr
	for _, name := range facts.Primary {
		pairs = append(pairs, gorm.Expr("?::text, min(?::text)", name, t.Column(name)))
	}
	var found []struct{ Key, Row string }
	err = q.DB().Select("?::text AS key, json_build_object(?)::text AS row", t.KeyColumn(), joined(", ", pairs)).
		Where(t.KeyIn(shared)).Clauses(clause.GroupBy{Columns: []clause.Column{t.KeyColumn()}}).Having("count(*) = 1").Scan(&found).Error
	for _, one := range found {
		var row Row
		if err := json.Unmarshal([]byte(one.Row), &row); err != nil {
			return nil, err
		}
		rows[one.Key] = row
	}
	return rows, err
}

// Only is the condition that leaves out the other rows with the keys of rows.
func (t *Table) Only(rows Rows) clause.Expr {
	allowed := []clause.Expr{gorm.Expr("NOT (?)", t.KeyIn(slices.Sorted(maps.Keys(rows))))}
	for key, row := range rows {
		if row == nil {
			continue
		}
		same := []clause.Expr{t.KeyIn([]string{key})}
		for _, name := range slices.Sorted(maps.Keys(row)) {
			same = append(same, t.Equals(name, row[name]))
		}
		allowed = append(allowed, joined(" AND ", same))
	}
	return AnyOf(allowed)
}

func joined(separator string, parts []clause.Expr) clause.Expr {
	all := clause.Expr{SQL: strings.Join(slices.Repeat([]string{"?"}, len(parts)), separator)}
	for _, part := range parts {
		all.Vars = append(all.Vars, part)
	}
	return all
}

// identity lists the columns that tell the table's rows apart, as far as any do.
func (t *Table) identity(facts *Facts) []string {
	if facts.UniqueKey || len(facts.Primary) == 0 {
		return []string{t.key.DBName}
	}
	return facts.Primary
}
