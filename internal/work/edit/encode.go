package edit

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/davecgh/go-spew/spew"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/store/records"
)

// encodedValue is a field's value as it would be sent to PostgreSQL. Being text, it shares nothing with the record, so a
// change inside a pointer, a slice or a map shows.
type encodedValue struct {
	text string
	null bool
	// err says why the value cannot be sent. text then only tells one such value from another.
	err error
	// goValue is a dump of the Go value, set only where text differs each time that it is made, as it does when encrypted.
	goValue string
}

func (v encodedValue) same(other encodedValue) bool {
	return v.text == other.text && v.null == other.null && (v.err == nil) == (other.err == nil)
}

// encodeField encodes one field of a record. One that cannot be encoded still gets a text, so that a change to it shows.
func (e *Editor) encodeField(c *column, record reflect.Value) encodedValue {
	if c.shallow {
		// Most fields are of these types, which need not be copied to be asked.
		switch v := c.field.ReflectValueOf(context.Background(), record).Addr().Interface().(type) {
		case *string:
			return encodedValue{text: *v}
		case *int:
			return encodedValue{text: strconv.Itoa(*v)}
		case *int64:
			return encodedValue{text: strconv.FormatInt(*v, 10)}
		case *decimal.Decimal:
			return encodedValue{text: records.ShortestDecimal(*v)}
		}
	}
	field, _ := c.field.ValueOf(context.Background(), record)
	encoded := e.encode(c, field)
	if encoded.err != nil {
		described, _ := json.Marshal(field)
		encoded.text = fmt.Sprintf("%s %v", described, field)
	}
	return encoded
}

// encode writes a Go value as PostgreSQL's text for a column.
func (e *Editor) encode(c *column, value any) encodedValue {
	if v := reflect.ValueOf(value); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return encodedValue{null: true}
	}
	switch v := value.(type) {
	case string:
		return encodedValue{text: v}
	// It is for PostgreSQL to say that a number is too large for its column.
	case int, int8, int16, int32, int64:
		return encodedValue{text: strconv.FormatInt(reflect.ValueOf(v).Int(), 10)}
	case uint, uint8, uint16, uint32, uint64:
		return encodedValue{text: strconv.FormatUint(reflect.ValueOf(v).Uint(), 10)}
	case *int, *int32, *int64:
		return e.encode(c, reflect.ValueOf(v).Elem().Interface())
	case decimal.Decimal:
		return encodedValue{text: records.ShortestDecimal(v)}
	case *time.Time:
		return e.encode(c, *v)
	case time.Time:
		if c.BaseTypeID == pgtype.DateOID && v.Year() >= 1 && v.Year() <= 9999 {
			return encodedValue{text: v.Format(time.DateOnly)}
		}
	case driver.Valuer:
		inner, err := v.Value()
		if err != nil {
			return encodedValue{err: err}
		}
		return e.encode(c, inner)
	case []byte:
		if c.BaseTypeID != pgtype.ByteaOID {
			return encodedValue{text: string(v), null: v == nil}
		}
	}
	encoded, err := e.types.Encode(c.BaseTypeID, pgtype.TextFormatCode, value, make([]byte, 0, 32))
	return encodedValue{text: string(encoded), null: encoded == nil, err: err}
}

// implements reports whether a field's type, or a pointer to it, implements the interface I.
func implements[I any](field *schema.Field) bool {
	return reflect.PointerTo(field.IndirectFieldType).Implements(reflect.TypeFor[I]())
}

// dumper writes Go values as text that is the same whenever the values are.
var dumper = spew.ConfigState{DisableMethods: true, DisablePointerAddresses: true, DisableCapacities: true, SortKeys: true, SpewKeys: true}

func dumpField(c *column, record reflect.Value) string {
	return dumper.Sdump(c.field.ReflectValueOf(context.Background(), record).Interface())
}
