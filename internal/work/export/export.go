// Package export writes records as the rows of a sheet.
package export

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/parallel"
	"github.com/rundesk/rundesk/internal/store/records"
	"github.com/rundesk/rundesk/internal/text/fault"
	"github.com/rundesk/rundesk/internal/text/message"
)

// batchSize is how many records have their joined and computed columns read at once.
const batchSize = 1000

// Options are what was chosen for one export.
type Options struct {
	FileName, Format string
	// Columns are names. With none, it has all that the actor may see.
	Columns []string
	// References is ByTitle or ByCode. Anything else gives keys.
	References string
}

// exporter writes one file.
type exporter struct {
	env     *catalog.Env
	columns []*catalog.Column
	// references has an entry for each column, which is nil unless its keys are replaced.
	references []*reference
	out        *sheets.Writer
	marks      *marker
}

// Write writes a run's targets as a sheet.
func Write(w io.Writer, o Options, env *catalog.Env) (err error) {
	e := &exporter{env: env}
	if e.columns, err = chooseColumns(env.View, o.Columns); err != nil {
		return err
	}
	header := make([]string, len(e.columns))
	e.references = make([]*reference, len(e.columns))
	for i, column := range e.columns {
		header[i] = column.Name
		if e.references[i] = referenceOf(env.View.Resource, column, o.References); e.references[i] != nil {
			header[i] = e.references[i].header
		}
	}
	if e.out, err = sheets.NewWriter(w, o.Format, header); err != nil {
		return err
	}
	e.out.EnglishOnly = !env.FromPage
	if e.marks, err = newMarker(env, o.FileName); err != nil {
		return err
	}
	if err := e.writeAll(); err != nil {
		return err
	}
	if err := e.out.Close(); err != nil {
		return err
	}
	return e.marks.finish()
}

// batch is some records, with the actor's rights as they were when the last was read.
type batch struct {
	records []any
	view    *catalog.View
}

// writeAll writes each batch while the one before is marked and the next is read.
func (e *exporter) writeAll() error {
	write := func(b batch) (batch, error) { return b, e.writeBatch(b) }
	for written, err := range parallel.Map(e.batches, 1, write) {
		if err != nil {
			return err
		}
		if err := e.marks.add(written.records); err != nil {
			return err
		}
	}
	return nil
}

// batches yields the run's targets.
func (e *exporter) batches(yield func(batch, error) bool) {
	next := make([]any, 0, batchSize)
	for record, err := range e.env.Targets {
		if err != nil {
			yield(batch{}, err)
			return
		}
		if next = append(next, record); len(next) < batchSize {
			continue
		}
		if !yield(batch{next, e.env.View}, nil) {
			return
		}
		next = make([]any, 0, batchSize)
	}
	yield(batch{next, e.env.View}, nil)
}

// chooseColumns returns the named columns in that order, or with no names all that the actor may see.
func chooseColumns(view *catalog.View, names []string) (columns []*catalog.Column, err error) {
	if len(names) == 0 {
		return view.Columns(), nil
	}
	for _, name := range names {
		column := view.Resource.Column(name)
		if column == nil {
			return nil, fault.New(fault.Conflict, "%s no longer have a column named %q.", message.Label(view.Resource.Label), name)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// writeBatch writes a row for each record. It fails if the actor has lost a column since the export began.
func (e *exporter) writeBatch(b batch) error {
	view := b.view
	byColumn, err := cells.ReadColumns(e.env.DB, view, e.columns, b.records)
	if err != nil {
		return err
	}
	for at, reference := range e.references {
		if reference == nil {
			continue
		}
		if byColumn[at], err = reference.replaceKeys(e.env.DB, view, byColumn[at], len(b.records)); err != nil {
			return err
		}
	}
	written := make([]sheets.Cell, len(e.columns))
	var cell cells.Cell
	for i := range b.records {
		for j, fill := range byColumn {
			if fill(i, &cell); cell.Text != nil {
				written[j] = sheets.Cell{Text: *cell.Text}
			} else {
				written[j] = cellOf(cell.Value.Value, cell.Date, view.Actor.Zone)
			}
		}
		if err := e.out.Write(written); err != nil {
			return sheets.Fault(view.Resource.Title(b.records[i])+": ", err)
		}
	}
	return nil
}

var (
	stringType, intType, int64Type = reflect.TypeFor[string](), reflect.TypeFor[int](), reflect.TypeFor[int64]()
	timeType, decimalType          = reflect.TypeFor[time.Time](), reflect.TypeFor[decimal.Decimal]()
)

// as returns a value that is known to be a T, with no allocation.
func as[T any](value reflect.Value) T {
	held, _ := reflect.TypeAssert[T](value)
	return held
}

// cellOf gives a value the type of cell that a spreadsheet can calculate with. NULL and the zero time are empty.
func cellOf(value reflect.Value, isDate bool, zone *time.Location) sheets.Cell {
	if !value.IsValid() {
		return sheets.Cell{}
	}
	// The usual types come first, since asking for a value's interface copies it.
	switch value.Type() {
	case stringType:
		return sheets.Cell{Text: value.String()}
	case intType, int64Type:
		return sheets.Cell{Text: strconv.FormatInt(value.Int(), 10), Kind: sheets.Number}
	case timeType:
		return timeCell(as[time.Time](value), isDate, zone)
	case decimalType:
		return sheets.Cell{Text: records.FormatDecimal(as[decimal.Decimal](value)), Kind: sheets.Number}
	}
	switch v := value.Interface().(type) {
	case time.Time:
		return timeCell(v, isDate, zone)
	case decimal.Decimal:
		return sheets.Cell{Text: records.FormatDecimal(v), Kind: sheets.Number}
	case fmt.Stringer: // such as an enumeration, whose number would say nothing
		return sheets.Cell{Text: records.FormatValue(value)}
	}
	switch {
	case value.Kind() == reflect.Bool:
		return sheets.Cell{Text: strconv.FormatBool(value.Bool()), Kind: sheets.Bool}
	case value.CanInt(), value.CanUint(), value.CanFloat() && !math.IsNaN(value.Float()) && !math.IsInf(value.Float(), 0):
		return sheets.Cell{Text: records.FormatValue(value), Kind: sheets.Number}
	}
	return sheets.Cell{Text: records.FormatValue(value)}
}

func timeCell(t time.Time, isDate bool, zone *time.Location) sheets.Cell {
	switch {
	case t.IsZero():
		return sheets.Cell{}
	case isDate:
		// Package time has a quick path for this layout, and none for DateOnly.
		day, _, _ := strings.Cut(t.UTC().Format(time.RFC3339), "T")
		return sheets.Cell{Text: day, Kind: sheets.Date}
	}
	return sheets.Cell{Text: t.In(zone).Format(time.RFC3339Nano), Kind: sheets.Time}
}
