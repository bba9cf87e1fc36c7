package edit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// Texts returns some columns of a record as PostgreSQL's text, or nil if one is NULL or cannot be sent.
func (e *Editor) Texts(record any, names []string) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		c := e.column(name)
		if c == nil {
			return nil
		}
		value := e.encodeField(c, reflect.ValueOf(record))
		if value.null || value.err != nil || !storable.Valid(value.text) {
			return nil
		}
		texts[i] = value.text
	}
	return texts
}

// NewValues returns what to insert for a record in which the given columns have been set. Any other column is
// left to its default, and without one gets what GORM would write, unless it is among links, where a zero refers to nothing.
func (e *Editor) NewValues(record any, given, links []string) (records.Values, error) {
	values, texts := make(records.Values, len(e.fields)), make([]string, len(e.fields))
	for i, c := range e.fields {
		isGiven := slices.Contains(given, c.Name)
		var value encodedValue
		switch isWritable := c.BaseType != "" && !c.Computed && c.field.Creatable; {
		case isGiven && !isWritable:
			return nil, fault.New(fault.Invalid, "“%s” is read-only, so a new record cannot be given it.", labelOf(c.Name))
		case isGiven:
			value = e.encodeField(c, reflect.ValueOf(record))
		case !isWritable:
			continue
		case c.field.AutoCreateTime+c.field.AutoUpdateTime > 0:
			value = e.encode(c, inTimeType(cmp.Or(c.field.AutoCreateTime, c.field.AutoUpdateTime), e.db.NowFunc()))
		case c.HasDefault || c.field.HasDefaultValue && c.field.DefaultValueInterface == nil:
			continue
		case c.field.HasDefaultValue:
			value = e.encode(c, c.field.DefaultValueInterface)
		case e.table.InKey(c.Name):
			return nil, fault.New(fault.Invalid, "A new record needs “%s”, which is in its key and has no default.", labelOf(c.Name))
		case slices.Contains(links, c.Name) || !c.zeroIsAValue():
			continue
		default:
			value = e.encodeField(c, reflect.ValueOf(record))
		}
		switch {
		case value.err != nil:
			return nil, fmt.Errorf("encode the column %s: %w", c.Name, value.err)
		case !storable.Valid(value.text):
			return nil, fault.New(fault.Invalid, "The new value of “%s” holds a character that is not text.", labelOf(c.Name))
		case !value.null:
			texts[i] = value.text
			values[c.Name] = &texts[i]
		}
	}
	return values, nil
}

// zeroIsAValue reports whether the zero of the column's field means something there, as false, 0 and empty text do.
func (c *column) zeroIsAValue() bool {
	if c.gormValuer {
		return false
	}
	return c.Category == records.Booleans || c.Category == records.Strings ||
		c.Category == records.Numbers && c.field.FieldType.Kind() != reflect.String
}

// inTimeType returns a time as GORM writes it to a column that it keeps up.
func inTimeType(timeType schema.TimeType, now time.Time) any {
	switch timeType {
	case schema.UnixNanosecond:
		return now.UnixNano()
	case schema.UnixMillisecond:
		return now.UnixMilli()
	case schema.UnixSecond:
		return now.Unix()
	default:
		return now
	}
}

// Insert adds rows, and returns their keys in the same order. It takes one statement for each set of columns that they have.
func (e *Editor) Insert(db *gorm.DB, rows []records.Values) ([]string, error) {
	alike := map[string][]int{}
	present := make([]byte, len(e.columns))
	for i, values := range rows {
		clear(present)
		for at, c := range e.columns {
			if values[c.Name] != nil {
				present[at] = 1
			}
		}
		alike[string(present)] = append(alike[string(present)], i)
	}
	keys := make([]string, len(rows))
	for _, indexes := range slices.SortedFunc(maps.Values(alike), slices.Compare) {
		inserted, err := e.insertAlike(db, rows, indexes)
		if err != nil && len(rows) == 1 {
			return nil, e.explainViolation(db, Writes{"": rows[0]}, err)
		}
		if err != nil {
			return nil, err
		}
		if len(inserted) != len(indexes) || slices.ContainsFunc(inserted, func(row []*string) bool { return row[0] == nil }) {
			return nil, errSkipped
		}
		for i, index := range indexes {
			keys[index] = *inserted[i][0]
		}
	}
	return keys, nil
}

// insertAlike inserts the rows at some indexes, which have the same columns.
func (e *Editor) insertAlike(db *gorm.DB, rows []records.Values, indexes []int) ([][]*string, error) {
	columns := e.writtenColumns(Writes{"": rows[indexes[0]]})
	given := make([][]*string, len(indexes))
	for i := range given {
		given[i] = make([]*string, len(columns))
	}
	var names, selected []string
	for at, c := range columns {
		names, selected = append(names, quote(c.Name)), append(selected, fmt.Sprintf("(texts ->> %d)::%s", at, c.BaseType))
		for i, index := range indexes {
			given[i][at] = rows[index][c.Name]
		}
	}
	encoded, _ := json.Marshal(given) // Strings always encode.
	statement := fmt.Sprintf("INSERT INTO %s AS %s (%s) SELECT %s FROM jsonb_array_elements($1::jsonb) WITH ORDINALITY AS given(texts, nth) ORDER BY nth RETURNING %s",
		e.name, e.alias, strings.Join(names, ", "), strings.Join(selected, ", "), e.keyText)
	return queryTexts(db, 1, statement, string(encoded))
}
