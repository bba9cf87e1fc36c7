package cascade

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/store/records"
)

// ChildrenFirst returns a subquery of a set's keys, as the text column key, with a column place that puts each record after all
// those that refer to it, directly or through other rows. Deleted in that order, none is held back by a later one, or takes one with
// it. Records that refer to each other in a ring have no such order, and come in any.
//
// It returns nil if key order will do. tx must keep one snapshot until the subquery has been read. That has at most limit keys.
func ChildrenFirst(tx *gorm.DB, set records.Query, limit int) (*clause.Expr, error) {
	g, err := readGraph(tx, set.Table)
	if err != nil {
		return nil, err
	}
	keys := g.keysLeadingBack()
	if len(keys) == 0 {
		return nil, nil
	}
	locations, err := set.Locations()
	if err != nil {
		return nil, err
	}
	targets := gorm.Expr("SELECT * FROM (?) AS located ORDER BY nth LIMIT ?", locations, limit)
	references, err := readReferences(tx, targets, keys)
	if err != nil || len(references) == 0 {
		return nil, err
	}
	order, moved := childrenFirst(references)
	if !moved {
		return nil, nil
	}
	// The targets after the last one in any reference are not in order, and stay at the end.
	return new(gorm.Expr(`SELECT key, row_number() OVER (ORDER BY min(sorted.place), min(nth)) AS place
		FROM (?) AS targets LEFT JOIN unnest(?::text::bigint[]) WITH ORDINALITY AS sorted(nth, place) USING (nth) GROUP BY key`, targets, order)), nil
}

// keysLeadingBack returns the keys by which a row of the table can refer to another, in one step or several.
// Those that only clear or reset a column set no order.
func (g graph) keysLeadingBack() []*foreignKey {
	keys := slices.DeleteFunc(slices.Clone(g.Keys), func(key *foreignKey) bool {
		return key.Rule == Clears || key.Rule == Resets || !key.Child.Readable || !key.Parent.Readable
	})
	above := leafSet{}
	above.add(g.Leaves)
	above.spread(keys, func(key *foreignKey) (from, to []oid) { return key.Child.Leaves, key.Parent.Leaves })
	return slices.DeleteFunc(keys, func(key *foreignKey) bool { return !above.hasAny(key.Child.Leaves) })
}

// reference says that one row refers to another. Targets are numbered from 1 in key order, and other rows after them.
type reference struct{ child, parent int32 }

// readReferences returns the references among the targets and the rows above them. Going up, every step has a unique index.
func readReferences(tx *gorm.DB, targets clause.Expr, keys []*foreignKey) ([]reference, error) {
	steps := make([]string, len(keys))
	for i, key := range keys {
		steps[i] = fmt.Sprintf(`SELECT parent.tableoid, parent.ctid FROM %s AS child JOIN %s AS parent ON %s
			WHERE child.tableoid = at.leaf AND child.ctid = at.place AND at.leaf = ANY('%s'::oid[]) AND parent.tableoid = ANY('%s'::oid[])`,
			key.Child.From, key.Parent.From, key.Join, oidArray(key.Child.Leaves), oidArray(key.Parent.Leaves))
	}
	// OFFSET keeps each step a look-up. As a join, it could read the whole table for each level.
	parents := gorm.Expr("LATERAL (" + strings.Join(steps, " UNION ALL ") + " OFFSET 0) AS up(leaf, place)")
	// PostgreSQL's guess at the cost of a recursive query would have it compiled, which takes longer than running it.
	if err := tx.Exec("SET LOCAL jit = off").Error; err != nil {
		return nil, err
	}
	rows, err := tx.Raw(`WITH RECURSIVE targets AS MATERIALIZED (?), reached(leaf, place) AS (
			SELECT leaf, place FROM targets UNION SELECT up.* FROM reached AS at, ?
		), numbered AS MATERIALIZED (
			SELECT leaf, place, row_number() OVER (ORDER BY min(nth)) AS number
			FROM (SELECT leaf, place, nth FROM targets UNION ALL SELECT leaf, place, NULL FROM reached) AS met GROUP BY leaf, place
		)
		SELECT child, parent FROM (
			SELECT at.number, up.leaf, up.place FROM numbered AS at, ?
		) AS referring(child, leaf, place) JOIN (SELECT number AS parent, leaf, place FROM numbered) AS referred USING (leaf, place)
		WHERE child <> parent ORDER BY parent, child`, targets, parents, parents).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var references []reference
	for rows.Next() {
		var r reference
		if err := rows.Scan(&r.child, &r.parent); err != nil {
			return nil, err
		}
		references = append(references, r)
	}
	return references, rows.Err()
}

// childrenFirst sorts the rows of some references, which are in order of parent. It returns their numbers as a PostgreSQL
// array, and whether any is out of its own order.
func childrenFirst(references []reference) (order string, moved bool) {
	var last int32
	for _, r := range references {
		last = max(last, r.child, r.parent)
	}
	// next holds, for each row, the first of the references to it that has yet to be followed.
	next := make([]int32, last+1)
	for i, r := range slices.Backward(references) {
		next[r.parent] = int32(i) //nolint:gosec // There are a few for each of at most ten million targets.
	}
	met := make([]bool, last+1)
	sorted := []byte{'{'}
	var path []int32
	for start := int32(1); start <= last; start++ {
		if !met[start] {
			met[start], path = true, append(path, start)
		}
		for len(path) > 0 {
			row := path[len(path)-1]
			if int(next[row]) == len(references) || references[next[row]].parent != row {
				path = path[:len(path)-1]
				sorted = append(strconv.AppendInt(sorted, int64(row), 10), ',')
				continue
			}
			child := references[next[row]].child
			next[row]++
			if !met[child] {
				met[child], path, moved = true, append(path, child), true
			}
		}
	}
	sorted[len(sorted)-1] = '}'
	return string(sorted), moved
}
