// Package cells reads the declared columns of some records, as one actor may see them. Pages, exports and JSON all show
// these. The number of queries depends on the columns, and not on the records.
package cells

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"gorm.io/gorm"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// Cell is one column of one record.
type Cell struct {
	// Value is as it is stored. It is not valid for NULL, or for a column that has only Text.
	Value catalog.Value
	// Text, if not nil, is what the column's function says. It comes first, since it may be there to mask the value.
	Text *string
	// Component, if not nil, calls the column's Cell function. Only pages do.
	Component func() templ.Component
	// Link is the resource that the cell refers to, and Key the record. Link is empty if it refers to none.
	Link, Key string
	Format
}

// Read returns the cells of each record, in the order of columns. The view must be able to see those.
func Read(db *gorm.DB, view *catalog.View, columns []*catalog.Column, records []any) ([][]Cell, error) {
	byColumn, err := ReadColumns(db, view, columns, records)
	if err != nil {
		return nil, err
	}
	rows := make([][]Cell, len(records))
	for i := range rows {
		rows[i] = make([]Cell, len(columns))
		for j, fill := range byColumn {
			fill(i, &rows[i][j])
		}
	}
	return rows, nil
}

// Column sets a cell to one column of the record at an index.
type Column func(index int, cell *Cell)

// ReadColumns is Read, column by column. It keeps no cell that can be made from its record alone.
func ReadColumns(db *gorm.DB, view *catalog.View, columns []*catalog.Column, records []any) (byColumn []Column, err error) {
	r := newReader(db, view, records)
	byColumn = make([]Column, len(columns))
	if len(records) == 0 {
		return byColumn, nil
	}
	for i, column := range columns {
		if !view.CanSee(column.Name) {
			return nil, fault.New(fault.Forbidden, "%s may no longer see “%s”.", view.Actor.Name, message.Label(column.Label))
		}
		if byColumn[i], err = r.read(column); err != nil {
			return nil, fmt.Errorf("read the column %s of %s: %w", column.Name, view.Resource.Name, err)
		}
	}
	return byColumn, nil
}

// reader reads columns of some records of one view.
type reader struct {
	db    *gorm.DB
	view  *catalog.View
	table *records.Table
	// records has nil where a link has led to none.
	records []any
	// linked has the reader of each link that has been followed, by its first step.
	linked map[string]*reader
}

func newReader(db *gorm.DB, view *catalog.View, found []any) *reader {
	return &reader{db: db, view: view, table: view.Resource.Table, records: found, linked: map[string]*reader{}}
}

// present yields the records that there are, with their indexes.
func (r *reader) present(yield func(int, any) bool) {
	for i, record := range r.records {
		if record != nil && !yield(i, record) {
			return
		}
	}
}

func (r *reader) read(column *catalog.Column) (_ Column, err error) {
	var plain Column
	switch {
	case column.SQL != "":
		plain, err = r.computed(column)
	case r.view.Resource.IsJoined(column.Name):
		plain, err = r.joined(column)
	default:
		plain, err = r.stored(column)
	}
	declares := column.Text != nil || column.Cell != nil || column.Link != "" || r.table.Field(column.Currency) != nil
	return func(i int, cell *Cell) {
		plain(i, cell)
		cell.apply(column)
		if declares && r.records[i] != nil {
			r.addDeclared(cell, column, r.records[i])
		}
	}, err
}

// addDeclared adds to a cell what its column's options make of the record.
func (r *reader) addDeclared(cell *Cell, column *catalog.Column, record any) {
	if column.Text != nil {
		cell.Text = new(r.view.TextOf(column, record))
	}
	if column.Cell != nil {
		cell.Component = func() templ.Component { return column.Cell(r.view.Redact(record)) }
	}
	if column.Currency != "" && r.table.Field(column.Currency) != nil {
		cell.Currency = strings.TrimSpace(r.view.Resource.Value(r.view.Redact(record), column.Currency).Key())
	}
	if column.Link == "" {
		return
	}
	key, set := cell.Value.Key(), cell.Value.IsValid()
	if !r.view.Resource.IsDerived(column.Name) {
		key, set = r.view.Portal.Resource(column.Link).Table.Reference(r.table, record, r.view.Resource.PartsOf(column.Name))
	}
	if !set {
		return
	}
	cell.Link, cell.Key = column.Link, key
	if !cell.Value.IsValid() {
		cell.Value = catalog.Value{Value: reflect.ValueOf(key)} // Several columns hold it.
	}
}

// stored reads a column that the records hold.
func (r *reader) stored(column *catalog.Column) (Column, error) {
	if r.table.Field(column.Name) == nil {
		return func(_ int, cell *Cell) { *cell = Cell{} }, nil
	}
	operand, err := r.table.All(r.db).Stored(column.Name)
	format, valueOf := storedFormat(r.table, column.Name, operand.Type), r.table.Getter(column.Name)
	return func(i int, cell *Cell) {
		if *cell = (Cell{Format: format}); r.records[i] != nil {
			cell.Value.Value = records.Unwrap(valueOf(r.records[i]))
		}
	}, err
}

// computed reads a column in SQL, with one query.
func (r *reader) computed(column *catalog.Column) (Column, error) {
	set := r.view.Records(r.db)
	operand, err := set.Computed(column.SQL)
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, record := range r.present {
		keys = append(keys, r.table.Key(record))
	}
	values, err := set.Values(operand, keys)
	format := typeFormat(column.Name, operand.Type)
	return func(i int, cell *Cell) {
		if *cell = (Cell{Format: format}); r.records[i] != nil {
			cell.Value.Value = reflect.ValueOf(values[r.table.Key(r.records[i])])
		}
	}, err
}

// joined reads a column of the records that a link leads to, as their own resource would show it.
func (r *reader) joined(column *catalog.Column) (Column, error) {
	step, _ := r.view.Follow(column.Name)
	first := strings.TrimSuffix(column.Name, step.Rest)
	if r.linked[first] == nil {
		found, err := r.follow(step)
		if err != nil {
			return nil, err
		}
		r.linked[first] = newReader(r.db, step.View, found)
	}
	return r.linked[first].read(cmp.Or(step.View.Resource.Column(step.Rest), &catalog.Column{Name: step.Rest}))
}

// follow returns the record that each of the reader's refers to, or nil, with one query.
func (r *reader) follow(step catalog.Step) ([]any, error) {
	set := step.View.Records(r.db)
	keyAt := map[int]string{}
	for i, record := range r.present {
		reference, held := set.Table.Reference(r.table, record, step.Columns)
		if key, valid := set.Table.ParseKey(reference); held && valid {
			keyAt[i] = key
		}
	}
	byKey, err := set.Load(slices.Compact(slices.Sorted(maps.Values(keyAt))))
	found := make([]any, len(r.records))
	for i, key := range keyAt {
		found[i] = byKey[key]
	}
	return found, err
}
