package records

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/jackc/pgx/v5/pgtype"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/text/storable"
)

// MaxKeyBytes is the longest text that a request may give for one column of a key.
const MaxKeyBytes = 1000

// keyKind is the type of a field that holds a key. 0 is any other type.
type keyKind int

const (
	integerKey keyKind = iota + 1
	uuidKey
	textKey
)

func keyKindOf(field *schema.Field) keyKind {
	goType := field.IndirectFieldType
	zero := reflect.Zero(goType)
	switch {
	case zero.CanInt() || zero.CanUint():
		return integerKey
	case goType.ConvertibleTo(reflect.TypeFor[uuid.UUID]()) && goType.Kind() == reflect.Array:
		return uuidKey
	case goType.Kind() != reflect.String:
		return 0
	case strings.EqualFold(string(field.DataType), "uuid"):
		return uuidKey
	}
	return textKey
}

func isTime(field *schema.Field) bool {
	return field.IndirectFieldType.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// The layouts of times in a key. They are ISO 8601 as PostgreSQL writes it in JSON, which no setting changes.
const (
	wallClockLayout = "2006-01-02T15:04:05.999999"
	momentLayout    = wallClockLayout + "Z07:00"
)

// keyPart is one column of a key, as the model and the table have it.
type keyPart struct {
	field *schema.Field
	// Type is empty until the table has been inspected.
	Type
}

func (t *Table) keyPart(i int) keyPart {
	part := keyPart{field: t.key[i]}
	if info := t.cachedInfo.Load(); info != nil {
		if column := info.Column(part.field.DBName); column != nil {
			part.Type = column.Type
		}
	}
	return part
}

// timeLayout is empty unless the column is a date or a timestamp.
func (p keyPart) timeLayout() string {
	switch p.BaseTypeID {
	case pgtype.DateOID:
		return time.DateOnly
	case pgtype.TimestampOID:
		return wallClockLayout
	case pgtype.TimestamptzOID:
		return momentLayout
	}
	return ""
}

func formatKeyTime(moment time.Time, layout string) string {
	if layout == momentLayout {
		moment = moment.UTC()
	}
	return moment.Format(layout)
}

// parseKeyTime reads a time in any of the layouts, and says which.
func parseKeyTime(text string) (moment time.Time, layout string, ok bool) {
	for _, layout := range []string{momentLayout, wallClockLayout, time.DateOnly} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, layout, moment.UTC().Year() >= 1 && moment.Nanosecond()%1000 == 0
		}
	}
	return moment, "", false
}

// format writes a field's value as a part of a key.
func (p keyPart) format(value reflect.Value) string {
	if value.Kind() == reflect.Struct && value.CanConvert(reflect.TypeFor[time.Time]()) {
		moment := value.Convert(reflect.TypeFor[time.Time]()).Interface().(time.Time)
		return formatKeyTime(moment, cmp.Or(p.timeLayout(), momentLayout))
	}
	text := p.unpadded(KeyText(value))
	if layout := p.timeLayout(); layout != "" {
		// A model may read a time into a string.
		if moment, err := time.Parse(time.RFC3339Nano, text); err == nil {
			return formatKeyTime(moment, layout)
		}
	}
	return text
}

// unpadded takes off the spaces that fill a char(n), as PostgreSQL does when it makes text of one.
func (p keyPart) unpadded(text string) string {
	if p.BaseTypeID == pgtype.BPCharOID {
		return strings.TrimRight(text, " ")
	}
	return text
}

// KeyText returns a key, or a reference to one, as PostgreSQL writes it.
func KeyText(value reflect.Value) string {
	uuidType := reflect.TypeFor[uuid.UUID]()
	switch {
	case !value.IsValid():
		return ""
	case value.CanInt():
		return strconv.FormatInt(value.Int(), 10)
	case value.CanUint():
		return strconv.FormatUint(value.Uint(), 10)
	case value.Kind() == reflect.String:
		return value.String()
	case value.Kind() == reflect.Array && value.CanConvert(uuidType):
		return value.Convert(uuidType).Interface().(uuid.UUID).String()
	}
	return fmt.Sprint(value.Interface())
}

// kind is that of the field, unless it is a string for a column that takes only UUIDs or integers.
func (p keyPart) kind() keyKind {
	kind := keyKindOf(p.field)
	if kind != textKey {
		return kind
	}
	switch p.BaseTypeID {
	case pgtype.UUIDOID:
		return uuidKey
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		return integerKey
	}
	return kind
}

// parse returns text as format would write it, and false if the column cannot hold it.
func (p keyPart) parse(text string) (string, bool) {
	switch {
	case p.timeLayout() != "" || isTime(p.field):
		moment, layout, ok := parseKeyTime(text)
		return formatKeyTime(moment, layout), ok && layout == cmp.Or(p.timeLayout(), layout)
	case p.Category == Enums:
		return text, slices.Contains(p.Labels, text)
	case p.BaseTypeID == pgtype.TimeOID:
		clock, err := time.Parse(time.TimeOnly, text)
		return clock.Format("15:04:05.999999"), err == nil
	}
	return parseKey(p.kind(), p.unpadded(text))
}

func parseKey(kind keyKind, text string) (string, bool) {
	switch kind {
	case integerKey:
		n, err := strconv.ParseInt(text, 10, 64)
		return strconv.FormatInt(n, 10), err == nil
	case uuidKey:
		id, err := uuid.Parse(text)
		return id.String(), err == nil
	}
	return text, len(text) <= MaxKeyBytes && storable.Valid(text)
}
