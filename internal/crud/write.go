package crud

import (
	"context"
	"reflect"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/catalog"
	"github.com/rundesk/rundesk/internal/fault"
	"github.com/rundesk/rundesk/internal/forms"
	"github.com/rundesk/rundesk/internal/records"
)

// TenantColumn is the setting under which a scope names the column that holds the tenant.
const TenantColumn = "rundesk:tenant_column"

// Writer writes a record of a view. Own and App are Rundesk's handle and the application's, in one transaction.
type Writer struct {
	View      *catalog.View
	Form      *forms.Form
	Untouched map[string]bool
	Own, App  *gorm.DB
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
			if err := setKey(ctx, column, record, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func setKey(ctx context.Context, column *schema.Field, record any, key string) error {
	// GORM reads text into an integer, but not into a pointer to one.
	if zero := reflect.Zero(column.IndirectFieldType); zero.CanInt() || zero.CanUint() {
		if number, err := strconv.ParseInt(key, 10, 64); err == nil {
			return column.Set(ctx, reflect.ValueOf(record), number)
		}
	}
	return column.Set(ctx, reflect.ValueOf(record), key)
}

// Insert creates a record.
func (w Writer) Insert(record any) error {
	// GORM puts a field's default in place of a zero, even of a box that was left unticked.
	zeros := map[string]any{}
	for _, field := range w.Form.Fields {
		column := w.table().Field(field.Name)
		if column != nil && column.HasDefaultValue && !w.Untouched[field.Name] && valueIn(record, column).IsZero() {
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
	if table.Key(record) != table.Key(before) {
		return &fault.Error{Code: fault.Invalid, Fields: map[string]string{table.KeyName(): "cannot be changed: it is the key"}}
	}
	altered := alteredColumns(func() (names []string) {
		for _, column := range table.Fields() {
			if !same(valueIn(before, column), valueIn(record, column)) {
				names = append(names, column.DBName)
			}
		}
		return names
	})
	if len(altered()) == 0 {
		return nil
	}
	// Unscoped, because the policy may reach a soft-deleted record, whose update GORM would drop.
	return w.finish(w.App.Unscoped().Model(record).Select(altered()).Clauses(altered).Updates(record).Error, record)
}

// alteredColumns is a SET clause that asks again when it is built, which is after the hooks have had their turn at the record.
type alteredColumns func() []string

func (alteredColumns) Name() string { return "SET" }

func (a alteredColumns) MergeClause(c *clause.Clause) { c.Expression = a }

func (a alteredColumns) Build(builder clause.Builder) {
	statement := builder.(*gorm.Statement)
	statement.Selects = append(statement.Selects, a()...)
	callbacks.ConvertToAssignments(statement).Build(builder)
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
