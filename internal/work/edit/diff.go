package edit

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/text/storable"
)

// snapshot is a record as it was before an edit, for finding what the edit has changed.
type snapshot struct {
	// copied is a shallow copy, which is enough for the shallow fields. encoded holds the others, in the order of the model's fields.
	copied  reflect.Value
	encoded []encodedValue
}

func (e *Editor) snapshot(record any) snapshot {
	value := reflect.ValueOf(record)
	taken := snapshot{reflect.New(value.Type().Elem()), make([]encodedValue, len(e.fields))}
	taken.copied.Elem().Set(value.Elem())
	for i, c := range e.fields {
		if c.shallow {
			continue
		}
		taken.encoded[i] = e.encodeField(c, value)
		// Encoding twice shows whether the text can be compared.
		if c.encodesItself && !taken.encoded[i].same(e.encodeField(c, value)) {
			taken.encoded[i].goValue = dumpField(c, value)
		}
	}
	return taken
}

// differences yields the columns in which a record differs from a snapshot, with their values.
func (e *Editor) differences(before snapshot, record any) iter.Seq2[*column, encodedValue] {
	return func(yield func(*column, encodedValue) bool) {
		value := reflect.ValueOf(record)
		for i, c := range e.fields {
			old := before.encoded[i]
			if c.shallow {
				index := c.field.StructField.Index
				if value.Elem().FieldByIndex(index).Equal(before.copied.Elem().FieldByIndex(index)) {
					continue
				}
				old = e.encodeField(c, before.copied)
			}
			now := e.encodeField(c, value)
			if now.same(old) || old.goValue != "" && !now.null && old.goValue == dumpField(c, value) {
				continue
			}
			if !yield(c, now) {
				return
			}
		}
	}
}

// isShallow reports whether a shallow copy of a record is enough to see any change to a field.
func isShallow(field *schema.Field) bool {
	// GORM marks a step through an embedded pointer with a negative index.
	if field.Serializer != nil || slices.Min(field.StructField.Index) < 0 {
		return false
	}
	kind := field.FieldType.Kind()
	if kind >= reflect.Bool && kind <= reflect.Float64 || kind == reflect.String {
		return true
	}
	// These hold pointers, but never write through them.
	return field.FieldType == reflect.TypeFor[time.Time]() || field.FieldType == reflect.TypeFor[decimal.Decimal]()
}

// Edit calls change, which is an application's code, and returns the new values of the columns of record that it has altered.
func (e *Editor) Edit(record any, change func() error) (values records.Values, err error) {
	// Encoding calls the application's code too.
	err = fault.Catch(func() (err error) {
		values, err = e.edit(record, change)
		return err
	})
	return values, err
}

// edit is Edit without the guard against panics.
func (e *Editor) edit(record any, change func() error) (records.Values, error) {
	before := e.snapshot(record)
	mayEncode := HooksMayEncode(e.table)
	var unstoredBefore string
	if mayEncode {
		unstoredBefore = e.dumpUnstoredFields(record)
	}
	if err := change(); err != nil {
		return nil, err
	}
	values, err := e.changedValues(before, record)
	if err != nil || !mayEncode {
		return values, err
	}
	unstoredChanged := unstoredBefore != e.dumpUnstoredFields(record)
	if !unstoredChanged && len(values) == 0 {
		return nil, nil
	}
	return values, e.checkHooks(before, record, values, unstoredChanged)
}

// changedValues returns the values in which a record differs from a snapshot, or nil if there are none. It fails if one cannot be written.
func (e *Editor) changedValues(before snapshot, record any) (values records.Values, err error) {
	for c, after := range e.differences(before, record) {
		if err := e.checkWritable(c, after); err != nil {
			return nil, err
		}
		if values == nil {
			values = records.Values{}
		}
		if after.null {
			values[c.Name] = nil
		} else {
			values[c.Name] = &after.text
		}
	}
	return values, nil
}

var errKeyChanged = fault.New(fault.Invalid, "An edit cannot change a record's key.")

// checkWritable returns why an edit cannot write a value to a column, or nil.
func (e *Editor) checkWritable(c *column, value encodedValue) error {
	switch {
	case e.table.InKey(c.Name):
		return errKeyChanged
	case c.BaseType == "" || c.Computed || !c.field.Updatable:
		return fault.New(fault.Invalid, "“%s” is read-only, so an edit cannot change it.", labelOf(c.Name))
	case c.gormValuer:
		return fmt.Errorf("the column %s is written through its type's GormValue method, which an edit does not call; use PerRecord", c.Name)
	case value.err != nil:
		return fmt.Errorf("encode the column %s: %w", c.Name, value.err)
	case !storable.Valid(value.text):
		return fault.New(fault.Invalid, "The new value of “%s” holds a character that is not text.", labelOf(c.Name))
	}
	return nil
}

// ChangedColumns names the stored columns in which two copies of a record differ, but for the time of their last update.
func (e *Editor) ChangedColumns(before, after any) (names []string) {
	for c := range e.differences(e.snapshot(before), after) {
		if c.BaseType != "" && !c.isUpdateTime() {
			names = append(names, c.Name)
		}
	}
	return names
}

// labelOf names a column for staff.
func labelOf(column string) message.Text { return message.Label(forms.Humanize(column)) }
