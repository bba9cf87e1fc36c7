package records

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// IsDate reports whether a column holds a calendar day, and not a moment.
func (t *Table) IsDate(column string) bool {
	return strings.EqualFold(string(t.Field(column).DataType), "date")
}

// IsNumber reports whether a column holds a number.
func (t *Table) IsNumber(column string) bool {
	field := t.Field(column)
	switch field.IndirectFieldType {
	case reflect.TypeFor[decimal.Decimal](), reflect.TypeFor[decimal.NullDecimal]():
		return true
	}
	return field.GORMDataType == "int" || field.GORMDataType == "uint" || field.GORMDataType == "float"
}

// Plain unwraps the likes of sql.NullString. NULL is the invalid Value.
func Plain(value reflect.Value) reflect.Value {
	if !value.IsValid() {
		return value
	}
	switch v := value.Interface().(type) {
	case decimal.NullDecimal:
		if !v.Valid {
			return reflect.Value{}
		}
		return reflect.ValueOf(v.Decimal)
	case decimal.Decimal:
	case driver.Valuer:
		if inner, err := v.Value(); err == nil && value.Kind() == reflect.Struct {
			return reflect.ValueOf(inner)
		}
	}
	return value
}

// Text writes a valid Plain value with nothing lost and no separators.
func Text(value reflect.Value) string {
	switch v := value.Interface().(type) {
	case decimal.Decimal:
		return v.StringFixed(max(0, -v.Exponent()))
	case fmt.Stringer:
		return v.String()
	}
	switch kind := value.Kind(); {
	case value.CanFloat():
		return strconv.FormatFloat(value.Float(), 'f', -1, value.Type().Bits())
	case (kind == reflect.Slice || kind == reflect.Map) && value.IsNil():
		return ""
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		return string(value.Bytes())
	case kind == reflect.Slice, kind == reflect.Map, kind == reflect.Struct:
		if encoded, err := json.Marshal(value.Interface()); err == nil {
			return string(encoded)
		}
	}
	return KeyText(value)
}
