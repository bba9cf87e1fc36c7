package edit

import (
	"fmt"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"

	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/internal/records"
	"github.com/rundesk/rundesk/internal/tables"
)

// An edit reads a record through AfterFind, but writes it past BeforeSave and BeforeUpdate.
// A model that decodes in the one and encodes in the others would have its values stored decoded.

// MayDecode reports whether a model has such a pair of hooks.
func MayDecode(table *records.Table) bool {
	model := table.Schema()
	return model.AfterFind && (model.BeforeSave || model.BeforeUpdate)
}

// unstored describes the fields of a record that have no column, which hooks may keep in one.
func (s *Shape) unstored(record any) string {
	var values []any
	for _, field := range s.table.Schema().Fields {
		if field.DBName == "" {
			values = append(values, field.ReflectValueOf(s.dryRun.Statement.Context, reflect.ValueOf(record)).Interface())
		}
	}
	return dumper.Sdump(values...)
}

// checkHooks refuses an edit that the hooks would store in another way. It spoils the record.
// They are given a handle that sends nothing.
func (s *Shape) checkHooks(record any, values tables.Values, unstoredChanged bool) error {
	edited := s.snapshot(record)
	db := s.dryRun.Model(record)
	if err := db.Statement.Parse(record); err != nil {
		return err
	}
	db.Statement.Dest, db.Statement.ReflectValue = record, reflect.ValueOf(record).Elem()
	if callbacks.BeforeUpdate(db); db.Error != nil {
		return fmt.Errorf("an edit of a model with AfterFind asks its BeforeSave and BeforeUpdate whether they encode, without a database: %w", db.Error)
	}
	for c := range s.differences(edited, record) {
		if _, set := values[c.Name]; (set || unstoredChanged) && !c.isStamp() {
			return fault.New(fault.Invalid, "The model's hooks encode “%s” when it is saved, and an Edit does not run them. This action must use PerRecord and Save.",
				forms.Humanize(c.Name))
		}
	}
	return nil
}

func dryRun(db *gorm.DB) *gorm.DB { return db.Session(&gorm.Session{NewDB: true, DryRun: true}) }
