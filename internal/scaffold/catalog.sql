-- One JSON object for each table and view, with the fields of the Go type table. Tables come before views.
WITH RECURSIVE types AS (
    -- Each type, with the one beneath all of its domains.
    SELECT oid, oid AS base, false AS not_null FROM pg_type WHERE typtype <> 'd'
    UNION ALL
    SELECT domain.oid, types.base, types.not_null OR domain.typnotnull
    FROM pg_type domain JOIN types ON types.oid = domain.typbasetype
), columns AS (
    SELECT a.attrelid, json_agg(json_build_object(
        'Name', a.attname,
        'Declared', format_type(a.atttypid, a.atttypmod),
        'Base', base.typname,
        'IsEnum', base.typtype = 'e',
        'IsArray', base.typcategory = 'A',
        -- An outer join in a view makes NULLs even of a domain that forbids them.
        'NotNull', a.attnotnull OR types.not_null AND c.relkind IN ('r', 'p'),
        'Default', CASE WHEN a.attidentity <> '' THEN 'identity' ELSE pg_get_expr(d.adbin, d.adrelid) END,
        'Generated', a.attgenerated <> '' OR a.attidentity = 'a',
        'Comment', col_description(a.attrelid, a.attnum),
        'Checks', ARRAY(
            SELECT pg_get_constraintdef(k.oid) FROM pg_constraint k
            WHERE k.conrelid = a.attrelid AND k.contype = 'c' AND k.conkey = ARRAY[a.attnum] ORDER BY k.conname)
    ) ORDER BY a.attnum) AS list
    FROM pg_attribute a
    JOIN pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'v', 'm')
    JOIN types ON types.oid = a.atttypid
    JOIN pg_type base ON base.oid = types.base
    LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
    WHERE a.attnum > 0 AND NOT a.attisdropped
    GROUP BY a.attrelid
)
SELECT json_build_object(
    'ID', c.oid::bigint,
    'Schema', n.nspname,
    'Name', c.relname,
    'Kind', c.relkind,
    'Comment', obj_description(c.oid, 'pg_class'),
    'Visible', pg_table_is_visible(c.oid),
    'Readable', has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
    'RowSecurity', row_security_active(c.oid),
    'Populated', c.relispopulated,
    'Rows', c.reltuples,
    'Columns', columns.list,
    'Extension', (
        SELECT min(e.extname::text) FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
        WHERE d.deptype = 'e' AND (
            d.classid = 'pg_class'::regclass AND d.objid = c.oid OR d.classid = 'pg_namespace'::regclass AND d.objid = n.oid)),
    -- A child by inheritance that adds no column is a partition of the older kind.
    'PartOf', (
        SELECT min(i.inhparent::bigint) FROM pg_inherits i
        WHERE i.inhrelid = c.oid
        HAVING count(*) = 1 AND NOT EXISTS (
            SELECT FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attinhcount = 0)),
    'Indexes', ARRAY(
        SELECT json_build_object('Primary', i.indisprimary, 'Unique', i.indisunique, 'Columns', ARRAY(
            SELECT a.attname FROM unnest(i.indkey) WITH ORDINALITY AS part(attnum, position)
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = part.attnum
            WHERE part.position <= i.indnkeyatts ORDER BY part.position))
        FROM pg_index i JOIN pg_class ic ON ic.oid = i.indexrelid JOIN pg_am am ON am.oid = ic.relam
        WHERE i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL AND am.amname = 'btree'
        ORDER BY i.indisprimary DESC, i.indnkeyatts, ic.relname),
    'ForeignKeys', ARRAY(
        SELECT json_build_object('Far', k.confrelid::bigint, 'FarName', k.confrelid::regclass::text,
            'Columns', ARRAY(
                SELECT a.attname FROM unnest(k.conkey) WITH ORDINALITY AS part(attnum, position)
                JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = part.attnum ORDER BY part.position),
            'FarColumns', ARRAY(
                SELECT a.attname FROM unnest(k.confkey) WITH ORDINALITY AS part(attnum, position)
                JOIN pg_attribute a ON a.attrelid = k.confrelid AND a.attnum = part.attnum ORDER BY part.position))
        FROM pg_constraint k
        -- Without the copies that PostgreSQL makes for each partition.
        WHERE k.conrelid = c.oid AND k.contype = 'f' AND k.conparentid = 0
        ORDER BY k.conkey, k.conname),
    'Reads', ARRAY(
        SELECT json_build_object('Table', read.relname, 'Column', a.attname, 'Base', t.typname)
        FROM pg_rewrite r
        JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
        JOIN pg_class read ON read.oid = d.refobjid
        JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
        JOIN pg_type t ON t.oid = a.atttypid
        WHERE r.ev_class = c.oid AND r.ev_type = '1' AND d.refobjid <> c.oid
        ORDER BY read.relname, a.attnum)
)
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN columns ON columns.attrelid = c.oid
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
ORDER BY c.relkind IN ('v', 'm'), n.nspname <> 'public', n.nspname, c.relname
