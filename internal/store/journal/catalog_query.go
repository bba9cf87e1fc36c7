package journal

// catalogQuery selects a catalogRows as JSON, for the tables $1 of the work's models and the tables $2 that it leaves.
//
// A cascade that deletes reaches a whole table. One that updates goes on only through the columns that it sets.
// Constraints that are declared on a partition count as its root's.
const catalogQuery = `
	WITH RECURSIVE named AS (
		SELECT name, nth, relkind, coalesce(pg_partition_root(oid)::oid, oid) AS oid
		FROM unnest($1::text[]) WITH ORDINALITY AS given(name, nth) LEFT JOIN pg_class ON oid = to_regclass(name)
	), left_out AS (
		SELECT coalesce(pg_partition_root(oid)::oid, oid) AS oid FROM pg_class
		WHERE oid = ANY(ARRAY(SELECT to_regclass(name)::oid FROM unnest($2::text[]) AS name))
	), foreign_keys AS MATERIALIZED (
		SELECT conrelid, conkey, confrelid, confkey, confdeltype, confupdtype,
			coalesce(pg_partition_root(conrelid)::oid, conrelid) AS child, coalesce(pg_partition_root(confrelid)::oid, confrelid) AS parent
		FROM pg_constraint WHERE contype = 'f' AND conparentid = 0
	), reached(oid, columns) AS (
		SELECT oid, NULL::smallint[] FROM named WHERE relkind IN ('r', 'p') AND oid NOT IN (TABLE left_out)
		UNION
		SELECT next.* FROM reached, LATERAL (
			SELECT child AS oid, CASE WHEN reached.columns IS NOT NULL OR confdeltype <> 'c' THEN conkey END
			FROM foreign_keys WHERE parent = reached.oid AND (
				reached.columns IS NULL AND confdeltype IN ('c', 'n', 'd')
				OR coalesce(reached.columns && confkey, TRUE) AND confupdtype IN ('c', 'n', 'd'))
			UNION ALL
			SELECT inhrelid, reached.columns FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid
			WHERE inhparent = reached.oid AND relkind = 'r' AND NOT relispartition
		) AS next WHERE next.oid NOT IN (TABLE left_out)
	), journaled AS (
		SELECT oid, relnamespace, relname, relkind, relowner,
			CASE relkind WHEN 'p' THEN ARRAY(SELECT relid::oid FROM pg_partition_tree(oid)) ELSE ARRAY[oid] END AS parts
		FROM pg_class WHERE oid = ANY(ARRAY(SELECT oid FROM reached))
	)
	SELECT json_build_object(
		'Counting', current_setting('track_counts')::boolean,
		'Named', (SELECT json_agg(json_build_object('Name', name, 'Kind', relkind, 'OID', oid::bigint) ORDER BY nth) FROM named),
		'Left', ARRAY(SELECT oid::bigint FROM left_out),
		'Tables', (SELECT json_agg(json_build_object(
			'Name', format('%s.%I', relnamespace::regnamespace, relname), 'Label', relname, 'OID', oid::bigint, 'Partitioned', relkind = 'p',
			'Columns', (SELECT json_agg(json_build_object(
					'Name', attname, 'Number', attnum, 'Type', format_type(atttypid, atttypmod), 'CastType', format_type(atttypid, -1),
					'BaseType', (SELECT coalesce(nullif(typbasetype, 0), pg_type.oid)::bigint FROM pg_type WHERE pg_type.oid = atttypid),
					'Generated', attgenerated <> '', 'HasDefault', atthasdef OR atthasmissing OR attidentity <> '') ORDER BY attnum)
				FROM pg_attribute WHERE attrelid = journaled.oid AND attnum > 0 AND NOT attisdropped),
			'Uniques', (SELECT json_agg(json_build_object(
					'Columns', names, 'Soft', NOT (whole AND indimmediate), 'Identifies', whole AND indisvalid AND required)
					ORDER BY indisprimary DESC, indexrelid)
				FROM pg_index,
					LATERAL (SELECT indrelid = journaled.oid AND indpred IS NULL AND indexprs IS NULL AS whole) AS shape,
					LATERAL (
						SELECT array_agg(attname ORDER BY array_position(indkey::smallint[], attnum)) AS names, bool_and(attnotnull) AS required
						FROM pg_attribute WHERE attrelid = indrelid AND (attnum = ANY((indkey::smallint[])[0:indnkeyatts - 1])
							OR indexprs IS NOT NULL AND attnum IN (
								SELECT refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = indexrelid AND refobjid = indrelid))
					) AS covered
				WHERE indrelid = ANY(parts) AND indisunique AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = indexrelid)),
			'BeforeUpdate', ARRAY(SELECT DISTINCT prosrc FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid
				WHERE tgrelid = ANY(parts) AND tgtype & 19 = 19 AND tgenabled <> 'D' AND tgqual IS NULL AND cardinality(tgattr::smallint[]) = 0),
			'HasTrigger', EXISTS (SELECT FROM pg_trigger WHERE tgrelid = journaled.oid AND tgname = '` + triggerName + `'),
			'Recording', cardinality(parts) = (SELECT count(*) FROM pg_trigger
				WHERE tgrelid = ANY(parts) AND tgname = '` + triggerName + `' AND tgfoid = to_regproc('rundesk.journal_row') AND tgtype = 29
					AND tgenabled IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END)),
			'MayInstall', has_table_privilege(oid, 'TRIGGER'),
			'May', json_build_object(
				'Select', has_table_privilege(oid, 'SELECT') OR NOT EXISTS (SELECT FROM pg_attribute
					WHERE attrelid = journaled.oid AND attnum > 0 AND NOT attisdropped AND NOT has_column_privilege(attrelid, attnum, 'SELECT')),
				'Insert', has_any_column_privilege(oid, 'INSERT'), 'Update', has_any_column_privilege(oid, 'UPDATE'), 'Delete', has_table_privilege(oid, 'DELETE'))
		) ORDER BY oid) FROM journaled),
		'ForeignKeys', (SELECT json_agg(described) FROM (SELECT DISTINCT jsonb_build_object(
			'Child', child::bigint, 'Parent', parent::bigint, 'FollowsUpdates', confupdtype IN ('c', 'n', 'd'),
			'ChildName', format('%s.%I', relnamespace::regnamespace, relname), 'ChildLabel', relname, 'ChildPartitioned', relkind = 'p',
			'Unseen', NOT has_schema_privilege(relnamespace, 'USAGE') OR NOT has_any_column_privilege(child, 'SELECT')
				OR child NOT IN (SELECT oid FROM journaled) AND row_security_active(child) AND ARRAY[confdeltype, confupdtype] && '{c,n,d}',
			'ChildColumns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY(conkey) ORDER BY array_position(conkey, attnum)),
			'ParentColumns', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY(confkey) ORDER BY array_position(confkey, attnum))
		) AS described FROM foreign_keys JOIN pg_class ON oid = child
		WHERE child IN (SELECT oid FROM journaled) OR parent IN (SELECT oid FROM journaled)) AS distinct_keys)
	)::text`

// catalogRows is what catalogQuery selects.
type catalogRows struct {
	// Counting is track_counts.
	Counting bool
	// Named has an entry for each name given. Kind is pg_class.relkind, or empty if there is no such table.
	Named []struct {
		Name, Kind string
		OID        uint32
	}
	Left        []uint32
	Tables      []catalogTable
	ForeignKeys []struct {
		Child, Parent                    uint32
		ChildName, ChildLabel            string
		ChildColumns, ParentColumns      []string
		ChildPartitioned, FollowsUpdates bool
		Unseen                           bool
	}
}

// catalogTable is one journaled table.
type catalogTable struct {
	Name, Label string
	OID         uint32
	Partitioned bool
	Columns     []struct {
		Column
		columnTraits
	}
	Uniques []struct {
		Columns          []string
		Soft, Identifies bool
	}
	// BeforeUpdate is the source of each trigger that fires before every update of a row.
	BeforeUpdate []string
	// HasTrigger is set if the journal's trigger is there, and Recording if it also fires, in every partition.
	HasTrigger, Recording bool
	// MayInstall is set if this role may create it.
	MayInstall bool
	May        privileges
}
