package journal

import (
	"encoding/json"
	"slices"

	"gorm.io/gorm"
)

// The locks that a transaction holds say which tables it may have written, and the backend's counters say whether it has.
// Those carry over from its earlier transactions, so they are read at the start too.

// writeCount is the SQL for the counters of the table oid.
const writeCount = "pg_stat_get_xact_tuples_inserted(oid) + pg_stat_get_xact_tuples_updated(oid) + pg_stat_get_xact_tuples_deleted(oid)"

// countWrites returns the counters that are not zero, by table.
func countWrites(tx *gorm.DB) (map[uint32]int64, error) {
	counts := map[uint32]int64{}
	var oid uint32
	var count int64
	err := eachRow(tx, "SELECT oid, "+writeCount+" FROM pg_class WHERE relkind = 'r' AND "+writeCount+" > 0", nil, []any{&oid, &count}, func() error {
		counts[oid] = count
		return nil
	})
	return counts, err
}

// relation is a table or a partition that the transaction has locked for writing.
type relation struct {
	OID, Root uint32
	Name      string
	Foreign   bool
	// Rebuilt is set if the transaction has truncated or altered it.
	Rebuilt bool
	// Switched is set if it has disabled or replaced the journal's trigger, even if that is in order again.
	Switched bool
	Writes   int64
	// Columns is set for a partition, which may have its root's in another order.
	Columns []string
}

// lockedRelationsQuery selects the relations of the application's. Recording is false if the work has reset the setting.
const lockedRelationsQuery = `
	SELECT json_build_object('Recording', current_setting('` + setting + `') <> '', 'Relations', json_agg(json_build_object(
		'OID', oid::bigint, 'Root', coalesce(pg_partition_root(oid)::oid, oid)::bigint,
		'Name', coalesce(pg_partition_root(oid), oid::regclass)::text, 'Foreign', relkind = 'f',
		'Rebuilt', exclusive AND age(pg_class.xmin) <= 0,
		'Switched', altered AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = pg_class.oid AND tgname = '` + triggerName + `' AND age(pg_trigger.xmin) <= 0),
		'Writes', ` + writeCount + `,
		'Columns', CASE WHEN relispartition THEN ARRAY(
			SELECT attname FROM pg_attribute WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) END)))::text
	FROM (
		SELECT relation, bool_or(mode = 'AccessExclusiveLock') AS exclusive, bool_or(mode <> 'RowExclusiveLock') AS altered FROM pg_locks
		WHERE pid = pg_backend_pid() AND locktype = 'relation' AND mode IN ('RowExclusiveLock', 'ShareRowExclusiveLock', 'AccessExclusiveLock') GROUP BY relation
	) AS locked JOIN pg_class ON oid = relation
	WHERE relkind IN ('r', 'f') AND relpersistence <> 't' AND relnamespace NOT IN ('rundesk'::regnamespace, 'pg_catalog'::regnamespace)`

// lockedRelations returns the relations that the transaction may have written, by OID.
func lockedRelations(tx *gorm.DB) (map[uint32]*relation, error) {
	var encoded []byte
	if err := queryRow(tx, lockedRelationsQuery).Scan(&encoded); err != nil {
		return nil, err
	}
	var found struct {
		Recording bool
		Relations []*relation
	}
	if err := json.Unmarshal(encoded, &found); err != nil {
		return nil, err
	}
	if !found.Recording {
		return nil, errReset
	}
	relations := map[uint32]*relation{}
	for _, r := range found.Relations {
		relations[r.OID] = r
	}
	return relations, nil
}

// checkComplete refuses a transaction that has written what was not recorded. It reads the schema anew:
// the locks that the writes hold now keep the columns and the triggers of their tables as they were.
func (r *Recorder) checkComplete() (*schema, map[uint32]*relation, error) {
	relations, err := lockedRelations(r.tx)
	if err != nil {
		return nil, nil, err
	}
	s, err := loadSchema(r.tx, r.declared)
	if err != nil {
		return nil, nil, err
	}
	var undeclared []string
	for _, locked := range relations {
		switch {
		case slices.Contains(s.catalog.Left, locked.Root):
		case locked.Rebuilt:
			return nil, nil, refuse("It truncated or altered the table %s, which cannot be taken back. Name the table in ix.Leaves if that is meant.", locked.Name)
		case locked.Switched:
			return nil, nil, refuse("It disabled the trigger %s on the table %s for a time. Disable only your own triggers, by name.", triggerName, locked.Name)
		case locked.Foreign:
			return nil, nil, refuse("It wrote to the foreign table %s, which cannot be taken back. Name the table in ix.Leaves if that is meant.", locked.Name)
		case s.tables[locked.Root] == nil && locked.Writes != r.writesBefore[locked.OID]:
			undeclared = append(undeclared, locked.Name)
		}
	}
	if len(undeclared) > 0 {
		return nil, nil, refuse("It wrote to the table %s, which it does not declare. Give its model to ix.Writes, or its name to ix.Leaves if it is not to be taken back.",
			slices.Min(undeclared))
	}
	return s, relations, s.check()
}

// parse reads a row of the relation, and returns it in the order of its table's columns.
func (r *relation) parse(text string, t *table) (Image, error) {
	image, err := parseImage(text, len(t.Columns))
	inOrder := slices.EqualFunc(r.Columns, t.Columns, func(name string, c Column) bool { return name == c.Name })
	if image == nil || r.Columns == nil || inOrder {
		return image, err
	}
	ordered := make(Image, len(image))
	for i, name := range r.Columns {
		ordered[t.index(name)] = image[i]
	}
	return ordered, nil
}
