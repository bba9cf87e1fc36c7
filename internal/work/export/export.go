// Package export writes records as the rows of a sheet.
package export

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/rundesk/rundesk/internal/declared/catalog"
	"github.com/rundesk/rundesk/internal/input/sheets"
	"github.com/rundesk/rundesk/internal/store/records"
)

// Header names the columns of an export.
func Header(r *catalog.Resource) []string {
	header := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		header[i] = column.Name
	}
	return header
}

// Cells returns a record as a row of an export, with its times in zone.
func Cells(r *catalog.Resource, record any, zone *time.Location) []sheets.Cell {
	cells := make([]sheets.Cell, len(r.Columns))
	for i, column := range r.Columns {
		// The column's Text function comes first, since it may be there to mask the stored value.
		if column.Text != nil {
			cells[i].Text = column.Text(record)
		} else {
			cells[i] = cellOf(records.Unwrap(r.Table.Value(record, column.Name)), r.Table.IsDate(column.Name), zone)
		}
	}
	return cells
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
