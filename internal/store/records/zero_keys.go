package records

import (
	"context"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// GORM takes a zero for no value. Of a key (5, 0), Model(record).Update would keep only the 5, and write to every row with it.

// WithZeroInKey returns those of some records whose key has several columns, one of them zero.
func (t *Table) WithZeroInKey(records []any) (found []any) {
	if len(t.key) < 2 {
		return nil
	}
	for _, record := range records {
		isZero := func(field *schema.Field) bool {
			_, zero := field.ValueOf(context.Background(), reflect.ValueOf(record))
			return zero
		}
		if slices.ContainsFunc(t.key, isZero) {
			found = append(found, record)
		}
	}
	return found
}

// KeepingTo returns a handle on which a statement whose model is one of some records is about that record's row alone.
func (t *Table) KeepingTo(db *gorm.DB, records []any) *gorm.DB {
	if len(records) == 0 {
		return db
	}
	return db.Scopes(func(db *gorm.DB) *gorm.DB {
		model := db.Statement.Model
		if model == nil {
			model = db.Statement.Dest
		}
		if reflect.TypeOf(model) != reflect.PointerTo(t.Model()) || !slices.Contains(records, model) {
			return db
		}
		columns := t.keyColumns()
		for i := range columns {
			columns[i].Table = clause.CurrentTable
		}
		return db.Where(t.HeldBy(columns, []string{t.Key(model)}))
	}).Session(&gorm.Session{})
}
