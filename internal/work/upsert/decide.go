package upsert

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/forms"
	"github.com/rundesk/rundesk/internal/postgres/database"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
	"github.com/rundesk/rundesk/internal/work/crud"
	"github.com/rundesk/rundesk/internal/work/importfile"
)

// decision is what one row comes to.
type decision struct {
	// key is that of the record that it updates, unless it creates one.
	key     string
	creates bool
	// values are the columns to write. There are none if the record is unchanged.
	values records.Values
	// before is the record as it is stored, or nil, and after has the new values.
	before, after any
}

// decide works out what a row changes. An error is the row's failure.
func (b *Batch) decide(r *row) (made *decision, err error) {
	if r.err != nil {
		return nil, r.err
	}
	work, resource := b.grant.Action.Work, b.grant.Resource
	noun := b.noun
	switch {
	case r.match.Count > 1:
		return nil, fault.New(fault.Conflict, "The row matches %s, so it is not known which is meant.", message.Count(int64(r.match.Count), resource.Noun, resource.Nouns))
	case r.match.Count == 1 && work.OnlyCreate:
		return nil, fault.New(fault.Conflict, "This %s exists already, and this import only adds new ones.", noun)
	case r.match.Count == 0 && work.OnlyUpdate:
		return nil, fault.New(fault.Invalid, "The row matches no %s, and this import adds none.", noun)
	}
	err = fault.Catch(func() (err error) {
		if r.match.Count == 0 {
			made, err = b.create(r)
		} else {
			made, err = b.update(r)
		}
		return err
	})
	return made, err
}

func (b *Batch) create(r *row) (*decision, error) {
	if err := b.checkNew(r); err != nil {
		return nil, err
	}
	if b.grant.Action.Work.Row.Validate != nil {
		if err := b.fillRest(r); err != nil {
			return nil, err
		}
		if err := b.validate(r.input); err != nil {
			return nil, importfile.Reject(err)
		}
	}
	if b.shapes == nil {
		return b.build(r)
	}
	// A check needs only to know which columns would be written, and whether they can be.
	shape := make([]byte, 0, 128)
	for _, field := range r.given {
		shape = append(append(shape, field.Name...), 0)
	}
	if made := b.shapes[string(shape)]; made != nil {
		return made, nil
	}
	made, err := b.build(r)
	if err == nil {
		b.shapes[string(shape)] = made
	}
	return made, err
}

// newRecord returns a record with its tenant, its parent and a key of its own if it needs one, and the columns that those are in.
func (b *Batch) newRecord() (record any, columns []string, err error) {
	if b.blank == nil {
		blank := reflect.New(b.table.Model()).Interface()
		if b.blankColumns, err = b.setTexts(blank, b.implied); err != nil {
			return nil, nil, err
		}
		b.blank = blank
	}
	record = reflect.New(b.table.Model()).Interface()
	for _, column := range b.blankColumns {
		fieldOf(b.table, record, column).Set(fieldOf(b.table, b.blank, column))
	}
	if !b.table.UUIDKeys() {
		return record, slices.Clip(b.blankColumns), nil
	}
	withKey := maps.Clone(b.implied)
	crud.AddNewKey(b.table, withKey)
	maps.DeleteFunc(withKey, func(column, _ string) bool { return slices.Contains(b.blankColumns, column) })
	keyColumns, err := b.setTexts(record, withKey)
	return record, slices.Concat(b.blankColumns, keyColumns), err
}

// setTexts sets those of some columns that the model has, and lists them.
func (b *Batch) setTexts(record any, texts map[string]string) (columns []string, err error) {
	for column, text := range texts {
		if b.table.Field(column) == nil {
			continue
		}
		if err := b.table.SetText(record, column, text, database.ZoneOf(b.own)); err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// build makes the new record of a row.
func (b *Batch) build(r *row) (*decision, error) {
	if err := b.fillRest(r); err != nil {
		return nil, err
	}
	record, columns, err := b.newRecord()
	if err != nil {
		return nil, err
	}
	columns = slices.Grow(columns, len(b.fields))
	for _, field := range b.fields {
		if field.defaults == nil && !r.gives(field.Name) {
			continue
		}
		if err := b.set(record, r, field.Field); err != nil {
			return nil, err
		}
		columns = append(columns, field.columns...)
	}
	values, err := b.editor.NewValues(record, columns, b.links)
	return &decision{creates: true, values: values, after: record}, err
}

// checkNew asks of a row what is required of a new record.
func (b *Batch) checkNew(r *row) error {
	problems, noun := forms.Errors{}, b.noun
	for _, field := range b.grant.Action.NewRow.Fields {
		given := r.gives(field.Name)
		switch {
		case given && slices.Contains(b.serialColumns, field.Name):
			// Its sequence would later give the same number to another record.
			problems[field.Name] = message.New("is that of no %s that is available to you. Leave it empty to add one", noun)
		case !field.Required:
		case !given && b.defaults[field.Name] == nil:
			problems[field.Name] = message.New("is required for a new %s", noun)
		case field.IsCheckbox() && !field.Of(r.input).Bool():
			problems[field.Name] = message.New("must be ticked")
		}
	}
	if len(problems) > 0 {
		return &fault.Error{Code: fault.Invalid, Fields: problems}
	}
	return nil
}

func (b *Batch) update(r *row) (*decision, error) {
	record, err := b.stored.One(r.match.Key)
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, fault.New(fault.Conflict, "The %s was deleted, or has moved out of this run's reach.", message.Label(b.grant.Resource.Noun))
	}
	if err := b.fillRest(r); err != nil {
		return nil, err
	}
	r.given = slices.DeleteFunc(r.given, func(field *forms.Field) bool { return b.isAsShown(record, r, field) })
	if err := b.validateOver(r, record); err != nil {
		return nil, err
	}
	// A matching field may differ by what its column's equality ignores, such as case.
	fields := slices.DeleteFunc(slices.Clone(r.given), func(field *forms.Field) bool {
		return slices.Contains(b.grant.Action.Work.MatchBy, field.Name) || b.plainlyHolds(record, r, field)
	})
	made := &decision{key: r.match.Key, before: record, after: record}
	if len(fields) == 0 {
		return made, nil
	}
	made.after = b.copyToSet(record, fields)
	made.values, err = b.editor.Edit(made.after, func() error {
		for _, field := range fields {
			if err := b.set(made.after, r, field); err != nil {
				return err
			}
		}
		return nil
	})
	return made, err
}

// isAsShown reports whether a cell has just what its column's Text makes of the record, as an export does. That may
// be a mask, which must not replace the value.
func (b *Batch) isAsShown(record any, r *row, field *forms.Field) bool {
	action := b.grant.Action
	column := b.grant.Resource.Column(field.Name)
	if column == nil || column.Text == nil || action.Bindings[field.Name].Picked != nil || slices.Contains(action.Work.MatchBy, field.Name) {
		return false
	}
	cell := r.Cells[b.file.Sheet.Plan.Choices.Columns[field.Name]-1]
	return strings.TrimSpace(cell.Text) == strings.TrimSpace(b.grant.TextOf(column, record))
}

// plainlyHolds reports whether a record has a row's value already, where the two can be compared without encoding them.
func (b *Batch) plainlyHolds(record any, r *row, field *forms.Field) bool {
	if b.grant.Action.Bindings[field.Name].Picked != nil {
		return false
	}
	held, given := reflect.Indirect(fieldOf(b.table, record, field.Name)), reflect.Indirect(field.Of(r.input))
	if held.IsValid() && isWrapper(held.Type()) && held.Field(1).Bool() {
		held = held.Field(0)
	}
	switch {
	case !held.IsValid() || !given.IsValid():
		return false
	case held.CanInt() && given.CanInt():
		return held.Int() == given.Int()
	case held.Kind() == reflect.String && given.Kind() == reflect.String:
		return isSameText(held.String(), given.String())
	case held.Type() != given.Type():
		return false
	}
	switch value := held.Addr().Interface().(type) {
	case *decimal.Decimal:
		return value.Equal(*given.Addr().Interface().(*decimal.Decimal))
	case *time.Time:
		return field.Kind == forms.Date && *value == *given.Addr().Interface().(*time.Time) //nolint:staticcheck // Its zone counts too.
	}
	return false
}

// copyToSet returns a copy of a record in which some fields can be set without changing the original.
func (b *Batch) copyToSet(record any, fields []*forms.Field) any {
	var columns []string
	for _, field := range fields {
		columns = append(columns, b.grant.Action.Bindings[field.Name].Columns...)
	}
	copied := b.table.Blank(record, columns)
	for _, column := range columns {
		fieldOf(b.table, copied, column).Set(fieldOf(b.table, record, column))
	}
	return copied
}

// validateOver validates a row with the record's values in the fields that it leaves alone.
func (b *Batch) validateOver(r *row, record any) error {
	action := b.grant.Action
	if action.Work.Row.Validate == nil {
		return nil
	}
	filled := reflect.New(r.input.Type()).Elem()
	filled.Set(r.input)
	for _, field := range action.Row.Whole().Fields {
		switch {
		case r.gives(field.Name):
		case action.Bindings[field.Name].Picked != nil:
			field.Of(filled).SetZero()
		default:
			assign(field.Of(filled), fieldOf(b.table, record, field.Name))
		}
	}
	err := b.validate(filled)
	if err == nil {
		return nil
	}
	concealed := catalog.ConcealIn(err, b.grant.Resource.RestrictedValues(record))
	// If it says the same without the record's values, those are not why.
	if alone := fault.Catch(func() error { return b.validate(r.input) }); alone != nil && alone.Error() == err.Error() {
		return importfile.Reject(concealed)
	}
	return concealed
}

// validate calls the Validate method of a row's struct, which must have one.
func (b *Batch) validate(input reflect.Value) error {
	validate := b.grant.Action.Work.Row.Validate
	return validate(b.app.Statement.Context, catalog.FormContext{View: b.grant.View, DB: b.app}, input.Addr().Interface())
}

// set puts one field of a row into a record.
func (b *Batch) set(record any, r *row, field *forms.Field) error {
	binding := b.grant.Action.Bindings[field.Name]
	if binding.Picked == nil {
		assign(fieldOf(b.table, record, field.Name), b.inColumnZone(field, field.Of(r.input)))
		return nil
	}
	for _, column := range binding.Columns {
		// GORM would write through a pointer.
		fieldOf(b.table, record, column).SetZero()
	}
	return b.table.SetKey(record, binding.Columns, binding.Picked.Table, r.referred[field.Name], database.ZoneOf(b.own))
}

// inColumnZone converts a time for a column without a time zone to the zone in which that is read. It returns any other value as it is.
func (b *Batch) inColumnZone(field *forms.Field, given reflect.Value) reflect.Value {
	if field.Kind != forms.Time || field.List || !b.table.IsTimestampWithoutZone(b.own, field.Name) {
		return given
	}
	return reflect.ValueOf(reflect.Indirect(given).Interface().(time.Time).In(database.ZoneOf(b.own)))
}
