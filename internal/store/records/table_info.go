package records

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"
)

const (
	// JournalTrigger names Rundesk's own trigger on the tables of undoable work. It changes no row and refuses none.
	JournalTrigger = "rundesk_journal"
	// IsApplicationsTrigger is the condition that a row of pg_trigger is neither that one nor a constraint's.
	IsApplicationsTrigger = "NOT tgisinternal AND tgname <> '" + JournalTrigger + "'"
)

// TableInfo is what PostgreSQL's catalog says of a model's table.
type TableInfo struct {
	// Kind is pg_class.relkind, or empty if there is no such table.
	Kind    string
	Columns []ColumnInfo
	// UniqueKey is set if an index keeps two rows from having one value of the model's key.
	UniqueKey bool
	// RowKeys has each set of columns that identifies a row: the table's own primary key, and then its unique indexes on required columns.
	RowKeys [][]string
	// MayHaveTriggers is set unless the table is a plain one with none of the application's triggers.
	MayHaveTriggers bool
	// ComputedKey is set for a view that works its key out.
	ComputedKey bool
	// StandardIntervals is set if the session's IntervalStyle is sql_standard.
	StandardIntervals bool
	// Unicode is set if the database's encoding is UTF8.
	Unicode bool

	readAt time.Time
	// expressionTypes holds the Type of each SQL expression on the table that has been asked about since.
	expressionTypes sync.Map
}

// ColumnInfo is what PostgreSQL's catalog says of a column.
type ColumnInfo struct {
	Name string
	// Required is NOT NULL. Computed is GENERATED ALWAYS, so that it cannot be written.
	Required, Computed bool
	// HasDefault is set if the column or its domain has one, or it is an identity.
	HasDefault bool
	// Bytewise is set for text or varchar whose values are equal only if their bytes are, as in any deterministic collation.
	Bytewise bool
	// DeclaredType is the column's type, with its domain, length and scale.
	DeclaredType string
	// Scale is set for a numeric column that rounds to so many decimal places. It may be negative.
	Scale *int32
	Type
}

// RowKey returns the first of RowKeys, or nil.
func (t *TableInfo) RowKey() []string {
	if len(t.RowKeys) == 0 {
		return nil
	}
	return t.RowKeys[0]
}

// Column returns the column of that name, or nil.
func (t *TableInfo) Column(name string) *ColumnInfo {
	if i := slices.IndexFunc(t.Columns, func(c ColumnInfo) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// tableInfoQuery selects a TableInfo as JSON, for the table $1 whose model has the key columns $2. A unique index does not cover
// the tables that inherit from its own, though it does cover partitions.
const tableInfoQuery = `
	WITH RECURSIVE own AS (
		SELECT oid, relkind, relhassubclass, relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = oid) AS inherited,
			ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = oid AND attname = ANY($2::text[])) AS key
		FROM pg_class WHERE oid = to_regclass($1)
	), typed AS (
		SELECT attnum, attname AS name, attnotnull AS required, attgenerated <> '' OR attidentity = 'a' AS computed,
			atthasdef OR attidentity <> '' AS has_default, format_type(atttypid, atttypmod) AS declared, atttypid AS base_id, atttypmod AS modifier,
			attcollation
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
		UNION ALL
		SELECT attnum, name, required, computed, has_default OR typdefault IS NOT NULL, declared, typbasetype, greatest(modifier, typtypmod), attcollation
		FROM typed JOIN pg_type ON oid = base_id WHERE typtype = 'd'
	)
	SELECT coalesce((SELECT json_build_object(
		'Kind', relkind,
		'Columns', (SELECT json_agg(json_build_object('Name', name, 'Required', required, 'Computed', computed,
			'HasDefault', has_default, 'DeclaredType', declared,
			'Bytewise', base_id IN ('text'::regtype, 'varchar'::regtype) AND (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation),
			'Scale', CASE WHEN base_id = 'numeric'::regtype AND modifier >= 0 THEN (((modifier - 4) & 2047) # 1024) - 1024 END, ` + typeFields + `) ORDER BY attnum)
			FROM typed JOIN pg_type ON pg_type.oid = base_id WHERE typtype <> 'd'),
		'UniqueKey', NOT inherited AND EXISTS (SELECT FROM pg_index WHERE indrelid = own.oid
			AND indisunique AND indisvalid AND indpred IS NULL AND (indkey::smallint[])[0:indnkeyatts - 1] <@ key),
		'RowKeys', to_json(ARRAY(SELECT json_agg(attname ORDER BY nth)
			FROM pg_index, unnest(indkey) WITH ORDINALITY AS part(number, nth) LEFT JOIN pg_attribute ON attrelid = own.oid AND attnum = number
			WHERE indrelid = own.oid AND indisunique AND indisvalid AND indpred IS NULL AND nth <= indnkeyatts AND NOT inherited
			GROUP BY indexrelid, indisprimary HAVING bool_and(attnotnull IS TRUE) ORDER BY indisprimary DESC, indexrelid)),
		'MayHaveTriggers', relkind <> 'r' OR relhassubclass OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = own.oid AND ` + IsApplicationsTrigger + `),
		'ComputedKey', relkind = 'v' AND EXISTS (SELECT FROM unnest(key) AS part WHERE NOT pg_column_is_updatable(own.oid, part, FALSE)),
		'Unicode', current_setting('server_encoding') = 'UTF8',
		'StandardIntervals', current_setting('IntervalStyle') = 'sql_standard'
	) FROM own), '{}')::text`

// Inspect reads the table's TableInfo from PostgreSQL now, and caches it for Info.
func (t *Table) Inspect(db *gorm.DB) (*TableInfo, error) {
	info := &TableInfo{readAt: time.Now()}
	var encoded string
	row := db.Statement.ConnPool.QueryRowContext(db.Statement.Context, tableInfoQuery, t.QuotedName(db), ArrayLiteral(t.KeyNames()))
	if err := row.Scan(&encoded); err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(encoded), info); err != nil {
		return nil, err
	}
	if info.Kind != "" {
		t.cachedInfo.Store(info)
	}
	return info, nil
}

// Info is Inspect with a cache. That lasts only a second, since an application may migrate while Rundesk runs.
func (t *Table) Info(db *gorm.DB) (*TableInfo, error) {
	if info := t.cachedInfo.Load(); info != nil && time.Since(info.readAt) < time.Second {
		return info, nil
	}
	return t.Inspect(db)
}
