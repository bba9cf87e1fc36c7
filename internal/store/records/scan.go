package records

import (
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/postgres/database"
)

// scan runs a query, and returns its rows as records. The model's hooks run.
func (q Query) scan(db *gorm.DB) ([]any, error) {
	if len(q.preloads) > 0 || q.Table.schema.AfterFind || !database.IsOwn(db) {
		return q.findWithCallbacks(db)
	}
	rows, err := db.Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	return q.Table.scanRows(db, rows)
}

func (q Query) findWithCallbacks(db *gorm.DB) ([]any, error) {
	for association, conditions := range q.preloads {
		db = db.Preload(association, conditions...)
	}
	slice := q.newSlice()
	if err := db.Find(slice.Interface()).Error; err != nil {
		return nil, err
	}
	found := make([]any, slice.Elem().Len())
	for i := range found {
		found[i] = slice.Elem().Index(i).Interface()
	}
	return found, nil
}

// scanRows gives the records that GORM's Find would, in half the time: that allocates each value and then
// copies it, where this reads the usual types in place. Other fields are set GORM's own way.
func (t *Table) scanRows(db *gorm.DB, rows *sql.Rows) ([]any, error) {
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	var record reflect.Value
	targets, others := make([]any, len(names)), make([]*schema.Field, len(names))
	for i, name := range names {
		switch field := t.Field(name); {
		case field == nil:
			targets[i] = new(any)
		case setterOf(field) == nil:
			others[i] = field
		default:
			targets[i] = &fieldScanner{record: &record, index: field.StructField.Index, set: setterOf(field)}
		}
	}
	found := []any{}
	for rows.Next() {
		pointer := reflect.New(t.Model())
		record = pointer.Elem()
		for i, field := range others {
			if field != nil {
				targets[i] = field.NewValuePool.Get()
			}
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, field := range others {
			if field == nil {
				continue
			}
			if err := field.Set(db.Statement.Context, pointer, targets[i]); err != nil {
				return nil, err
			}
			field.NewValuePool.Put(targets[i])
		}
		found = append(found, pointer.Interface())
	}
	return found, rows.Err()
}

// fieldScanner reads a column into a field of whichever record is being read. NULL leaves the field zero.
type fieldScanner struct {
	record *reflect.Value
	index  []int
	set    setter
}

// Scan implements sql.Scanner.
func (s *fieldScanner) Scan(value any) error {
	if value == nil {
		return nil
	}
	to := s.record.FieldByIndex(s.index)
	if to.Kind() == reflect.Pointer {
		to.Set(reflect.New(to.Type().Elem()))
		to = to.Elem()
	}
	return s.set(to, value)
}

// setter puts a value from the driver, which is not NULL, into a field.
type setter func(to reflect.Value, value any) error

// setterOf returns nil unless a field is of a usual type, or a pointer to one.
func setterOf(field *schema.Field) setter {
	t := field.FieldType
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	// GORM marks a step through an embedded pointer with a negative index.
	case field.Serializer != nil || slices.Min(field.StructField.Index) < 0:
		return nil
	case t == reflect.TypeFor[decimal.Decimal]():
		return setDecimal
	case reflect.PointerTo(t).Implements(reflect.TypeFor[sql.Scanner]()):
		return nil
	case t == reflect.TypeFor[time.Time]():
		return setTime
	case t.Kind() == reflect.String:
		return setString
	case t.Kind() == reflect.Bool:
		return setBool
	case reflect.Zero(t).CanInt():
		return setInt
	}
	return nil
}

// convert returns a driver's value as a T, by the rules of package sql.
func convert[T any](value any) (T, error) {
	if same, is := value.(T); is {
		return same, nil
	}
	var converted sql.Null[T]
	err := converted.Scan(value)
	return converted.V, err
}

func setString(to reflect.Value, value any) error {
	text, err := convert[string](value)
	to.SetString(text)
	return err
}

func setBool(to reflect.Value, value any) error {
	truth, err := convert[bool](value)
	to.SetBool(truth)
	return err
}

func setInt(to reflect.Value, value any) error {
	number, err := convert[int64](value)
	if to.OverflowInt(number) {
		return fmt.Errorf("%d is out of the range of %s", number, to.Type())
	}
	to.SetInt(number)
	return err
}

func setTime(to reflect.Value, value any) (err error) {
	*to.Addr().Interface().(*time.Time), err = convert[time.Time](value)
	return err
}

func setDecimal(to reflect.Value, value any) error {
	return to.Addr().Interface().(*decimal.Decimal).Scan(value)
}
