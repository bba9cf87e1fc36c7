package cells

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Items returns the items of a slice of plain values, or of PostgreSQL's literal for an array of one dimension.
func (c Cell) Items() (items []catalog.Value, isList bool) {
	list := c.Value.Value
	if list.Kind() == reflect.String && c.Array {
		var array pgtype.Array[*string]
		err := pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(list.String()), &array)
		if err != nil || len(array.Dims) > 1 {
			return nil, false
		}
		list = reflect.ValueOf(array.Elements)
	}
	if list.Kind() != reflect.Slice || list.Type().Elem().Kind() == reflect.Uint8 || !isComposite(list) {
		return nil, false
	}
	for _, element := range list.Seq2() {
		if element.Kind() == reflect.Interface {
			element = element.Elem()
		}
		item := records.Unwrap(reflect.Indirect(element))
		if isComposite(item) {
			return nil, false
		}
		items = append(items, catalog.Value{Value: item})
	}
	return items, true
}

// isComposite reports whether a value is made of others, and has no text of its own.
func isComposite(value reflect.Value) bool {
	return slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Struct}, value.Kind()) &&
		!value.Type().Implements(reflect.TypeFor[fmt.Stringer]())
}
