package crud

import (
	"reflect"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// TenantColumn is the GORM setting (db.Set) under which a scope names the column that holds the tenant.
const TenantColumn = "rundesk:tenant_column"

// Writer creates, updates and deletes records of a view, from a form.
type Writer struct {
	View *catalog.View
	// Action has the form, and Untouched is what the function of that name returns.
	Action    *catalog.Action
	Untouched map[string]bool
	// Related are the other records that the form may write.
	Related []catalog.RelatedRecord
	// Own is Rundesk's handle, and App the application's, with its callbacks. They are in one transaction.
	Own, App *gorm.DB

	// related is set in the writer of one of those.
	related *catalog.Related
}

func (w Writer) table() *records.Table { return w.View.Resource.Table }

// Implied returns the columns that a view gives to each new record: its tenant's and its parent's. tenantColumn is empty if no scope names one.
func Implied(db *gorm.DB, view *catalog.View) (values map[string]string, tenantColumn string) {
	values = map[string]string{}
	for _, scope := range view.Resource.Policy.Scopes {
		scoped := scope(view.Resource.Table.All(db).DB(), view.Actor)
		if column, ok := scoped.Get(TenantColumn); ok {
			tenantColumn = column.(string)
			values[tenantColumn] = view.Actor.TenantID
		}
	}
	if parent := view.Parent; parent != nil {
		parts := view.Portal.Resource(parent.Resource).Table.KeyParts(parent.Key)
		for i, column := range parent.Columns() {
			values[column] = parts[i]
		}
	}
	return values, tenantColumn
}

// AddNewKey adds a new key to values, if the table's is a UUID that has no default and no value there.
func AddNewKey(table *records.Table, values map[string]string) {
	if key := table.KeyNames()[0]; table.UUIDKeys() && !table.Field(key).HasDefaultValue && values[key] == "" {
		values[key] = uuid.Must(uuid.NewV7()).String()
	}
}

// FillImplied sets the columns of a new record that no form asks for, where they are still empty: its tenant, its parent,
// and a UUID key.
func (w Writer) FillImplied(record any) error {
	table := w.table()
	values, _ := Implied(w.Own, w.View)
	AddNewKey(table, values)
	for name, value := range values {
		if column := table.Field(name); column != nil && fieldOf(record, column).IsZero() {
			if err := table.SetText(record, name, value, database.ZoneOf(w.Own)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Insert creates a record, which must be within the actor's scope.
func (w Writer) Insert(record any) error {
	if err := w.insert(record); err != nil {
		return err
	}
	return w.checkInScope(record)
}

func (w Writer) insert(record any) error {
	// GORM puts a field's default in place of a zero, even of a box that was left unticked.
	zeros := map[string]any{}
	for _, input := range w.inputs() {
		// In an edit, a box of a record that is yet to be made opens unticked.
		answered := !w.Untouched[input.Name] || input.IsCheckbox() && !w.Action.Form.IsHidden(input.Name)
		for _, name := range input.Binding.Columns {
			if column := w.table().Field(name); column.HasDefaultValue && answered && fieldOf(record, column).IsZero() {
				zeros[name] = fieldOf(record, column).Interface()
			}
		}
	}
	db, err := w.returningKey(w.App, w.table().Schema().FieldsWithDefaultDBValue)
	if err != nil {
		return err
	}
	err = db.Omit(clause.Associations).Create(record).Error
	if err != nil || len(zeros) == 0 {
		return w.checkWritten(err)
	}
	err = w.writeOne(record, func(db *gorm.DB) *gorm.DB { return db.Model(record).Omit(clause.Associations).UpdateColumns(zeros) })
	return w.checkWritten(err)
}

// returningKey makes a write through db read the key back, with fields, if the database may store another than
// it is given: a view may compute its key, and a timestamp may be rounded.
func (w Writer) returningKey(db *gorm.DB, fields []*schema.Field) (*gorm.DB, error) {
	info, err := w.table().Info(w.Own)
	if err != nil {
		return db, err
	}
	var returning clause.Returning
	mayDiffer := info.ComputedKey
	for _, name := range w.table().KeyNames() {
		returning.Columns = append(returning.Columns, clause.Column{Name: name})
		mayDiffer = mayDiffer || w.table().Field(name).GORMDataType == schema.Time
	}
	if !mayDiffer {
		return db, nil
	}
	for _, field := range fields {
		if field.Readable && !field.PrimaryKey {
			returning.Columns = append(returning.Columns, clause.Column{Name: field.DBName})
		}
	}
	return db.Clauses(returning), nil
}

// writeOne calls write with a handle that reaches the record's own row. GORM
// alone would take a key of 0 for none, and reach every row that has any other.
func (w Writer) writeOne(record any, write func(*gorm.DB) *gorm.DB) error {
	return w.writeRows([]string{w.table().Key(record)}, write)
}

// writeRows is writeOne for the records with some keys.
func (w Writer) writeRows(keys []string, write func(*gorm.DB) *gorm.DB) error {
	table := w.table()
	rows, err := w.View.Records(w.Own).SharedKeys(keys)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if row == nil {
			return records.ErrSharedKey
		}
	}
	db := w.App.Where(table.KeyIn(keys))
	if len(rows) > 0 {
		db = db.Where(table.OnlyIdentified(rows))
	}
	written := write(db)
	if written.Error == nil && written.RowsAffected > int64(len(keys)) {
		return records.ErrSharedKey
	}
	return written.Error
}

// update writes the columns in which a locked record differs from how it was before.
func (w Writer) update(before, record any) error {
	table := w.table()
	if table.Key(record) != table.Key(before) {
		return w.errKeyChanged(before, record)
	}
	altered := alteredColumns(func() (names []string) {
		for _, column := range table.Fields() {
			if !equalValues(fieldOf(before, column), fieldOf(record, column)) {
				names = append(names, column.DBName)
			}
		}
		return names
	})
	if len(altered()) == 0 {
		return nil
	}
	// Unscoped, because the policy may reach a soft-deleted record, whose update GORM would drop.
	err := w.writeOne(record, func(db *gorm.DB) *gorm.DB {
		db, err := w.returningKey(db, nil)
		_ = db.AddError(err)
		return db.Unscoped().Model(record).Select(altered()).Clauses(altered).Updates(record)
	})
	return w.checkWritten(err)
}

// errKeyChanged refuses an edit of a record's key, at the inputs that made it.
func (w Writer) errKeyChanged(before, record any) error {
	key := w.table().KeyNames()
	changed := slices.DeleteFunc(slices.Clone(key), func(name string) bool {
		return equalValues(fieldOf(before, w.table().Field(name)), fieldOf(record, w.table().Field(name)))
	})
	problem := message.New("cannot be changed: it is the key")
	if len(key) > 1 {
		problem = message.New("cannot be changed: it is part of the key")
	}
	fields := w.atInputs(changed, problem)
	if len(fields) == 0 {
		fields[append(changed, key...)[0]] = problem
	}
	return &fault.Error{Code: fault.Invalid, Fields: fields}
}

// alteredColumns lists the columns to update. As a SET clause it is called again when GORM builds the statement, so that
// it includes what the model's hooks have changed.
type alteredColumns func() []string

func (alteredColumns) Name() string { return "SET" }

func (a alteredColumns) MergeClause(c *clause.Clause) { c.Expression = a }

func (a alteredColumns) Build(builder clause.Builder) {
	statement := builder.(*gorm.Statement)
	statement.Selects = append(statement.Selects, a()...)
	callbacks.ConvertToAssignments(statement).Build(builder)
}

// equalValues compares two fields through their pointers, and times and decimals by what they mean.
func equalValues(a, b reflect.Value) bool {
	a, b = reflect.Indirect(a), reflect.Indirect(b)
	if !a.IsValid() || !b.IsValid() {
		return a.IsValid() == b.IsValid()
	}
	switch value := a.Interface().(type) {
	case time.Time:
		return value.Equal(b.Interface().(time.Time))
	case decimal.Decimal:
		return value.Equal(b.Interface().(decimal.Decimal))
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}

// checkWritten takes the error of an insert or an update, and explains a violated constraint.
func (w Writer) checkWritten(writeErr error) error {
	violation, err := w.checkConstraints(writeErr)
	if violation != nil {
		return w.formError(violation, err)
	}
	return err
}

// checkInScope refuses a write that has left the record outside the actor's scope.
func (w Writer) checkInScope(record any) error {
	key := w.table().Key(record)
	// The record may move to another parent.
	anyParent := *w.View
	anyParent.Parent = nil
	_, err := anyParent.Find(w.Own, key)
	if !fault.Is(err, fault.NotFound) {
		return err
	}
	stored, err := w.table().All(w.Own).WithDeleted().Find(key)
	if err != nil {
		return err
	}
	noun := message.Label(w.View.Resource.Noun)
	if stored == nil {
		return fault.New(fault.Conflict, "The database did not give back the %s's key, so it could not be checked, and nothing was saved.", noun)
	}
	return fault.New(fault.Invalid, "With these values the %s would be outside what you may see, so nothing was saved.", noun)
}
