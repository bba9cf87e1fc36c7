package edit

import (
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"

	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
)

// An edit reads a record through AfterFind, but writes it past BeforeSave and BeforeUpdate.
// A model that decodes in the one and encodes in the others would have its values stored decoded.

// HooksMayEncode reports whether a model has both AfterFind and a hook that runs before saving, and so may store values
// encoded.
func HooksMayEncode(table *records.Table) bool {
	model := table.Schema()
	return model.AfterFind && (model.BeforeSave || model.BeforeUpdate)
}

// dumpUnstoredFields dumps the fields of a record that have no column. A hook may encode them into one that has.
func (e *Editor) dumpUnstoredFields(record any) string {
	var values []any
	for _, field := range e.table.Schema().Fields {
		if field.DBName == "" {
			values = append(values, field.ReflectValueOf(e.db.Statement.Context, reflect.ValueOf(record)).Interface())
		}
	}
	return dumper.Sdump(values...)
}

// checkHooks refuses an edit of a column that the model's hooks encode. To find out, it runs the hooks on the record with
// a handle that sends nothing, so the record must not be used afterwards.
func (e *Editor) checkHooks(before snapshot, record any, values records.Values, unstoredChanged bool) error {
	key := e.table.Key(record)
	edited := e.snapshot(record)
	saveErr := fault.Catch(func() error { return e.callSaveHooks(before, record) })
	var altered []string
	for c := range e.differences(edited, record) {
		_, set := values[c.Name]
		if (set || unstoredChanged) && !c.isUpdateTime() {
			altered = append(altered, c.Name)
		}
	}
	switch {
	case len(altered) > 0 && unstoredChanged:
		return errEncoded(altered[0])
	case len(altered) > 0:
		return e.checkNotDecoded(record, altered)
	case saveErr != nil:
		// The hook may need the database before it encodes, so the stored row has to tell.
		return e.checkReadAsStored(before, key, values)
	}
	return nil
}

func errEncoded(column string) error {
	return fault.New(fault.Invalid, "The model's hooks encode “%s” when it is saved, and an Edit does not run them. This action must use PerRecord and Save.",
		labelOf(column))
}

// dryRun returns a handle for the model's hooks that sends nothing to the database.
func (e *Editor) dryRun() *gorm.DB {
	return database.ForApp(e.db).Session(&gorm.Session{NewDB: true, DryRun: true})
}

// callSaveHooks calls the hooks on the edited record, as Save does, in a statement whose Changed compares it with the old one.
func (e *Editor) callSaveHooks(before snapshot, record any) error {
	old := reflect.New(e.table.Model())
	old.Elem().Set(before.copied.Elem())
	db := e.dryRun().Model(record)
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

// checkNotDecoded fails if AfterFind changes back a column that the save hooks have altered. That tells encoding from
// tidying, such as lower case, which an edit may skip.
func (e *Editor) checkNotDecoded(saved any, altered []string) error {
	stored := e.snapshot(saved)
	err := fault.Catch(func() error { return saved.(callbacks.AfterFindInterface).AfterFind(e.dryRun()) })
	if err != nil {
		return errEncoded(altered[0])
	}
	for c := range e.differences(stored, saved) {
		if slices.Contains(altered, c.Name) {
			return errEncoded(c.Name)
		}
	}
	return nil
}

// checkReadAsStored refuses a change to a column whose stored value AfterFind has changed.
func (e *Editor) checkReadAsStored(before snapshot, key string, values records.Values) error {
	stored, err := e.table.All(e.db.Session(&gorm.Session{SkipHooks: true})).WithDeleted().Find(key)
	if err != nil || stored == nil {
		return err
	}
	for c := range e.differences(before, stored) {
		if _, set := values[c.Name]; set {
			return errEncoded(c.Name)
		}
	}
	return nil
}
