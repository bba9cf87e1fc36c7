package edit

import (
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"

	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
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
			values = append(values, field.ReflectValueOf(s.db.Statement.Context, reflect.ValueOf(record)).Interface())
		}
	}
	return dumper.Sdump(values...)
}

// checkHooks refuses an edit of what the hooks encode. It tries them on the record, which spoils it, with a handle that sends nothing.
func (s *Shape) checkHooks(before snapshot, record any, values records.Values, unstoredChanged bool) error {
	key, edited := s.table.Key(record), s.snapshot(record)
	saveErr := fault.Catch(func() error { return s.beforeSaving(before, record) })
	var altered []string
	for c := range s.differences(edited, record) {
		if _, set := values[c.Name]; (set || unstoredChanged) && !c.isStamp() {
			altered = append(altered, c.Name)
		}
	}
	switch {
	case len(altered) > 0 && unstoredChanged:
		return errEncoded(altered[0])
	case len(altered) > 0:
		return s.checkNotDecoded(record, altered)
	case saveErr != nil:
		// The hook may need the database before it encodes, so the stored row has to tell.
		return s.checkReadAsStored(before, key, values)
	}
	return nil
}

func errEncoded(column string) error {
	return fault.New(fault.Invalid, "The model's hooks encode “%s” when it is saved, and an Edit does not run them. This action must use PerRecord and Save.",
		forms.Humanize(column))
}

func (s *Shape) dryRun() *gorm.DB {
	return database.ForApp(s.db).Session(&gorm.Session{NewDB: true, DryRun: true})
}

// beforeSaving calls the hooks on the edited record, as Save does, in a statement whose Changed compares it with the old one.
func (s *Shape) beforeSaving(before snapshot, record any) error {
	old := reflect.New(s.table.Model())
	old.Elem().Set(before.copied.Elem())
	db := s.dryRun().Model(record)
	if err := db.Statement.Parse(record); err != nil {
		return err
	}
	db.Statement.Dest, db.Statement.ReflectValue = record, old.Elem()
	db = db.Session(&gorm.Session{NewDB: true})
	if hook, ok := record.(callbacks.BeforeSaveInterface); ok {
		if err := hook.BeforeSave(db); err != nil {
			return err
		}
	}
	if hook, ok := record.(callbacks.BeforeUpdateInterface); ok {
		return hook.BeforeUpdate(db)
	}
	return nil
}

// checkNotDecoded tells encoding from tidying, such as lower case, which AfterFind does not take back.
func (s *Shape) checkNotDecoded(saved any, altered []string) error {
	stored := s.snapshot(saved)
	if fault.Catch(func() error { return saved.(callbacks.AfterFindInterface).AfterFind(s.dryRun()) }) != nil {
		return errEncoded(altered[0])
	}
	for c := range s.differences(stored, saved) {
		if slices.Contains(altered, c.Name) {
			return errEncoded(c.Name)
		}
	}
	return nil
}

// checkReadAsStored refuses a change to a column whose stored value AfterFind has changed.
func (s *Shape) checkReadAsStored(before snapshot, key string, values records.Values) error {
	stored, err := s.table.All(s.db.Session(&gorm.Session{SkipHooks: true})).WithDeleted().Find(key)
	if err != nil || stored == nil {
		return err
	}
	for c := range s.differences(before, stored) {
		if _, set := values[c.Name]; set {
			return errEncoded(c.Name)
		}
	}
	return nil
}
