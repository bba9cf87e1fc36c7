// Package crud carries values between a form and a record, and writes the record,
// for the built-in actions that create, edit and delete.
package crud

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Check lists the developer's mistakes in using an action's form to create or edit a model. prepares says that the input
// struct has a Prepare method, which is left to deal with inputs that are not columns.
func Check(model reflect.Type, resource *catalog.Resource, action *catalog.Action, prepares bool) (faults []string) {
	if model != resource.Model {
		return []string{fmt.Sprintf("is for %s, but the resource is of %s", model, resource.Model)}
	}
	if action.Work.Current != nil && action.Placement != catalog.OnRecord {
		faults = append(faults, "opens on one record's values, so it belongs in Record")
	}
	blank := reflect.New(action.Work.Input.Type)
	for _, input := range action.Form.Fields {
		given := input.Of(blank).Type()
		column := resource.Table.Field(input.Name)
		switch {
		case column == nil && prepares:
		case column == nil:
			faults = append(faults, fmt.Sprintf("the input %q is not a column of %s; rename it, or give its struct a Prepare method", input.Name, model))
		case given.Kind() != column.FieldType.Kind() || !given.ConvertibleTo(column.FieldType):
			faults = append(faults, fmt.Sprintf("the input %q is a %s, but its field in %s is a %s", input.Name, given, model, column.FieldType))
		case refersTo(resource, input.Name) != "" && input.Kind != forms.Pick && input.Kind != forms.Select:
			faults = append(faults, fmt.Sprintf("the input %q would take the key of any tenant's record; add pick=%s to its tag", input.Name, refersTo(resource, input.Name)))
		case !column.Creatable && action.Work.Creates, !column.Updatable && !action.Work.Creates:
			faults = append(faults, fmt.Sprintf("the input %q is for a field that GORM is told not to write", input.Name))
		}
	}
	return faults
}

// refersTo names the resource whose keys a column is declared to hold, if any.
func refersTo(resource *catalog.Resource, name string) string {
	for _, column := range resource.Columns {
		if column.Name == name && column.Link != "" {
			return column.Link
		}
	}
	for _, parent := range resource.Parents {
		if parent.Column == name {
			return parent.Resource
		}
	}
	return ""
}

// fieldOf returns the field of a record that holds a column. It can be set.
func fieldOf(record any, column *schema.Field) reflect.Value {
	return column.ReflectValueOf(context.Background(), reflect.ValueOf(record))
}

// FillInput fills the struct that input points to with a record's values, but for secrets.
func FillInput(table *records.Table, form *forms.Form, record any, input reflect.Value) {
	for _, field := range form.Fields {
		if column := table.Field(field.Name); column != nil && !field.Secret {
			target := field.Of(input)
			target.Set(fieldOf(record, column).Convert(target.Type()))
		}
	}
}

// CopyInput puts the values of the struct that input points to into a record, but for those that are untouched.
func (w Writer) CopyInput(input, record any) {
	for _, field := range w.Form.Fields {
		given := field.Of(reflect.ValueOf(input))
		column := w.table().Field(field.Name)
		if column != nil && !w.Untouched[field.Name] {
			fieldOf(record, column).Set(w.inColumnZone(field, given).Convert(column.FieldType))
		}
	}
}

// inColumnZone converts a time for a column without a time zone to the zone in which that is read. It returns any other
// value as it is.
func (w Writer) inColumnZone(field *forms.Field, given reflect.Value) reflect.Value {
	if given.IsZero() {
		return given
	}
	moment, ok := reflect.Indirect(given).Interface().(time.Time)
	if !ok || field.Kind == forms.Date || !w.table().IsTimestampWithoutZone(w.Own, field.Name) {
		return given
	}
	moved := reflect.ValueOf(new(moment.In(database.ZoneOf(w.Own))))
	if given.Kind() == reflect.Pointer {
		return moved
	}
	return moved.Elem()
}
