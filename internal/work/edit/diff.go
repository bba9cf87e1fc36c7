package edit

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/davecgh/go-spew/spew"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// cell is a field as it would be sent to PostgreSQL. Being text, it shares nothing
// with the record, so a change inside a pointer, a slice or a map shows.
type cell struct {
	text string
	null bool
	// err says why the value cannot be sent. text then only tells one such value from another.
	err error
	// inner is the Go value, set where text differs each time that it is made, as it does when encrypted.
	inner string
}

func (c cell) same(other cell) bool {
	return c.text == other.text && c.null == other.null && (c.err == nil) == (other.err == nil)
}

// snapshot is a record as it was.
type snapshot struct {
	// copied is a shallow copy, which is enough for the fields that are flat. cells holds the others.
	copied reflect.Value
	cells  []cell
}

func (s *Shape) snapshot(record any) snapshot {
	value := reflect.ValueOf(record)
	taken := snapshot{reflect.New(value.Type().Elem()), make([]cell, len(s.fields))}
	taken.copied.Elem().Set(value.Elem())
	for i, c := range s.fields {
		if c.flat {
			continue
		}
		if taken.cells[i] = s.cell(c, value); c.encodesItself() && !taken.cells[i].same(s.cell(c, value)) {
			taken.cells[i].inner = innerOf(c, value)
		}
	}
	return taken
}

// differences yields the columns in which a record differs from a snapshot, with their values.
func (s *Shape) differences(before snapshot, record any) iter.Seq2[*column, cell] {
	return func(yield func(*column, cell) bool) {
		value := reflect.ValueOf(record)
		for i, c := range s.fields {
			old := before.cells[i]
			if index := c.field.StructField.Index; c.flat {
				if value.Elem().FieldByIndex(index).Equal(before.copied.Elem().FieldByIndex(index)) {
					continue
				}
				old = s.cell(c, before.copied)
			}
			now := s.cell(c, value)
			if now.same(old) || old.inner != "" && !now.null && old.inner == innerOf(c, value) {
				continue
			}
			if !yield(c, now) {
				return
			}
		}
	}
}

func implements[I any](field *schema.Field) bool {
	return reflect.PointerTo(field.IndirectFieldType).Implements(reflect.TypeFor[I]())
}

func (c *column) encodesItself() bool {
	return c.field.Serializer != nil || implements[driver.Valuer](c.field)
}

var dumper = spew.ConfigState{DisableMethods: true, DisablePointerAddresses: true, DisableCapacities: true, SortKeys: true, SpewKeys: true}

func innerOf(c *column, record reflect.Value) string {
	return dumper.Sdump(c.field.ReflectValueOf(context.Background(), record).Interface())
}

// isFlat reports whether nothing can change in a field without the struct's own bytes changing.
func isFlat(field *schema.Field) bool {
	// GORM marks a step through an embedded pointer with a negative index.
	if field.Serializer != nil || slices.Min(field.StructField.Index) < 0 {
		return false
	}
	switch kind := field.FieldType.Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Float64, kind == reflect.String:
		return true
	default:
		// These hold pointers, but never write through them.
		return field.FieldType == reflect.TypeFor[time.Time]() || field.FieldType == reflect.TypeFor[decimal.Decimal]()
	}
}

func (s *Shape) cell(c *column, record reflect.Value) cell {
	field, _ := c.field.ValueOf(context.Background(), record)
	encoded := s.encode(c, field)
	if encoded.err != nil {
		described, _ := json.Marshal(field)
		encoded.text = fmt.Sprintf("%s %v", described, field)
	}
	return encoded
}

func (s *Shape) encode(c *column, value any) cell {
	if v := reflect.ValueOf(value); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return cell{null: true}
	}
	switch v := value.(type) {
	case string:
		return cell{text: v}
	// It is for PostgreSQL to say that a number is too large for its column.
	case int, int8, int16, int32, int64:
		return cell{text: strconv.FormatInt(reflect.ValueOf(v).Int(), 10)}
	case uint, uint8, uint16, uint32, uint64:
		return cell{text: strconv.FormatUint(reflect.ValueOf(v).Uint(), 10)}
	case *int, *int32, *int64:
		return s.encode(c, reflect.ValueOf(v).Elem().Interface())
	case driver.Valuer:
		inner, err := v.Value()
		if err != nil {
			return cell{err: err}
		}
		return s.encode(c, inner)
	case []byte:
		if c.BaseID != pgtype.ByteaOID {
			return cell{text: string(v), null: v == nil}
		}
	}
	encoded, err := s.types.Encode(c.BaseID, pgtype.TextFormatCode, value, make([]byte, 0, 32))
	return cell{text: string(encoded), null: encoded == nil, err: err}
}

// Edit calls change, which is an application's code, and returns the columns of record that it has altered.
func (s *Shape) Edit(record any, change func() error) (values records.Values, err error) {
	err = fault.Catch(func() error {
		before, unstored := s.snapshot(record), ""
		if MayDecode(s.table) {
			unstored = s.unstored(record)
		}
		if err := change(); err != nil {
			return err
		}
		for c, after := range s.differences(before, record) {
			if err := s.checkWritable(c, after); err != nil {
				return err
			}
			if values == nil {
				values = records.Values{}
			}
			if values[c.Name] = nil; !after.null {
				values[c.Name] = &after.text
			}
		}
		if !MayDecode(s.table) {
			return nil
		}
		if changed := unstored != s.unstored(record); changed || len(values) > 0 {
			return s.checkHooks(before, record, values, changed)
		}
		return nil
	})
	return values, err
}

var errKeyChanged = fault.New(fault.Invalid, "An edit cannot change a record's key.")

func (s *Shape) checkWritable(c *column, value cell) error {
	switch {
	case c == s.key:
		return errKeyChanged
	case c.Base == "" || c.Computed || !c.field.Updatable:
		return fault.New(fault.Invalid, "“%s” is read-only, so an edit cannot change it.", forms.Humanize(c.Name))
	case c.inSQL:
		return fmt.Errorf("the column %s is written through its type's GormValue method, which an edit does not call; use PerRecord", c.Name)
	case value.err != nil:
		return fmt.Errorf("encode the column %s: %w", c.Name, value.err)
	case !storable.Valid(value.text):
		return fault.New(fault.Invalid, "The new value of “%s” holds a character that is not text.", forms.Humanize(c.Name))
	}
	return nil
}

// Differing names the stored columns in which two copies of a record differ, but for the time of their last update.
func (s *Shape) Differing(before, after any) (names []string) {
	for c := range s.differences(s.snapshot(before), after) {
		if c.Base != "" && !c.isStamp() {
			names = append(names, c.Name)
		}
	}
	return names
}
