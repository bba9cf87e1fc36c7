package edit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/store/records"
)

// Where several rows have a record's key, its values also say which row it is, under names with this prefix.
const rowPrefix = "rundesk row "

// InRow returns a record's values for the one row of its key that rows names.
func InRow(rows records.Rows, key string, values records.Values) (records.Values, error) {
	row, shared := rows[key]
	if !shared {
		return values, nil
	}
	if row == nil {
		return nil, records.ErrSharedKey
	}
	placed := records.Values{}
	maps.Copy(placed, values)
	for name, value := range row {
		if _, changed := values[name]; changed {
			return nil, errKeyChanged
		}
		placed[rowPrefix+name] = &value
	}
	return placed, nil
}

// Columns names the columns that values are for.
func Columns(values records.Values) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool { return strings.HasPrefix(name, rowPrefix) })
}

// copyRow copies what says which row some values are for.
func copyRow(to, from records.Values) {
	for name, value := range from {
		if strings.HasPrefix(name, rowPrefix) {
			to[name] = value
		}
	}
}

// rowColumns tell rows apart, where the model's key may not.
func (s *Shape) rowColumns() (columns []*column) {
	if s.facts.UniqueKey {
		return nil
	}
	for _, name := range s.facts.Primary {
		columns = append(columns, s.column(name))
	}
	return columns
}

// noteRow stores with a change which row it was made to, even if no other has its key: one may by the time of the undo.
func (s *Shape) noteRow(change records.Change, row []*string) {
	for i, c := range s.rowColumns() {
		if _, changed := change.After[c.Name]; !changed && !c.isStamp() {
			change.Before[rowPrefix+c.Name], change.After[rowPrefix+c.Name] = row[i], row[i]
		}
	}
}

// targeted is the condition that a row is one that the given writes are for.
func (s *Shape) targeted(keysParameter string) string {
	conditions := []string{s.keyIn(keysParameter)}
	for _, c := range s.rowColumns() {
		conditions = append(conditions, fmt.Sprintf("coalesce(%s = %s::%s, TRUE)", s.of(c), s.lookUpName("->>", rowPrefix+c.Name), c.Base))
	}
	return strings.Join(conditions, " AND ")
}

// checkOneRowEach comes before a write. Counting what it hit would miss a second row where a trigger skips another.
func (s *Shape) checkOneRowEach(db *gorm.DB, writes Writes) error {
	if s.facts.UniqueKey {
		return nil
	}
	shared, err := queryTexts(db, 1, fmt.Sprintf("SELECT '' FROM %s AS %s, %s WHERE %s GROUP BY %s HAVING count(*) > 1 LIMIT 1",
		s.name, s.alias, given("$1"), s.targeted("$2"), s.of(s.key)), writes.json(), records.ArrayLiteral(writes.keys()))
	if len(shared) > 0 {
		return records.ErrSharedKey
	}
	return err
}
