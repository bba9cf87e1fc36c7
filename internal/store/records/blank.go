package records

import "reflect"

// Blank returns a copy of a record with zero in the fields of some columns. With none to clear, it returns the record itself.
func (t *Table) Blank(record any, columns []string) any {
	if len(columns) == 0 {
		return record
	}
	blanked := copyOf(reflect.ValueOf(record))
	for _, column := range columns {
		if field := t.Field(column); field != nil {
			clearField(blanked, field.BindNames)
		}
	}
	return blanked.Interface()
}

// copyOf returns a pointer to a shallow copy of what a pointer points to.
func copyOf(pointer reflect.Value) reflect.Value {
	copied := reflect.New(pointer.Type().Elem())
	copied.Elem().Set(pointer.Elem())
	return copied
}

// clearField zeroes the field at a path of names. It copies the embedded pointers on the way, which the original shares.
func clearField(record reflect.Value, path []string) {
	value := record.Elem()
	for _, name := range path[:len(path)-1] {
		value = value.FieldByName(name)
		if value.Kind() != reflect.Pointer {
			continue
		}
		if value.IsNil() {
			return
		}
		value.Set(copyOf(value))
		value = value.Elem()
	}
	value.FieldByName(path[len(path)-1]).SetZero()
}
