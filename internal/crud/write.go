package crud

import (
	"context"
	"reflect"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/rundesk/rundesk/internal/catalog"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/internal/records"
)

// TenantColumn is the setting under which a scope names the column that holds the tenant.
const TenantColumn = "rundesk:tenant_column"

// Writer writes a record of a view. Own and App are Rundesk's handle and the application's, in one transaction.
type Writer struct {
	View     *catalog.View
	Form     *forms.Form
	Own, App *gorm.DB
}

func (w Writer) table() *records.Table { return w.View.Resource.Table }

// Place fills in what a new record has from where it is made: its tenant, its parent, and a UUID key.
func (w Writer) Place(ctx context.Context, record any) error {
	values, table := map[string]string{}, w.table()
	if key := table.Field(table.KeyName()); table.UUIDKeys() && !key.HasDefaultValue {
		values[key.DBName] = uuid.Must(uuid.NewV7()).String()
	}
	for _, scope := range w.View.Resource.Policy.Scopes {
		if column, ok := scope(table.All(w.Own).DB(), w.View.Actor).Get(TenantColumn); ok {
			values[column.(string)] = w.View.Actor.TenantID
		}
	}
	if parent := w.View.Parent; parent != nil {
		values[parent.Column] = parent.Key
	}
	for name, value := range values {
		if column := table.Field(name); column != nil && valueIn(record, column).IsZero() {
			if err := column.Set(ctx, reflect.ValueOf(record), value); err != nil {
				return err
			}
		}
	}
	return nil
}

// Insert creates a record.
func (w Writer) Insert(record any) error {
	// GORM puts a field's default in place of a zero, even of a box that was left unticked.
	zeros := map[string]any{}
	for _, field := range w.Form.Fields {
		column := w.table().Field(field.Name)
		answered := field.Required || field.Kind == forms.Boolean && !field.Nullable
		if column != nil && column.HasDefaultValue && answered && valueIn(record, column).IsZero() {
			zeros[column.DBName] = valueIn(record, column).Interface()
		}
	}
	err := w.App.Omit(clause.Associations).Create(record).Error
	if err == nil && len(zeros) > 0 {
		err = w.App.Model(record).Omit(clause.Associations).UpdateColumns(zeros).Error
	}
	return w.finish(err, record)
}

// Update calls change, and writes the columns of a locked record that it has altered.
func (w Writer) Update(record any, change func() error) error {
	table := w.table()
	// Read again, since a copy would share its maps and pointers.
	before, err := w.View.Find(w.Own, table.Key(record))
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	var changed []string
	for _, column := range table.Fields() {
		if same(valueIn(before, column), valueIn(record, column)) {
			continue
		}
		if changed = append(changed, column.DBName); column.PrimaryKey {
			return &fault.Error{Code: fault.Invalid, Fields: map[string]string{column.DBName: "cannot be changed: it is the key"}}
		}
	}
	if len(changed) == 0 {
		return nil
	}
	// Unscoped, because the policy may reach a soft-deleted record, whose update GORM would drop.
	return w.finish(w.App.Unscoped().Model(record).Select(changed).Updates(record).Error, record)
}

func same(a, b reflect.Value) bool {
	if a, b = reflect.Indirect(a), reflect.Indirect(b); !a.IsValid() || !b.IsValid() {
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

// finish refuses a write that has left its record where the policy does not reach.
func (w Writer) finish(err error, record any) error {
	if err = w.Settle(err, record, Saving); err != nil {
		return err
	}
	anywhere := *w.View
	anywhere.Parent = nil
	if _, err = anywhere.Find(w.Own, w.table().Key(record)); fault.Is(err, fault.NotFound) {
		return fault.New(fault.Invalid, "With these values the %s would be outside what you may see, so nothing was saved.", w.View.Resource.Noun)
	}
	return err
}
