package records

import (
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	"gorm.io/gorm"
)

// Facts are what PostgreSQL says of a model's table.
type Facts struct {
	// Kind is pg_class.relkind, or empty if there is no such table.
	Kind    string
	Columns []ColumnFacts
	// UniqueKey is set if an index keeps two rows from having one value of the model's key.
	UniqueKey bool
	// Primary tells all of the table's rows apart: its own primary key, or else a unique index on required columns.
	Primary []string
	// Triggered is set unless the table is a plain one with no triggers of its own.
	Triggered bool
	// ComputedKey is set for a view that works its key out.
	ComputedKey bool
	// StandardIntervals is set if the session's IntervalStyle is sql_standard.
	StandardIntervals bool

	read time.Time
}

// ColumnFacts are what PostgreSQL says of a column.
type ColumnFacts struct {
	Name               string
	Required, Computed bool
	// Declared is the column's type. Base is that without its domain, length or
	// scale: a cast to those would cut a value short, where storing it is an error.
	Declared, Base string
	BaseID         uint32
}

// Column returns the column of that name, or nil.
func (f *Facts) Column(name string) *ColumnFacts {
	if i := slices.IndexFunc(f.Columns, func(c ColumnFacts) bool { return c.Name == name }); i >= 0 {
		return &f.Columns[i]
	}
	return nil
}

// An index does not reach the tables that inherit from its own, though it does reach partitions.
const factsQuery = `
	WITH RECURSIVE own AS (
		SELECT oid, relkind, relhassubclass, relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = oid) AS inherited,
			(SELECT attnum FROM pg_attribute WHERE attrelid = oid AND attname = $2) AS key
		FROM pg_class WHERE oid = to_regclass($1)
	), typed AS (
		SELECT attnum, attname AS name, attnotnull AS required, attgenerated <> '' OR attidentity = 'a' AS computed,
			format_type(atttypid, atttypmod) AS declared, atttypid AS base_id
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
		UNION ALL
		SELECT attnum, name, required, computed, declared, typbasetype FROM typed JOIN pg_type ON oid = base_id WHERE typtype = 'd'
	)
	SELECT coalesce((SELECT json_build_object(
		'Kind', relkind,
		'Columns', (SELECT json_agg(json_build_object('Name', name, 'Required', required, 'Computed', computed,
			'Declared', declared, 'Base', format_type(base_id, -1), 'BaseID', base_id::bigint) ORDER BY attnum)
			FROM typed JOIN pg_type ON pg_type.oid = base_id WHERE typtype <> 'd'),
		'UniqueKey', NOT inherited AND EXISTS (SELECT FROM pg_index WHERE indrelid = own.oid
			AND indisunique AND indisvalid AND indpred IS NULL AND indnkeyatts = 1 AND indkey[0] = key),
		'Primary', (SELECT json_agg(attname ORDER BY nth)
			FROM pg_index, unnest(indkey) WITH ORDINALITY AS part(number, nth) LEFT JOIN pg_attribute ON attrelid = own.oid AND attnum = number
			WHERE indrelid = own.oid AND indisunique AND indisvalid AND indpred IS NULL AND nth <= indnkeyatts AND NOT inherited
			GROUP BY indexrelid, indisprimary HAVING bool_and(attnotnull IS TRUE) ORDER BY indisprimary DESC, indexrelid LIMIT 1),
		'Triggered', relkind <> 'r' OR relhassubclass OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = own.oid AND NOT tgisinternal),
		'ComputedKey', relkind = 'v' AND NOT pg_column_is_updatable(own.oid, key, FALSE),
		'StandardIntervals', current_setting('IntervalStyle') = 'sql_standard'
	) FROM own), '{}')::text`

// Inspect asks PostgreSQL about the table.
func (t *Table) Inspect(db *gorm.DB) (*Facts, error) {
	facts := &Facts{read: time.Now()}
	var encoded string
	if err := db.Statement.ConnPool.QueryRowContext(db.Statement.Context, factsQuery, t.QuotedName(db), t.key.DBName).Scan(&encoded); err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(encoded), facts); err != nil {
		return nil, err
	}
	if facts.Kind != "" {
		t.known.Store(facts)
	}
	return facts, nil
}

// knownFacts are the latest that Inspect has read.
type knownFacts = atomic.Pointer[Facts]

// Facts is Inspect, at most once a second: an application may migrate while Rundesk runs.
func (t *Table) Facts(db *gorm.DB) (*Facts, error) {
	if facts := t.known.Load(); facts != nil && time.Since(facts.read) < time.Second {
		return facts, nil
	}
	return t.Inspect(db)
}

// keyType is the Base of the key's column, or empty until a record has been read.
func (t *Table) keyType() string {
	if facts := t.known.Load(); facts != nil {
		if key := facts.Column(t.key.DBName); key != nil {
			return key.Base
		}
	}
	return ""
}
