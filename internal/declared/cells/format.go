package cells

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Format says what sort of thing a column's values are, beyond their Go type.
type Format struct {
	// Date is set for a calendar day, which no time zone moves.
	Date bool
	// Array is set if a string is PostgreSQL's literal for one.
	Array bool
	// Enum is set if the values are a few words, of a type of PostgreSQL's or of Go's, and so can be translated.
	Enum bool
	// Quantity is set for an amount, as against a number that names something.
	Quantity bool
	// Currency is the code of the money that the value is in, or empty.
	Currency string
	// Tones are the colours of its badges, or nil.
	Tones map[string]string
}

// apply takes a column's options over those of the column that it is joined from, if any.
func (f *Format) apply(column *catalog.Column) {
	if column.Tones != nil {
		f.Tones = column.Tones
	}
	f.Currency = cmp.Or(column.Currency, f.Currency)
	f.Quantity = (f.Quantity || column.Currency != "") && !column.Plain && column.Link == "" && column.Tones == nil
}

// typeFormat is the format of a value of a type of PostgreSQL's.
func typeFormat(name string, of records.Type) Format {
	integer := slices.Contains([]uint32{pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID}, of.BaseTypeID)
	return Format{
		Date: of.BaseTypeID == pgtype.DateOID, Array: of.Category == records.Arrays, Enum: of.Category == records.Enums,
		Quantity: of.Category == records.Numbers && !namesSomething(name, integer),
	}
}

// storedFormat is the format of a field of a model.
func storedFormat(table *records.Table, name string, of records.Type) Format {
	field, format := table.Field(name), typeFormat(name, of)
	zero := reflect.Zero(field.IndirectFieldType)
	// A number with a String method of its own, such as an enum or a duration, is not shown as one.
	worded := zero.Kind() != reflect.Struct && zero.Type().Implements(reflect.TypeFor[fmt.Stringer]())
	number := format.Quantity || table.IsNumber(name) && of.Category != records.Numbers && !namesSomething(name, zero.CanInt() || zero.CanUint())
	format.Quantity = number && !worded && !table.InKey(name)
	format.Enum = format.Enum || worded && (zero.CanInt() || zero.CanUint())
	format.Date = format.Date || table.IsDate(name)
	return format
}

// identifiers are the last words of the names of whole numbers that are not amounts.
var identifiers = []string{"code", "ean", "isbn", "no", "number", "phone", "pin", "port", "postalcode", "postcode", "zip", "zipcode"}

// namesSomething tells a number such as a key, a year or a postcode by the name of its column.
func namesSomething(name string, integer bool) bool {
	words := strings.Fields(strings.ToLower(forms.Humanize(name)))
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	isYear := slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "year") }) && !slices.Contains(words, "per")
	return last == "id" || integer && (isYear || slices.Contains(identifiers, last))
}
