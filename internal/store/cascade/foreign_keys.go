// Package cascade follows PostgreSQL's foreign keys from the records of a delete: to count
// what else it would reach, and to put the records in an order in which they can go.
package cascade

import (
	"encoding/json"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Rule is what a foreign key does to a row when the row that it refers to is deleted.
type Rule string

// The rules. Blocks stands for both NO ACTION and RESTRICT.
const (
	Deletes Rule = "deletes"
	Clears  Rule = "clears"
	Resets  Rule = "resets"
	Blocks  Rule = "blocks"
)

// oid identifies a table. Rows are stored in leaves: plain tables, and the partitions that have none of their own.
type oid = int64

// side is one end of a foreign key. A partition is read through its root, on which a role's privileges usually are.
type side struct {
	Root oid
	// Name is the root's, with its schema unless that is on the search path. From is the root as SQL.
	Name, From string
	// Leaves are those that the key covers.
	Leaves []oid
	// Readable is set if the role may read the table, and Filtered if row security then hides some of it.
	Readable, Filtered bool
}

// foreignKey is one constraint, or the like constraints of several partitions.
type foreignKey struct {
	Child, Parent side
	Rule          Rule
	// Columns are those of the child that Clears and Resets change.
	Columns []string
	// Join is the condition that the row named child refers to the row named parent.
	Join string
}

// foreignKeysQuery selects, as JSON, the leaves of the table $1 and the foreign keys that a delete from it can reach. It takes no
// lock on them, as pg_partition_tree would. A key that is declared on a partitioned table is also listed for each partition,
// with conparentid set.
const foreignKeysQuery = `
	WITH RECURSIVE own(id) AS (
		SELECT to_regclass($1)::oid UNION SELECT inhrelid FROM own JOIN pg_inherits ON inhparent = id
	), declared AS MATERIALIZED (
		SELECT conrelid, confrelid, conkey, confkey, confdeltype, to_jsonb(pg_constraint)->'confdelsetcols' AS set_columns,
			coalesce(pg_partition_root(conrelid), conrelid)::oid AS child, coalesce(pg_partition_root(confrelid), confrelid)::oid AS parent
		FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
	), reached(id) AS (
		SELECT coalesce(pg_partition_root(id), id)::oid FROM own
		UNION SELECT child FROM reached JOIN declared ON parent = id AND confdeltype = 'c'
	), used AS (
		SELECT * FROM declared WHERE parent IN (TABLE reached)
	), below(top, id) AS (
		SELECT top, top FROM used, unnest(ARRAY[conrelid, confrelid]) AS top
		UNION SELECT top, inhrelid FROM below JOIN pg_inherits ON inhparent = id JOIN pg_class ON oid = inhrelid AND relispartition
	), sides AS MATERIALIZED (
		SELECT top, json_build_object('Root', root.oid::bigint, 'Leaves', leaves,
			'Name', CASE WHEN pg_table_is_visible(root.oid) THEN relname::text ELSE nspname || '.' || relname END,
			'From', CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END || format('%I.%I', nspname, relname),
			'Readable', has_schema_privilege(relnamespace, 'USAGE') AND has_table_privilege(root.oid, 'SELECT'),
			'Filtered', row_security_active(root.oid)) AS side
		FROM (SELECT top, array_agg(id::bigint) FILTER (WHERE relkind <> 'p') AS leaves FROM below JOIN pg_class ON oid = id GROUP BY top) AS tops
		JOIN pg_class AS root ON root.oid = coalesce(pg_partition_root(top), top) JOIN pg_namespace ON pg_namespace.oid = relnamespace
	)
	SELECT json_build_object(
		'Leaves', (SELECT json_agg(id::bigint) FROM own JOIN pg_class ON oid = id WHERE relkind = 'r'),
		'Keys', (SELECT json_agg(json_build_object('Child', children.side, 'Parent', parents.side, 'Columns', columns, 'Join', condition,
				'Rule', CASE confdeltype WHEN 'c' THEN 'deletes' WHEN 'n' THEN 'clears' WHEN 'd' THEN 'resets' ELSE 'blocks' END)
				ORDER BY children.side->>'Name', condition)
			FROM used JOIN sides AS children ON children.top = conrelid JOIN sides AS parents ON parents.top = confrelid, LATERAL (
				SELECT array_agg(c.attname ORDER BY nth) FILTER (WHERE jsonb_typeof(set_columns) IS DISTINCT FROM 'array' OR set_columns @> to_jsonb(c.attnum)) AS columns,
					string_agg(format('child.%I = parent.%I', c.attname, p.attname)
						|| CASE WHEN p.attcollation IN (0, c.attcollation) THEN '' ELSE ' COLLATE ' || p.attcollation::regcollation END, ' AND ' ORDER BY nth) AS condition
				FROM unnest(conkey, confkey) WITH ORDINALITY AS pair(child_column, parent_column, nth)
				JOIN pg_attribute AS c ON c.attrelid = conrelid AND c.attnum = child_column
				JOIN pg_attribute AS p ON p.attrelid = confrelid AND p.attnum = parent_column
			) AS pairs))::text`

// graph is the foreign keys that a delete from one table can reach.
type graph struct {
	// Leaves hold the table's own rows. A view has none.
	Leaves []oid
	Keys   []*foreignKey
}

// readGraph reads a table's graph from PostgreSQL's catalog.
func readGraph(db *gorm.DB, table *records.Table) (graph, error) {
	var encoded []byte
	var g graph
	row := db.Statement.ConnPool.QueryRowContext(db.Statement.Context, foreignKeysQuery, table.QuotedName(db))
	if err := row.Scan(&encoded); err != nil {
		return g, err
	}
	if err := json.Unmarshal(encoded, &g); err != nil {
		return g, err
	}
	g.Keys = mergePartitions(g.Keys)
	return g, nil
}

// mergePartitions makes one key of those that differ only in the partition that declares them.
func mergePartitions(keys []*foreignKey) (merged []*foreignKey) {
	for _, key := range keys {
		i := slices.IndexFunc(merged, func(other *foreignKey) bool {
			return other.Child.Root == key.Child.Root && other.Join == key.Join && other.Rule == key.Rule &&
				slices.Equal(other.Columns, key.Columns) && slices.Equal(other.Parent.Leaves, key.Parent.Leaves)
		})
		if i < 0 {
			merged = append(merged, key)
		} else {
			merged[i].Child.Leaves = append(merged[i].Child.Leaves, key.Child.Leaves...)
		}
	}
	return merged
}

// leafSet is a set of leaves.
type leafSet map[oid]bool

func (s leafSet) add(leaves []oid) {
	for _, leaf := range leaves {
		s[leaf] = true
	}
}

func (s leafSet) hasAny(leaves []oid) bool {
	return slices.ContainsFunc(leaves, func(leaf oid) bool { return s[leaf] })
}

// spread adds every leaf that a chain of keys leads to from the set. step gives the two ends of a key, or none if it is not to be followed.
func (s leafSet) spread(keys []*foreignKey, step func(*foreignKey) (from, to []oid)) {
	for size := -1; size != len(s); {
		size = len(s)
		for _, key := range keys {
			if from, to := step(key); s.hasAny(from) {
				s.add(to)
			}
		}
	}
}

// downCascades is the step that a delete takes.
func downCascades(key *foreignKey) (from, to []oid) {
	if key.Rule != Deletes {
		return nil, nil
	}
	return key.Parent.Leaves, key.Child.Leaves
}
