// Package export writes records as the rows of a sheet.
package export

import (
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

// Cells is a record as a row of an export.
func Cells(r *catalog.Resource, record any, zone *time.Location) []sheets.Cell {
	cells := make([]sheets.Cell, len(r.Columns))
	for i, column := range r.Columns {
		// Text may be there to mask the stored value.
		if column.Text != nil {
			cells[i].Text = column.Text(record)
		} else {
			cells[i] = sheetCell(records.Plain(r.Table.Value(record, column.Name)), r.Table.IsDate(column.Name), zone)
		}
	}
	return cells
}

func sheetCell(value reflect.Value, isDate bool, zone *time.Location) sheets.Cell {
	if !value.IsValid() {
		return sheets.Cell{}
	}
	cell := sheets.Cell{Text: records.Text(value)}
	switch v := value.Interface().(type) {
	case time.Time:
		if cell = (sheets.Cell{Text: v.In(zone).Format(time.RFC3339Nano), Kind: sheets.Time}); isDate {
			cell = sheets.Cell{Text: v.UTC().Format(time.DateOnly), Kind: sheets.Date}
		}
		if v.IsZero() {
			return sheets.Cell{}
		}
	case decimal.Decimal:
		cell.Kind = sheets.Number
	case interface{ String() string }:
	default:
		switch {
		case value.Kind() == reflect.Bool:
			return sheets.Cell{Text: strconv.FormatBool(value.Bool()), Kind: sheets.Bool}
		case value.CanInt(), value.CanUint(), value.CanFloat() && !math.IsNaN(value.Float()) && !math.IsInf(value.Float(), 0):
			cell.Kind = sheets.Number
		}
	}
	return cell
}
