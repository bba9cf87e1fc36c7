package crud

import (
	"context"
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm/schema"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// fieldOf returns the field of a record that holds a column. It can be set.
func fieldOf(record any, column *schema.Field) reflect.Value {
	return column.ReflectValueOf(context.Background(), reflect.ValueOf(record))
}

// ownerOf returns the resource whose columns a binding names, given the action's own.
func ownerOf(binding catalog.Binding, own *catalog.Resource) *catalog.Resource {
	if binding.Related != nil {
		return binding.Related.Resource
	}
	return own
}

// readInput sets a field of an input struct to what a record has in its columns.
func readInput(input reflect.Value, binding catalog.Binding, table *records.Table, record any) {
	if binding.Picked == nil {
		input.Set(fieldOf(record, table.Field(binding.Columns[0])).Convert(input.Type()))
		return
	}
	key, set := binding.Picked.Table.Reference(table, record, binding.Columns)
	isBlank := !slices.ContainsFunc(binding.Columns, func(name string) bool { return !fieldOf(record, table.Field(name)).IsZero() })
	if !set || isBlank {
		return
	}
	if input.Kind() == reflect.Pointer {
		input.Set(reflect.New(input.Type().Elem()))
	}
	reflect.Indirect(input).SetString(key)
}

// boundInput is an input with where it is written.
type boundInput struct {
	*forms.Field
	catalog.Binding
}

// inputs lists the inputs, hidden or not, that are for the writer's record.
func (w Writer) inputs() (bound []boundInput) {
	if w.Action == nil {
		return nil
	}
	for _, field := range w.Action.Form.Whole().Fields {
		if binding, ok := w.Action.Bindings[field.Name]; ok && binding.Related == w.related {
			bound = append(bound, boundInput{field, binding})
		}
	}
	return bound
}

// atInputs returns a problem for each input on the form that is written to any of some columns.
func (w Writer) atInputs(columns []string, problem message.Text) map[string]message.Text {
	problems := map[string]message.Text{}
	for _, input := range w.inputs() {
		writesOne := slices.ContainsFunc(input.Binding.Columns, func(name string) bool { return slices.Contains(columns, name) })
		if writesOne && !w.Action.Form.IsHidden(input.Name) {
			problems[input.Name] = problem
		}
	}
	return problems
}

// copyInput puts the values of the struct that form points to into a record, but for those that are untouched.
func (w Writer) copyInput(form, record any) error {
	table := w.table()
	touched := slices.DeleteFunc(w.inputs(), func(input boundInput) bool { return w.Untouched[input.Name] })
	for _, input := range touched {
		given := input.Of(reflect.ValueOf(form))
		if input.Picked == nil {
			column := table.Field(input.Binding.Columns[0])
			fieldOf(record, column).Set(w.inColumnZone(input.Field, given).Convert(column.FieldType))
		} else if err := w.setPicked(record, input.Binding, given); err != nil {
			return err
		}
	}
	return w.checkAgreement(form, record)
}

// pickedKey returns the key in the input of a binding that picks, or "".
func pickedKey(binding catalog.Binding, given reflect.Value) string {
	if given.IsZero() {
		return ""
	}
	key, _ := binding.Picked.Table.ParseKey(reflect.Indirect(given).String())
	return key
}

// setPicked spreads a picked key over its columns. With none picked it clears
// those that can be NULL, since the others, such as a tenant's, have more uses.
func (w Writer) setPicked(record any, binding catalog.Binding, given reflect.Value) error {
	table := w.table()
	if key := pickedKey(binding, given); key != "" {
		return w.setKey(record, binding.Columns, binding.Picked.Table, key)
	}
	anyNullable := slices.ContainsFunc(binding.Columns, func(name string) bool { return isNullable(table.Field(name)) })
	for _, name := range binding.Columns {
		if column := table.Field(name); isNullable(column) || !anyNullable {
			fieldOf(record, column).SetZero()
		}
	}
	return nil
}

// setKey puts a key of the table to into some columns of a record.
func (w Writer) setKey(record any, columns []string, to *records.Table, key string) error {
	for _, name := range columns {
		// GORM would write through a pointer, which an input or another record may share.
		fieldOf(record, w.table().Field(name)).SetZero()
	}
	return w.table().SetKey(record, columns, to, key, database.ZoneOf(w.Own))
}

// checkAgreement refuses inputs that share a column, and have different values for it.
func (w Writer) checkAgreement(form, record any) error {
	inputs := w.inputs()
	for _, input := range inputs {
		given := input.Of(reflect.ValueOf(form))
		shares := slices.ContainsFunc(inputs, func(other boundInput) bool {
			return other.Field != input.Field && !w.Untouched[other.Name] &&
				slices.ContainsFunc(other.Binding.Columns, func(name string) bool { return slices.Contains(input.Binding.Columns, name) })
		})
		// One that is left alone follows the other, unless it is a picked record that would become another.
		if !shares || given.IsZero() || w.Untouched[input.Name] && input.Picked == nil {
			continue
		}
		now := reflect.New(given.Type()).Elem()
		readInput(now, input.Binding, w.table(), record)
		agrees := equalValues(now, given)
		if input.Picked != nil {
			agrees = pickedKey(input.Binding, now) == pickedKey(input.Binding, given)
		}
		if !agrees {
			return &fault.Error{
				Code: fault.Invalid, Fields: w.atInputs(input.Binding.Columns, message.New("does not go with the other values")),
				Message: message.New("The %s was not saved: its values contradict each other.", message.Label(w.View.Resource.Noun)),
			}
		}
	}
	return nil
}

// inColumnZone converts a time for a column without a time zone to the zone in which that is read. It returns any other
// value as it is.
func (w Writer) inColumnZone(field *forms.Field, given reflect.Value) reflect.Value {
	if given.IsZero() {
		return given
	}
	moment, ok := reflect.Indirect(given).Interface().(time.Time)
	if !ok || field.Kind == forms.Date || !w.table().IsTimestampWithoutZone(w.Own, field.ShortName()) {
		return given
	}
	moved := reflect.ValueOf(new(moment.In(database.ZoneOf(w.Own))))
	if given.Kind() == reflect.Pointer {
		return moved
	}
	return moved.Elem()
}
