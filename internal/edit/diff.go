package edit

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/models"
)

// cell is a field as it would be sent to PostgreSQL. Being text, it shares nothing
// with the record, so a change inside a pointer, a slice or a map shows.
type cell struct {
	text string
	null bool
	// err says why the value cannot be sent. text then only tells one such value from another.
	err error
}

func (c cell) same(other cell) bool {
	return c.text == other.text && c.null == other.null && (c.err == nil) == (other.err == nil)
}

func (s *Shape) snapshot(record any) []cell {
	cells, value := make([]cell, len(s.fields)), reflect.ValueOf(record)
	for i, c := range s.fields {
		field, _ := c.field.ValueOf(context.Background(), value)
		if cells[i] = s.encode(c, field); cells[i].err != nil {
			described, _ := json.Marshal(field)
			cells[i].text = fmt.Sprintf("%s %v", described, field)
		}
	}
	return cells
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
func (s *Shape) Edit(record any, change func() error) (values models.Values, err error) {
	err = fault.Catch(func() error {
		before := s.snapshot(record)
		if err := change(); err != nil {
			return err
		}
		for i, after := range s.snapshot(record) {
			if after.same(before[i]) {
				continue
			}
			c := s.fields[i]
			if err := s.checkWritable(c, after); err != nil {
				return err
			}
			if values == nil {
				values = models.Values{}
			}
			if values[c.Name] = nil; !after.null {
				values[c.Name] = &after.text
			}
		}
		return nil
	})
	return values, err
}

func (s *Shape) checkWritable(c *column, value cell) error {
	switch label := forms.Humanize(c.Name); {
	case c == s.key:
		return fault.New(fault.Invalid, "An edit cannot change a record's key.")
	case c.Base == "" || c.Computed || !c.field.Updatable:
		return fault.New(fault.Invalid, "“%s” is read-only, so an edit cannot change it.", label)
	case value.err != nil:
		return fmt.Errorf("encode the column %s: %w", c.Name, value.err)
	case !fault.Storable(value.text):
		return fault.New(fault.Invalid, "The new value of “%s” holds a character that is not text.", label)
	}
	return nil
}

// Differing names the columns in which two copies of a record differ, but for the time of their last update.
func (s *Shape) Differing(before, after any) (names []string) {
	old := s.snapshot(before)
	for i, value := range s.snapshot(after) {
		if c := s.fields[i]; !value.same(old[i]) && !c.isStamp() {
			names = append(names, c.Name)
		}
	}
	return names
}
