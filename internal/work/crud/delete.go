package crud

import (
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/text/fault"
)

// Delete deletes a locked record, for a delete of all its targets or none.
func (w Writer) Delete(record any) error {
	violation, err := w.checkConstraints(w.deleteOne(record))
	if violation == nil || violation.ReferringTable == "" {
		return violation.Or(err)
	}
	return fault.New(fault.Invalid, "%s cannot be deleted while other records refer to it, in the table “%s”, so nothing was deleted.",
		w.View.Resource.TitleText(record), violation.ReferringTable)
}

// DeleteAll deletes locked records: in one statement, unless the model's hooks must each see the records before theirs gone.
func (w Writer) DeleteAll(records []any) error {
	table := w.table()
	hasHooks := table.Schema().BeforeDelete || table.Schema().AfterDelete
	if hasHooks || len(records) == 1 || slices.ContainsFunc(records, w.hasZeroInKey) {
		for _, record := range records {
			if err := w.deleteOne(record); err != nil {
				return err
			}
		}
		return nil
	}
	// The records themselves, since an application's callbacks may read them.
	typed := reflect.New(reflect.SliceOf(reflect.PointerTo(table.Model())))
	keys := make([]string, len(records))
	for i, record := range records {
		typed.Elem().Set(reflect.Append(typed.Elem(), reflect.ValueOf(record)))
		keys[i] = table.Key(record)
	}
	return w.writeRows(keys, func(db *gorm.DB) *gorm.DB { return db.Omit(clause.Associations).Delete(typed.Interface()) })
}

func (w Writer) deleteOne(record any) error {
	return w.writeOne(record, func(db *gorm.DB) *gorm.DB { return db.Omit(clause.Associations).Delete(record) })
}

// hasZeroInKey reports whether GORM might take a record for one with no key, and leave it out of a statement for several.
func (w Writer) hasZeroInKey(record any) bool {
	return slices.ContainsFunc(w.table().Schema().PrimaryFields, func(field *schema.Field) bool { return fieldOf(record, field).IsZero() })
}
