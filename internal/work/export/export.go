// Package export writes records as the rows of a sheet.
package export

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/declared/cells"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/records"
)

// batchSize is how many records have their joined and computed columns read at once.
const batchSize = 1000

// Write writes the columns that a run's actor may see of its targets, as a sheet in a format.
func Write(w io.Writer, format string, env *catalog.Env) error {
	columns := env.View.Columns()
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = column.Name
	}
	out, err := sheets.NewWriter(w, format, header)
	if err != nil {
		return err
	}
	var batch []any
	for record, err := range env.Targets {
		if err != nil {
			return err
		}
		if batch = append(batch, record); len(batch) < batchSize {
			continue
		}
		if err := writeBatch(out, env, columns, batch); err != nil {
			return err
		}
		batch = batch[:0]
	}
	if err := writeBatch(out, env, columns, batch); err != nil {
		return err
	}
	return out.Close()
}

// writeBatch writes a row for each record. It fails if the actor has lost a column since the export began.
func writeBatch(out *sheets.Writer, env *catalog.Env, columns []*catalog.Column, batch []any) error {
	rows, err := cells.Read(env.DB, env.View, columns, batch)
	if err != nil {
		return err
	}
	for i, row := range rows {
		written := make([]sheets.Cell, len(row))
		for j, cell := range row {
			if cell.Text != nil {
				written[j].Text = *cell.Text
			} else {
				written[j] = cellOf(cell.Value.Value, cell.Date, env.View.Actor.Zone)
			}
		}
		if err := out.Write(written); err != nil {
			return sheets.Fault(env.View.Resource.Title(batch[i])+": ", err)
		}
	}
	return nil
}

// cellOf gives a value the type of cell that a spreadsheet can calculate with. NULL and the zero time are empty.
func cellOf(value reflect.Value, isDate bool, zone *time.Location) sheets.Cell {
	if !value.IsValid() {
		return sheets.Cell{}
	}
	switch v := value.Interface().(type) {
	case time.Time:
		return timeCell(v, isDate, zone)
	case decimal.Decimal:
		return sheets.Cell{Text: records.FormatValue(value), Kind: sheets.Number}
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
		return sheets.Cell{Text: t.UTC().Format(time.DateOnly), Kind: sheets.Date}
	}
	return sheets.Cell{Text: t.In(zone).Format(time.RFC3339Nano), Kind: sheets.Time}
}
