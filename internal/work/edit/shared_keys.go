package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// rowPrefix begins the names under which a record's values also hold its records.RowIdentity, where several rows may have
// its key. It is stored with changes.
const rowPrefix = "rundesk row "

// WithRowIdentity returns a record's new values, with the identity of its row added if its key is a shared one.
func WithRowIdentity(rows records.SharedKeys, key string, values records.Values) (records.Values, error) {
	row, shared := rows[key]
	if !shared {
		return values, nil
	}
	if row == nil {
		return nil, records.ErrSharedKey
	}
	identified := records.Values{}
	maps.Copy(identified, values)
	for name, value := range row {
		if _, changed := values[name]; changed {
			return nil, errKeyChanged
		}
		identified[rowPrefix+name] = &value
	}
	return identified, nil
}

// Columns lists the columns that values set, in order, without the row's identity.
func Columns(values records.Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return strings.HasPrefix(name, rowPrefix) })
}

// copyRowIdentity copies the part of a record's values that says which row they are for.
func copyRowIdentity(to, from records.Values) {
	for name, value := range from {
		if strings.HasPrefix(name, rowPrefix) {
			to[name] = value
		}
	}
}

// identityColumns returns the columns that tell rows with one key apart, or nil if the key is unique.
func (e *Editor) identityColumns() (columns []*column) {
	if e.info.UniqueKey {
		return nil
	}
	for _, name := range e.info.RowKey() {
		columns = append(columns, e.column(name))
	}
	return columns
}

// addRowIdentity stores with a change which row it was made to, even if no other has its key: one may by the time of the
// undo. row holds the values of identityColumns.
func (e *Editor) addRowIdentity(change records.Change, row []*string) {
	for i, c := range e.identityColumns() {
		if _, changed := change.After[c.Name]; !changed && !c.isUpdateTime() {
			change.Before[rowPrefix+c.Name], change.After[rowPrefix+c.Name] = row[i], row[i]
		}
	}
}

// isTargetSQL is the SQL condition that a row is one that the writes are for.
func (e *Editor) isTargetSQL(keysParameter string) string {
	conditions := []string{e.keyIn(keysParameter)}
	for _, c := range e.identityColumns() {
		conditions = append(conditions, fmt.Sprintf("coalesce(%s = %s::%s, TRUE)", e.qualified(c), e.newValueNamed(asText, rowPrefix+c.Name), c.BaseType))
	}
	return strings.Join(conditions, " AND ")
}

// checkOneRowEach returns records.ErrSharedKey if a write would reach more than one row. Counting rows afterwards would
// miss a second one where a trigger skips another.
func (e *Editor) checkOneRowEach(db *gorm.DB, writes Writes) error {
	if e.info.UniqueKey {
		return nil
	}
	shared, err := queryTexts(db, 1, fmt.Sprintf("SELECT '' FROM %s AS %s, %s WHERE %s GROUP BY %s HAVING count(*) > 1 LIMIT 1",
		e.name, e.alias, writesFromItem("$1"), e.isTargetSQL("$2"), e.keyText), writes.json(), records.ArrayLiteral(writes.keys()))
	if len(shared) > 0 {
		return records.ErrSharedKey
	}
	return err
}

// Identity returns the columns that find the row of a recorded change: its record's key and, where that is shared, the row's own.
func Identity(table *records.Table, change records.Change) records.Values {
	identity := records.Values{}
	for i, part := range table.KeyParts(change.Key) {
		identity[table.KeyNames()[i]] = &part
	}
	for name, value := range change.After {
		if column, identifies := strings.CutPrefix(name, rowPrefix); identifies {
			identity[column] = value
		}
	}
	return identity
}
