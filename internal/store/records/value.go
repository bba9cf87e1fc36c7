package records

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// IsDate reports whether a column holds a calendar day, and not a moment.
func (t *Table) IsDate(column string) bool {
	return strings.EqualFold(string(t.Field(column).DataType), "date")
}

// IsTimestampWithoutZone reports whether a column is a timestamp without a time zone. It is false if that cannot be found out.
func (t *Table) IsTimestampWithoutZone(db *gorm.DB, column string) bool {
	info, err := t.Info(db)
	return err == nil && info.Column(column) != nil && info.Column(column).BaseTypeID == pgtype.TimestampOID
}

// TimeArg is a time as the argument of a condition. It is sent in the zone in which Rundesk reads a timestamp without a
// time zone, so that such a column compares correctly.
type TimeArg time.Time

// GormValue implements gorm.Valuer.
func (m TimeArg) GormValue(_ context.Context, db *gorm.DB) clause.Expr {
	return gorm.Expr("?", time.Time(m).In(database.ZoneOf(db)))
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

// Unwrap returns the value inside the likes of sql.NullString, and any other value as it is. NULL is the invalid
// reflect.Value.
func Unwrap(value reflect.Value) reflect.Value {
	// Most values are plain, and asking for their interface would copy them.
	if value.Kind() != reflect.Struct && value.Kind() != reflect.Interface {
		return value
	}
	if t := value.Type(); t == reflect.TypeFor[decimal.Decimal]() || t == reflect.TypeFor[time.Time]() {
		return value
	}
	switch v := value.Interface().(type) {
	case decimal.NullDecimal:
		if !v.Valid {
			return reflect.Value{}
		}
		return reflect.ValueOf(v.Decimal)
	case decimal.Decimal:
		return value // Its Value method would make a string of it.
	case driver.Valuer:
		if inner, err := v.Value(); err == nil && value.Kind() == reflect.Struct {
			return reflect.ValueOf(inner)
		}
	}
	return value
}

// FormatValue writes a valid result of Unwrap as text, with nothing lost and no separators.
func FormatValue(value reflect.Value) string {
	switch v := value.Interface().(type) {
	case decimal.Decimal:
		return FormatDecimal(v)
	case string:
		return v
	case fmt.Stringer:
		return v.String()
	}
	kind := value.Kind()
	switch {
	case value.CanFloat():
		return strconv.FormatFloat(value.Float(), 'f', -1, value.Type().Bits())
	case (kind == reflect.Slice || kind == reflect.Map) && value.IsNil():
		return ""
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		if text := string(value.Bytes()); storable.Valid(text) {
			return text
		}
		return `\x` + hex.EncodeToString(value.Bytes())
	case kind == reflect.Slice, kind == reflect.Map, kind == reflect.Struct:
		if encoded, err := json.Marshal(value.Interface()); err == nil {
			return string(encoded)
		}
	}
	return KeyText(value)
}

// FormatDecimal writes a number with all its places. The package's own way is several times slower for the small ones that most are.
func FormatDecimal(number decimal.Decimal) string {
	const int64Digits = 18
	places := -int(number.Exponent())
	if places < 0 || places > int64Digits || number.NumDigits() > int64Digits {
		return number.StringFixed(max(0, -number.Exponent()))
	}
	var buffer [int64Digits + 3]byte
	at, rest := len(buffer), max(number.CoefficientInt64(), -number.CoefficientInt64())
	for digits := 0; rest > 0 || digits <= places; digits++ {
		if digits == places && places > 0 {
			at--
			buffer[at] = '.'
		}
		at--
		buffer[at], rest = byte('0'+rest%10), rest/10
	}
	if number.IsNegative() {
		at--
		buffer[at] = '-'
	}
	return string(buffer[at:])
}

// ShortestDecimal is FormatDecimal without the zeros that end a fraction, as the number's String method writes it.
func ShortestDecimal(number decimal.Decimal) string {
	text := FormatDecimal(number)
	if number.Exponent() >= 0 {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
