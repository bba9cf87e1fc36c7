package check

import (
	"encoding/json"
	"regexp"
	"slices"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// This file finds where a column is stored, which is where its index must go.

// source is a column of a table, which is no partition. Both names are quoted.
type source struct{ Table, Column string }

// planNode is a node of what EXPLAIN gives as JSON.
type planNode struct {
	Schema   string
	Relation string `json:"Relation Name"`
	Filter   string
	Plans    []planNode
}

const (
	// probe is a condition that suits a column of any type, and stands out in a plan.
	probe      = "pg_column_size(?) = -7654321"
	identifier = `(?:"(?:[^"]|"")+"|\w+)`
)

// probed finds the column of a probe in a plan.
var probed = regexp.MustCompile(`pg_column_size\(\(?` + identifier + `\.(` + identifier + `)(?:\)::text)?\) = '-7654321'`)

// sourcesOf asks the planner which stored columns a condition on a column comes down to, through views and inheritance. There
// is none for one that a view computes or shields, nor under row security, where PostgreSQL uses no index for LIKE.
func sourcesOf(db *gorm.DB, table *records.Table, column string) (sources []source, err error) {
	var encoded string
	query := table.All(db).WithDeleted().DB().Select("1").Where(probe, table.Column(column))
	if err := db.Raw("EXPLAIN (VERBOSE, FORMAT JSON) ?", query).Scan(&encoded).Error; err != nil {
		return nil, err
	}
	var plans []struct{ Plan planNode }
	if err := json.Unmarshal([]byte(encoded), &plans); err != nil {
		return nil, err
	}
	for nodes := []planNode{plans[0].Plan}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Plans...) {
		scan := nodes[0]
		match := probed.FindStringSubmatch(scan.Filter)
		if match == nil || scan.Relation == "" {
			continue
		}
		found := source{Column: match[1]}
		err := db.Raw(`SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM to_regclass(format('%I.%I', ?::text, ?::text)) AS scanned, pg_class
			WHERE oid = coalesce(pg_partition_root(scanned), scanned) AND NOT row_security_active(oid)`, scan.Schema, scan.Relation).Scan(&found.Table).Error
		if err != nil {
			return nil, err
		}
		if found.Table != "" && !slices.Contains(sources, found) {
			sources = append(sources, found)
		}
	}
	return sources, nil
}

// part is a table that takes an index of its own.
type part struct {
	Name        string
	Partitioned bool
	Rows        float64
}

// partsOf lists a table's partitions, at any depth, and then itself. The rows of one that was never analysed are guessed from its size.
func partsOf(db *gorm.DB, table string) (parts []part, err error) {
	err = db.Raw(`SELECT format('%s.%I', relnamespace::regnamespace, relname) AS name, relkind = 'p' AS partitioned,
			CASE WHEN relkind = 'p' THEN 0 WHEN reltuples < 0 THEN pg_relation_size(oid) / 100 ELSE reltuples END AS rows
		FROM pg_class WHERE relkind IN ('r', 'm', 'p') AND (oid = ?::regclass OR oid IN (SELECT relid FROM pg_partition_tree(?::regclass) WHERE isleaf))
		ORDER BY partitioned, name`, table, table).Scan(&parts).Error
	return parts, err
}

func rowsIn(parts []part) (rows float64) {
	for _, part := range parts {
		rows += part.Rows
	}
	return rows
}
